package responses_test

import (
	"errors"
	"io"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/turnmend/turnmend/responses"
)

type heard struct{ eventType, data string }

func readEvents(source io.Reader) (events []heard, raw string, err error) {
	reader := responses.NewEventReader(source)
	var all strings.Builder
	for {
		event, err := reader.Next()
		if err != nil {
			return events, all.String(), err
		}
		if all.Write(event.Raw); len(event.Data) > 0 {
			events = append(events, heard{event.Type, string(event.Data)})
		}
	}
}

func TestEventsAreReadHoweverTheyAreSpelled(t *testing.T) {
	big := strings.Repeat("x", 100_000)
	stream := "\ufeffevent: a\ndata: {\"type\":\"b\"}\n\n: comment\n\nevent: named\ndata:one\ndata: two\n\ndata: " + big + "\n\ndata: {\"error\":{}}\n\n"
	want := []heard{{"b", `{"type":"b"}`}, {"named", "one\ntwo"}, {"", big}, {"error", `{"error":{}}`}}
	for _, ending := range []string{"\n", "\r\n", "\r"} {
		spelled := strings.ReplaceAll(stream, "\n", ending)
		for _, source := range []io.Reader{strings.NewReader(spelled), iotest.OneByteReader(strings.NewReader(spelled)), iotest.DataErrReader(strings.NewReader(spelled))} {
			if got, raw, err := readEvents(source); !reflect.DeepEqual(got, want) || raw != spelled || !errors.Is(err, io.EOF) {
				t.Errorf("%q: got %.60q, %v", ending, got, err)
			}
		}
	}
}

func TestHalfAnEventIsNeverReturned(t *testing.T) {
	const whole = "data: {\"type\":\"a\"}\n\n"
	for tail, want := range map[string]int{
		`data: {"type":"response.completed","resp`: 1,
		"data: {\"type\":\"a\"}\n":                 1,
		`data: {"type":"response.completed"}`:      2, // only its blank line is missing
	} {
		events, _, err := readEvents(strings.NewReader(whole + tail))
		if len(events) != want || errors.Is(err, io.ErrUnexpectedEOF) != (want == 1) {
			t.Errorf("%s: got %v, %v", tail, events, err)
		}
	}
}

func TestAnEventHasALimit(t *testing.T) {
	if _, _, err := readEvents(strings.NewReader("data: " + strings.Repeat("x", responses.MaxEventSize) + "\n\n")); !errors.Is(err, responses.ErrEventTooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestMadeEventsReadBackAndAssemble(t *testing.T) {
	maker := responses.EventMaker{ID: "resp_1", Model: `a "model"`}
	usage := responses.Usage{Input: 9, Cached: 4, Output: 2}
	reader := responses.NewEventReader(strings.NewReader(maker.Opening() + maker.Keepalive() + maker.Completion(`{"type":"compaction"}`, usage)))
	var assembler responses.Assembler
	var types []string
	for event, err := reader.Next(); err == nil; event, err = reader.Next() {
		data, err := responses.ParseValue(string(event.Data))
		if err != nil || data.Get("sequence_number").Int() != len(types) {
			t.Fatalf("event %d is %s: %v", len(types), event.Data, err)
		}
		types = append(types, strings.TrimPrefix(event.Type, "response."))
		assembler.Add(event)
	}
	if got, want := strings.Join(types, " "), "created in_progress keepalive output_item.added output_item.done completed"; got != want {
		t.Errorf("got %s", got)
	}
	if reply, ok := assembler.Reply(); !ok || responses.ReadUsage([]byte(reply)) != usage || !strings.Contains(reply, `"output":[{"type":"compaction"}]`) {
		t.Errorf("got %s", reply)
	}
}

// FuzzEventReader requires that how a stream is split into reads changes nothing, and that no byte is invented.
func FuzzEventReader(f *testing.F) {
	for _, seed := range []string{
		"event: a\r\ndata: {\"type\":\"b\"}\r\n\r\ndata: [DONE]", "data:1\rdata:2\r\r\n\n:x\n", `data: {"type":"error"}`,
		"data: {\"type\":\"response.output_item.done\",\"item\":{}}\n\ndata: {\"type\":\"response.completed\",\"response\":{\"usage\":{\"input_tokens\":1e99}}}\n\n",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, stream string) {
		atOnce, raw, err := readEvents(strings.NewReader(stream))
		slowly, _, slowErr := readEvents(iotest.OneByteReader(strings.NewReader(stream)))
		if !reflect.DeepEqual(atOnce, slowly) || !errors.Is(slowErr, err) {
			t.Fatalf("at once %q, %v; a byte at a time %q, %v", atOnce, err, slowly, slowErr)
		}
		if !strings.HasPrefix(stream+"\n\n", raw) || errors.Is(err, io.EOF) && len(raw) < len(stream) {
			t.Fatalf("forwarded %q", raw)
		}
		var assembler responses.Assembler
		for _, event := range atOnce {
			assembler.Add(responses.Event{Type: event.eventType, Data: []byte(event.data)})
		}
		if reply, ok := assembler.Reply(); ok {
			if _, err := responses.ParseValue(reply); err != nil || responses.ReadUsage([]byte(reply)).Input < 0 {
				t.Fatalf("assembled %q: %v", reply, err)
			}
		}
	})
}
