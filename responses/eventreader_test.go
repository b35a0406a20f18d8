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
		if all.Write(event.Wire); len(event.Data) > 0 {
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

func TestAnEventHasTheTypeThatAParserFinds(t *testing.T) {
	for lines, want := range map[string]string{
		`data: {"type":"a","delta":"x"}`:      "a",
		`data: {"type":"a","type":"b"}`:       "b",
		`data: {"type":"a","typ\u0065":"b"}`:  "b",
		`data: {"type":"a","b":{"type":"c"}}`: "a",
		`data: {"type":"a\"\/b"}`:             `a"/b`,
		`data: {"type":"a","cut`:              "a",
		"event: b\ndata: {\"type\":\"\"}":     "b",
		"event:b\neventful: c\ndata\ndata:1":  "b",
	} {
		if events, _, _ := readEvents(strings.NewReader(lines + "\n\n")); len(events) != 1 || events[0].eventType != want {
			t.Errorf("%s: got %q, want %q", lines, events, want)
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

func TestAnEditedEventIsWrittenOnOneLineAndReadsBack(t *testing.T) {
	reader := responses.NewEventReader(strings.NewReader("data: {\"type\":\"a\",\r\ndata: \"response\": {\"id\":1}}\n\ndata: {}\n\n"))
	event, _ := reader.Next()
	var draft responses.Event
	event.Draft(&draft)
	draft.In("response").Delete("id")
	if event.In("response"); event.Changed() {
		t.Errorf("a draft's edit reached its event: %s", event.AppendSSE(nil))
	}
	event.Int("n", 2).In("response").Str("id", "r")
	clone := event.Clone()
	_, _ = reader.Next()
	const want = "event: a\ndata: {\"type\":\"a\",\"response\": {\"id\":\"r\"},\"n\":2}\n\n"
	if got := string(clone.AppendSSE(nil)); got != want || clone.Get("n").Int() != 2 {
		t.Errorf("got %q", got)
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
	})
}
