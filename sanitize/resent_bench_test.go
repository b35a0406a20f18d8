package sanitize_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/turnmend/turnmend/internal/simulator/workload"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

// BenchmarkResent indexes, mends and splices a history that the cache knows, and that every turn must edit in many places.
func BenchmarkResent(b *testing.B) {
	local, _ := responses.ProfileNamed("llamacpp")
	long := historyOf(b, 1<<20)
	var blobs []string
	for _, it := range long.Items() {
		blobs = append(blobs, it.Blob())
	}
	for _, c := range []struct {
		name    string
		request *responses.Request
		options sanitize.Options
	}{
		{"translated/80KB", asCodex(historyOf(b, 15<<10)), sanitize.Options{Profile: local}},
		{"translated/1MB", asCodex(long), sanitize.Options{Profile: local}},
		{"healed/1MB", long, sanitize.Options{Remedies: []sanitize.Remedy{{ID: "blobs", Blobs: sanitize.NewMarks(blobs...)}}}},
	} {
		b.Run(c.name, func(b *testing.B) {
			body, cache := c.request.String(), responses.NewCache(64<<20)
			b.SetBytes(int64(len(body)))
			b.ReportAllocs()
			for b.Loop() {
				request, err := cache.Parse("tenant", body)
				if err != nil {
					b.Fatal(err)
				}
				if mended, _ := sanitize.Mend(request, c.options); len(mended.Pieces()) == 1 {
					b.Fatal("nothing was repaired")
				}
			}
		})
	}
}

func historyOf(b *testing.B, size int) *responses.Request {
	request, err := responses.Parse(string(workload.Body(1, size, workload.Options{})))
	if err != nil {
		b.Fatal(err)
	}
	return request
}

// asCodex gives a request 65 KB of instructions and tools, half of which are in a namespace.
func asCodex(request *responses.Request) *responses.Request {
	const prose = "Read the file before you change it. Quote `paths` in \"full\", and keep each patch small.\n"
	var functions []string
	for n := range 40 {
		properties := responses.NewObject()
		for k := range 6 {
			properties.Object(fmt.Sprint("p", k), responses.NewObject().Str("type", "string").Str("description", prose[:60]))
		}
		function := responses.NewObject().Str("type", "function").Str("name", fmt.Sprint("tool_", n)).Str("description", strings.Repeat(prose, 3))
		functions = append(functions, function.Object("parameters", responses.NewObject().Str("type", "object").Object("properties", properties)).String())
	}
	namespace := responses.NewObject().Str("type", "namespace").Str("name", "docs").Raw("tools", responses.Array(functions[20:]...))
	tools := slices.Concat(functions[:20], []string{`{"type":"custom","name":"apply_patch"}`, namespace.String()})
	return request.With("instructions", responses.Quote(strings.Repeat(prose, 240))).With("tools", responses.Array(tools...))
}
