package reply_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"github.com/turnmend/turnmend/internal/testenv"
	"github.com/turnmend/turnmend/proxy/internal/reply"
	"github.com/turnmend/turnmend/responses"
)

// wordsIn lists the type and the words of each item.
func wordsIn(items gjson.Result) string {
	var list []string
	for _, item := range items.Array() {
		words := item.Get("arguments").Str
		for _, text := range item.Get("[summary.#.text,content.#.text].@flatten").Array() {
			words += text.Str
		}
		list = append(list, item.Get("type").Str+":"+words)
	}
	return strings.Join(list, " ")
}

// witnessed returns the Response of a stream that no editor repairs, or nil.
func witnessed(t *testing.T, stream string) *responses.Object {
	t.Helper()
	text, ends, _ := deliver(readStream(t, strings.NewReader(stream)))
	equal(t, "the stream is left alone", strings.HasPrefix(text, stream), true)
	equal(t, "ends", len(ends), 1)
	return ends[0].Response
}

func witnessedWords(t *testing.T, stream string) string {
	t.Helper()
	response := witnessed(t, stream)
	if response == nil {
		return "no response"
	}
	return wordsIn(gjson.Parse(response.Get("output").Raw()))
}

func TestWhatWasStreamedWins(t *testing.T) {
	hi := saying(0, "msg_1", "Hi.")
	run := calling(1, "1", "run", `{"a":1}`)
	for name, c := range map[string]struct{ stream, want string }{
		"text only in deltas":       {numbered(hi[:3], ending()), "message:Hi."},
		"an empty done item":        {numbered(append(hi[:3:3], done(0, emptyMessage("msg_1"))), ending(emptyMessage("msg_1"))), "message:Hi."},
		"an empty final item":       {numbered(hi, ending(message("msg_1", ""))), "message:Hi."},
		"other words in the final":  {numbered(hi, ending(message("msg_1", "Bye."))), "message:Hi."},
		"a final without the call":  {numbered(slices.Concat(hi, run), ending(message("msg_1", "Hi."))), `message:Hi. function_call:{"a":1}`},
		"a final without the text":  {numbered(slices.Concat(hi, run), ending(call("1", "run", `{"a":1}`))), `message:Hi. function_call:{"a":1}`},
		"a final in another order":  {numbered(slices.Concat(hi, run), ending(call("1", "run", `{"a":1}`), message("msg_1", "Hi."))), `message:Hi. function_call:{"a":1}`},
		"an item that came to none": {numbered(slices.Concat(hi, []string{added(1, emptyMessage("msg_2"))}), ending()), "message:Hi."},
	} {
		t.Run(name, func(t *testing.T) {
			equal(t, "final", wordsIn(gjson.Parse(repair(t, c.stream).first("completed", "response.output"))), c.want)
			equal(t, "witnessed", witnessedWords(t, c.stream), c.want)
		})
	}
}

func TestAReplyTooLargeToHoldHasNoResponse(t *testing.T) {
	const piece = 1 << 20
	large := inside("output_text.delta", "msg_1", 0, `"delta":"`+strings.Repeat("a", piece)+`"`)
	start := opening() + added(0, emptyMessage("msg_1")) + strings.Repeat(large, reply.MaxSize/piece+1)
	for name, end := range map[string]string{
		"only deltas":        ending(),
		"an empty done item": done(0, emptyMessage("msg_1")) + ending(emptyMessage("msg_1")),
	} {
		equal(t, name, witnessed(t, start+end) == nil, true)
	}
}

// habits are the ways in which a server's stream departs from a whole one.
type habits struct {
	NoAdded, NoParts, NoDeltas, NoTextDone, NoItemDone bool
	EmptyDone, DoneAtEnd, NoIndexes                    bool
	IDs                                                string // kept, new in the final output, or new in each event
	Final                                              string // whole, absent, emptied, or without its first item
}

// A said is an item that the model made.
type said struct {
	itemType string
	pieces   []string
}

func (s said) words() string { return strings.Join(s.pieces, "") }

func (s said) item(id string, index int, words string) string {
	switch s.itemType {
	case "message":
		return message(id, strings.Trim(responses.Quote(words), `"`))
	case "reasoning":
		return fmt.Sprintf(`{"type":"reasoning","id":%q,"summary":[{"type":"summary_text","text":%q}]}`, id, words)
	}
	return fmt.Sprintf(`{"type":"function_call","id":%q,"call_id":"call_%d","name":"run","arguments":%q}`, id, index, words)
}

var anySaid = rapid.Custom(func(t *rapid.T) said {
	s := said{
		itemType: rapid.SampledFrom([]string{"message", "reasoning", "function_call"}).Draw(t, "type"),
		pieces:   rapid.SliceOfN(rapid.StringMatching(`[a-cé]{1,3}`), 1, 3).Draw(t, "pieces"),
	}
	if s.itemType == "function_call" {
		s.pieces = slices.Concat([]string{`{"a":"`}, s.pieces, []string{`"}`})
	}
	return s
})

// events returns those of one item, and its done event apart.
func (h habits) events(s said, index int) (events []string, last string) {
	count := 0
	id := func() string {
		if h.IDs == "each" {
			count++
		}
		return fmt.Sprintf("id_%d_%d", index, count)
	}
	names := map[string][3]string{
		"message":       {"output_text", "content_part", "output_text"},
		"reasoning":     {"reasoning_summary_text", "reasoning_summary_part", "summary_text"},
		"function_call": {"function_call_arguments"},
	}[s.itemType]
	if !h.NoAdded || s.itemType == "function_call" && !h.NoDeltas { // nothing else names a call's function in time
		events = append(events, added(index, strings.NewReplacer(textPart(""), "", `{"type":"summary_text","text":""}`, "").Replace(s.item(id(), index, ""))))
	}
	if !h.NoParts && len(events) > 0 && names[1] != "" {
		events = append(events, inside(names[1]+".added", id(), index, fmt.Sprintf(`"part":{"type":%q,"text":""}`, names[2])))
	}
	for _, piece := range s.pieces {
		if !h.NoDeltas {
			events = append(events, inside(names[0]+".delta", id(), index, fmt.Sprintf(`"delta":%q`, piece)))
		}
	}
	words := s.words()
	if h.EmptyDone {
		words = ""
	}
	if !h.NoTextDone && len(events) > 0 {
		events = append(events, inside(names[0]+".done", id(), index, fmt.Sprintf(`"text":%q,"arguments":%[1]q`, words)))
	}
	if h.NoItemDone {
		return events, ""
	}
	return events, done(index, s.item(id(), index, words))
}

func (h habits) stream(items []said) string {
	var stream, late string
	var output []string
	for index, s := range items {
		events, last := h.events(s, index)
		stream += strings.Join(events, "")
		if h.DoneAtEnd {
			late += last
		} else {
			stream += last
		}
		id := fmt.Sprintf("id_%d_0", index)
		if h.IDs != "kept" {
			id += "_final"
		}
		switch h.Final {
		case "whole":
			output = append(output, s.item(id, index, s.words()))
		case "emptied":
			output = append(output, s.item(id, index, ""))
		case "later":
			if index > 0 {
				output = append(output, s.item(id, index, s.words()))
			}
		}
	}
	stream += late
	for index := range items {
		if h.NoIndexes {
			stream = strings.ReplaceAll(stream, fmt.Sprintf(`"output_index":%d,`, index), "")
		}
	}
	return opening() + stream + ending(output...)
}

var anyHabits = rapid.Custom(func(t *rapid.T) habits {
	has := func(name string) bool { return rapid.Bool().Draw(t, name) }
	h := habits{
		NoAdded: has("no added"), NoParts: has("no parts"), NoDeltas: has("no deltas"), NoTextDone: has("no text done"),
		NoItemDone: has("no item done"), DoneAtEnd: has("done at the end"),
		IDs:   rapid.SampledFrom([]string{"kept", "final", "each"}).Draw(t, "ids"),
		Final: rapid.SampledFrom([]string{"whole", "absent", "emptied", "later"}).Draw(t, "final"),
	}
	// An event names its item somehow, and the words are somewhere.
	h.NoIndexes = h.IDs != "each" && has("no indexes")
	h.EmptyDone = !h.NoDeltas && has("empty done")
	if h.NoDeltas && h.NoItemDone {
		h.Final = "whole"
	}
	return h
})

func TestEveryAccountOfAReplyIsWhatTheModelSaid(t *testing.T) {
	testenv.Property(t, func(rt *rapid.T) {
		items := rapid.SliceOfN(anySaid, 1, 4).Draw(rt, "items")
		h := anyHabits.Draw(rt, "habits")
		stream := h.stream(items)
		got := repair(t, stream)
		need := func(what, have, want string) {
			if have != want {
				rt.Fatalf("%s: got %s, want %s, with %+v", what, have, want, h)
			}
		}
		var all []string
		for index, s := range items {
			all = append(all, s.itemType+":"+s.words())
			about := got.events.Get(fmt.Sprintf("#(output_index==%d)#", index))
			need("done", wordsIn(about.Get(`#(type=="response.output_item.done")#.item`)), all[index])
			var deltas string
			for _, piece := range about.Get("#.delta").Array() {
				deltas += piece.Str
			}
			if s.itemType != "reasoning" || !h.NoDeltas {
				need("deltas", deltas, s.words())
			}
			for _, whole := range about.Get(`#(type%"*t*s.done")#.arguments`).Array() {
				need("whole arguments", whole.Str, s.words())
			}
			for _, whole := range about.Get(`#(type%"*_text.done")#.text`).Array() {
				need("whole text", whole.Str, s.words())
			}
		}
		need("final", wordsIn(gjson.Parse(got.first("completed", "response.output"))), strings.Join(all, " "))
		need("witnessed", witnessedWords(t, stream), strings.Join(all, " "))
		need("a second repair", repair(t, got.text).text, got.text)
		followStrictly(t, got)
	})
}
