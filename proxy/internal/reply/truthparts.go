package reply

import (
	"slices"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

// A partList is one of an item's two lists of parts.
type partList int

const (
	noParts partList = iota - 1
	contentParts
	summaryParts
)

var (
	listKeys    = [...]string{contentParts: "content", summaryParts: "summary"}
	indexKeys   = [...]string{contentParts: "content_index", summaryParts: "summary_index"}
	partEvents  = [...]string{contentParts: "response.content_part.added", summaryParts: "response.reasoning_summary_part.added"}
	payloadKeys = map[string]string{responses.FunctionCall: "arguments", responses.CustomToolCall: "input"}
)

// A family is the events that share a name, such as output_text.delta and output_text.done.
type family struct {
	itemType string // "" for any
	list     partList
	partType string // of the part that they fill; "" if they carry the part themselves, or fill none
	key      string // of their text, in the part and in the done event
}

var families = map[string]*family{
	"content_part":            {"", contentParts, "", ""},
	"reasoning_part":          {responses.Reasoning, contentParts, "", ""}, // vLLM's name
	"reasoning_summary_part":  {responses.Reasoning, summaryParts, "", ""},
	"output_text":             {responses.Message, contentParts, "output_text", "text"},
	"refusal":                 {responses.Message, contentParts, "refusal", "refusal"},
	"reasoning_text":          {responses.Reasoning, contentParts, "reasoning_text", "text"},
	"reasoning":               {responses.Reasoning, contentParts, "reasoning_text", "text"},
	"reasoning_summary_text":  {responses.Reasoning, summaryParts, "summary_text", "text"},
	"function_call_arguments": {responses.FunctionCall, noParts, "", "arguments"},
	"custom_tool_call_input":  {responses.CustomToolCall, noParts, "", "input"},
}

// familyOfPart returns the events that fill a part, or nil.
func familyOfPart(part responses.Value) *family {
	if partType := part.Get("type").Str(); partType != "summary_text" {
		return families[partType]
	}
	return families["reasoning_summary_text"]
}

// part returns the JSON of the family's part, given that of its text.
func (f *family) part(text string) string {
	return completePart(responses.NewObject().Str("type", f.partType).Raw(f.key, text).Value())
}

// A streamedText is a part, or a call's arguments, as the events so far have it.
type streamedText struct {
	family      *family // nil if it is not known
	escaped     []byte  // as it stands between the quotes of a JSON string
	hadDelta    bool
	deltaIsOurs bool
	hasHole     bool // there was no room for some of it
}

func (s *streamedText) json() string { return `"` + string(s.escaped) + `"` }

// isKnown reports whether there is some text, and all of it is held.
func (s *streamedText) isKnown() bool { return len(s.escaped) > 0 && !s.hasHole }

func (t *Truth) add(to *streamedText, text responses.Value) {
	if !text.IsString() {
		return
	}
	if raw := text.Raw(); t.hasRoom(len(raw) - 2) {
		to.escaped = append(to.escaped, raw[1:len(raw)-1]...)
	} else {
		to.hasHole = true
	}
}

func (s *streamedText) forget(size *int) {
	*size -= len(s.escaped)
	s.escaped = nil
	s.hasHole = false
}

func (it *streamedItem) forgetDeltas(size *int) {
	it.payload.forget(size)
	for _, part := range slices.Concat(it.parts[:]...) {
		part.forget(size)
	}
}

// innerEvent takes in an event about the inside of an item, and completes it.
func (t *Truth) innerEvent(event *responses.Event, name string, emit func(*responses.Event)) {
	familyName, step, _ := strings.Cut(name, ".")
	f := families[familyName]
	id := event.Get("item_id")
	index := event.Get("output_index")
	it := t.itemOfInner(f, id, index, emit)
	if it == nil {
		return
	}
	if id.Str() != it.id {
		event.Raw("item_id", it.quotedID)
	}
	if !index.IsNumber() || index.Int() != it.index {
		event.Int("output_index", it.index)
	}
	if f != nil && f.list == noParts {
		if step == "done" {
			t.ensureArgumentsDelta(it, event.Get("arguments"), emit)
		}
		t.textEvent(event, &it.payload, f, step)
	} else if f != nil {
		t.partEvent(event, it, f, step, emit)
	}
	if replaces(it.id, id.Str()) {
		t.repairs[itemID]++
	} else if event.Changed() {
		t.repairs[eventFields]++
	}
}

func (t *Truth) itemOfInner(f *family, id, index responses.Value, emit func(*responses.Event)) *streamedItem {
	if f == nil && !id.Exists() {
		return nil
	}
	if f == nil {
		return t.find(id.Str(), index, "")
	}
	it := t.find(id.Str(), index, f.itemType)
	if it == nil && f.partType != "" && len(t.items) < maxItems {
		return t.announce(responses.NewObject().Str("type", f.itemType).Str("id", id.Str()).Value(), index, emit)
	}
	return it
}

// textEvent takes in a delta, or the whole text, which beats the deltas unless it is empty.
func (t *Truth) textEvent(event *responses.Event, text *streamedText, f *family, step string) {
	text.family = f
	if step == "delta" {
		text.hadDelta = true
		t.add(text, event.Get("delta"))
	} else if whole := event.Get(f.key); step == "done" && !whole.IsEmpty() {
		text.forget(&t.size)
		t.add(text, whole)
	} else if step == "done" && text.isKnown() {
		event.Raw(f.key, text.json())
	}
}

// partEvent makes an event name its part, after announcing the part if nothing has.
func (t *Truth) partEvent(event *responses.Event, it *streamedItem, f *family, step string, emit func(*responses.Event)) {
	count := len(it.parts[f.list])
	carriesPart := f.partType == ""
	announces := carriesPart && step == "added"
	at := max(count-1, 0)
	if announces {
		at = count
	}
	// An index may name an earlier part, or the next. One beyond that would leave a hole in the client's list.
	if given := event.Get(indexKeys[f.list]); given.IsNumber() && given.Int() >= 0 && given.Int() <= count {
		at = given.Int()
	} else {
		event.Int(indexKeys[f.list], at)
	}
	if !carriesPart {
		if step == "done" {
			t.ensureDelta(it, at, f, event, emit)
		}
		t.textEvent(event, t.ensurePart(it, at, f, emit), f, step)
		return
	}
	part := event.Get("part")
	if announces && at == count && t.hasRoom(partOverhead) {
		it.parts[f.list] = append(it.parts[f.list], &streamedText{family: familyOfPart(part)})
	}
	if step == "done" {
		t.ensureDelta(it, at, familyOfPart(part), part, emit)
		part = withStreamedText(part, it.parts[f.list], at)
	}
	event.Raw("part", completePart(part))
}

// withStreamedText gives a finished part that says nothing what its deltas said.
func withStreamedText(part responses.Value, streamed []*streamedText, at int) responses.Value {
	f := familyOfPart(part)
	isEmpty := f != nil && f.key != "" && part.Get(f.key).IsEmpty()
	if !isEmpty || at >= len(streamed) || !streamed[at].isKnown() {
		return part
	}
	return responses.Edit(part).Raw(f.key, streamed[at].json()).Value()
}

// partOverhead is about what an empty part takes, so that a stream of them is bounded too.
const partOverhead = 64

// ensurePart returns an item's part, after announcing it if nothing has.
func (t *Truth) ensurePart(it *streamedItem, at int, f *family, emit func(*responses.Event)) *streamedText {
	if at < len(it.parts[f.list]) {
		return it.parts[f.list][at]
	}
	part := &streamedText{family: f}
	if t.hasRoom(partOverhead) {
		it.parts[f.list] = append(it.parts[f.list], part)
	}
	t.tell(it.event(partEvents[f.list], f.list, at).Raw("part", f.part(`""`)), emit)
	return part
}

// A textHolder is a part, or a done event.
type textHolder interface {
	Get(key string) responses.Value
}

// ensureDelta gives a message's text in one delta if it came in none, for the clients that read only those.
func (t *Truth) ensureDelta(it *streamedItem, at int, f *family, holder textHolder, emit func(*responses.Event)) {
	if f == nil || f.itemType != responses.Message || at > len(it.parts[f.list]) {
		return
	}
	text := holder.Get(f.key)
	// A part that the stream never had may be a piece of one that it had.
	parts := it.parts[f.list]
	hadDelta := len(parts) > 0 && parts[min(at, len(parts)-1)].hadDelta
	if at == len(parts) && hadDelta {
		hadDelta = !parts[at-1].deltaIsOurs
	}
	if hadDelta || !text.IsString() || text.IsEmpty() {
		return
	}
	part := t.ensurePart(it, at, f, emit)
	part.family = f
	part.hadDelta = true
	part.deltaIsOurs = true
	t.add(part, text)
	delta := it.event("response."+f.partType+".delta", f.list, at).Raw("delta", text.Raw())
	if f.partType == "output_text" {
		delta.Raw("logprobs", "[]")
	}
	t.tell(delta, emit)
}

// ensureArgumentsDelta gives a call's arguments in one delta if they came in
// none, since LangChain reads only those. Half a call gets none.
func (t *Truth) ensureArgumentsDelta(it *streamedItem, arguments responses.Value, emit func(*responses.Event)) {
	wasTold := it.done || it.payload.hadDelta || len(it.payload.escaped) > 0
	if it.itemType != responses.FunctionCall || wasTold || arguments.Str() == "" || responses.IsUnfinished(arguments.Str()) {
		return
	}
	it.payload.hadDelta = true
	delta := responses.NewEvent("response.function_call_arguments.delta").Raw("item_id", it.quotedID)
	t.tell(delta.Int("output_index", it.index).Raw("delta", arguments.Raw()), emit)
}

func (it *streamedItem) event(eventType string, list partList, at int) *responses.Event {
	return responses.NewEvent(eventType).Raw("item_id", it.quotedID).Int("output_index", it.index).Int(indexKeys[list], at)
}

// restoreText gives an item that says nothing what its deltas said.
func (t *Truth) restoreText(it *streamedItem, item *responses.Object) {
	if !saysNothing(item) {
		return
	}
	t.lost = t.lost || t.size > MaxSize || it.payload.hasHole
	if key := payloadKeys[it.itemType]; key != "" && len(it.payload.escaped) > 0 {
		item.Raw(key, it.payload.json())
		t.repairs[finalOutput]++
	}
	for list, key := range listKeys {
		var parts []string
		for _, part := range it.parts[list] {
			t.lost = t.lost || part.hasHole
			if len(part.escaped) > 0 {
				parts = append(parts, part.family.part(part.json()))
			}
		}
		if len(parts) > 0 {
			item.Raw(key, responses.Array(parts...))
			t.repairs[finalOutput]++
		}
	}
}
