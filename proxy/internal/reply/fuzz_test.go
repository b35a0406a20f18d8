package reply_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/turnmend/turnmend/proxy/internal/reply"
	"github.com/turnmend/turnmend/responses"
)

// FuzzEditors takes each line as the data of an event, and as a JSON reply.
func FuzzEditors(f *testing.F) {
	streams := []string{wholeStream, llamaStream(half), numbered(calling(0, "1", "exec", `{"input":"x"}`), ending(call("1", "shell", "{}")))}
	for _, c := range gaps {
		streams = append(streams, c.stream)
	}
	for _, stream := range streams {
		var lines []string
		for _, e := range split(strings.ReplaceAll(stream, ","+settings, "")) {
			lines = append(lines, string(e.Data))
		}
		f.Add(strings.Join(lines, "\n"))
	}
	f.Add(`{"status":"completed","output":[` + call("1", "exec", "{}") + "," + call("2", "run", half) + "]}\n" + `{"type":"error","message":"No."}`)
	f.Fuzz(func(t *testing.T, lines string) {
		var stream strings.Builder
		for line := range strings.Lines(strings.ReplaceAll(lines, "\r", "")) {
			stream.WriteString("data: " + strings.TrimSuffix(line, "\n") + "\n\n")
			if body, _ := repairBody(t, line); json.Valid([]byte(line)) && !json.Valid([]byte(body)) {
				t.Fatalf("the reply %s became %s", line, body)
			}
		}
		given := split(stream.String())
		var sent []*responses.Event
		var written strings.Builder
		edit := func(e *responses.Event) { written.Write(e.AppendSSE(nil)) }
		stopped := false
		for _, editor := range slices.Backward(editors(t, reply.Repairs{})) {
			emit := edit
			edit = func(e *responses.Event) { stopped = editor.EditEvent(e, emit) != nil || stopped }
		}
		for _, e := range given {
			if !stopped {
				sent = append(sent, e)
				edit(e)
			}
		}
		got := split(written.String())
		if slices.ContainsFunc(sent, isInvalid) {
			return
		}
		if at := slices.IndexFunc(got, isInvalid); at >= 0 {
			t.Fatalf("an event is not JSON: %s", got[at].Wire)
		}
		if !slices.Equal(textDeltas(got), textDeltas(sent)) {
			t.Fatalf("the deltas %q became %q", textDeltas(sent), textDeltas(got))
		}
	})
}

func isInvalid(e *responses.Event) bool { return !json.Valid(e.Data) }

func textDeltas(events []*responses.Event) (deltas []string) {
	for _, e := range events {
		if e.Type == "response.output_text.delta" || strings.HasPrefix(e.Type, "response.reasoning") && strings.HasSuffix(e.Type, ".delta") {
			deltas = append(deltas, e.Type+gjson.GetBytes(e.Data, "delta").Raw)
		}
	}
	return deltas
}
