package transport

import (
	"fmt"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
)

// zstdFrame returns a frame that asks for a window of 2 to a power, and holds a text in one raw block.
func zstdFrame(windowPower int, text string) string {
	block := len(text)<<3 | 1
	return "\x28\xb5\x2f\xfd\x00" + string([]byte{byte(windowPower-10) << 3, byte(block), byte(block >> 8), byte(block >> 16)}) + text
}

func zstdRequest(body string) *strings.Reader {
	return strings.NewReader(fmt.Sprintf("%sContent-Encoding: zstd\r\nContent-Length: %d\r\n\r\n%s", post, len(body), body))
}

func TestZstdBodyIsUntouchedByTheOnesBefore(t *testing.T) {
	const limit = 100_000
	long := strings.Repeat("first tenant ", 5000)
	packed := string(zstd.EncodeTo(nil, []byte(long)))
	bodies := []struct{ name, sent, want string }{
		{"whole", packed, long},
		{"cut", packed[:len(packed)-5], ""},
		{"short", zstdFrame(21, "other"), "other"},
		{"over the limit", packed + packed + packed, ""},
		{"wide", zstdFrame(24, "wide"), "wide"},
		{"wide after usual", zstdFrame(21, "usual") + zstdFrame(24, "wide"), ""},
		{"no zstd", "{}", ""},
	}
	var budget Budget
	budget.SetLimit(1 << 30)
	for _, first := range bodies {
		for _, second := range bodies {
			for _, c := range append(bodies[:0:0], first, second) {
				var got string
				body, fault := readBody(zstdRequest(c.sent), &budget, limit)
				if fault == nil {
					got = strings.Clone(body.String())
					body.Release()
				}
				if got != c.want || (fault == nil) != (c.want != "") || budget.Used() != 0 {
					t.Fatalf("%s, then %s: %s gave %.20q (%v), with %d bytes lent", first.name, second.name, c.name, got, fault, budget.Used())
				}
			}
		}
	}
}

func BenchmarkZstdBody(b *testing.B) {
	frame := zstdFrame(21, strings.Repeat("x", 15<<10))
	var budget Budget
	budget.SetLimit(1 << 30)
	b.ReportAllocs()
	for b.Loop() {
		body, fault := readBody(zstdRequest(frame), &budget, 1<<20)
		if fault != nil {
			b.Fatal(fault)
		}
		body.Release()
	}
}
