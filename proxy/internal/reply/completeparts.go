package reply

import (
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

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
	indexKeys  = [...]string{contentParts: "content_index", summaryParts: "summary_index"}
	partEvents = [...]string{contentParts: "response.content_part.added", summaryParts: "response.reasoning_summary_part.added"}
)

// A family is the events that share a name, such as output_text.delta and output_text.done.
type family struct {
	itemType string // "" for any
	list     partList
	part     string // the empty part that they fill; "" if they carry the part themselves
}

var families = map[string]family{
	"content_part":            {"", contentParts, ""},
	"reasoning_part":          {responses.Reasoning, contentParts, ""}, // vLLM's name
	"output_text":             {responses.Message, contentParts, `{"type":"output_text","text":"","annotations":[]}`},
	"refusal":                 {responses.Message, contentParts, `{"type":"refusal","refusal":""}`},
	"reasoning_text":          {responses.Reasoning, contentParts, `{"type":"reasoning_text","text":""}`},
	"reasoning":               {responses.Reasoning, contentParts, `{"type":"reasoning_text","text":""}`},
	"reasoning_summary_part":  {responses.Reasoning, summaryParts, ""},
	"reasoning_summary_text":  {responses.Reasoning, summaryParts, `{"type":"summary_text","text":""}`},
	"function_call_arguments": {responses.FunctionCall, noParts, ""},
	"custom_tool_call_input":  {responses.CustomToolCall, noParts, ""},
}

// innerEvent completes an event about the inside of an item. Most events of a
// stream are these, so one that lacks nothing is read in place, and not parsed.
func (c *Completer) innerEvent(event responses.Event, name string, emit func(responses.Event)) {
	familyName, _, _ := strings.Cut(name, ".")
	f, known := families[familyName]
	id := peek(event, "item_id")
	index := peek(event, "output_index")
	if !known && !id.Exists() || !gjson.Parse(view(event.Data)).IsObject() {
		emit(event)
		return
	}
	it := c.find(id.Str, index, f.itemType)
	if it == nil && f.part != "" && len(c.items) < maxItems {
		it = c.announce(parse(`{"type":"`+f.itemType+`","id":`+responses.Quote(id.Str)+`}`), index, emit)
	}
	if it == nil {
		emit(event)
		return
	}
	var changes []field
	if id.Str != it.id {
		changes = append(changes, field{"item_id", responses.Quote(it.id)})
	}
	if index.Type != gjson.Number || int(index.Int()) != it.index {
		changes = append(changes, field{"output_index", strconv.Itoa(it.index)})
	}
	if known && f.list != noParts {
		changes = append(changes, c.partFields(event, f, it, emit)...)
	}
	if len(changes) > 0 {
		c.repairs[ruleOfEvent(id.Str, it)]++
		event = withFields(event, changes...)
	}
	emit(event)
}

func ruleOfEvent(givenID string, it *streamedItem) string {
	if givenID != "" && givenID != it.id {
		return itemID
	}
	return eventFields
}

// partFields returns what an event lacks to name its part, after announcing the part if nothing has.
func (c *Completer) partFields(event responses.Event, f family, it *streamedItem, emit func(responses.Event)) []field {
	var changes []field
	count := &it.parts[f.list]
	announces := f.part == "" && strings.HasSuffix(event.Type, ".added")
	index := max(*count-1, 0)
	if announces {
		index = *count
	}
	// An index may name an earlier part, or the next. One beyond that would leave a hole in the client's list.
	if given := peek(event, indexKeys[f.list]); given.Type == gjson.Number && given.Int() >= 0 && given.Int() <= int64(*count) {
		index = int(given.Int())
	} else {
		changes = append(changes, field{indexKeys[f.list], strconv.Itoa(index)})
	}
	if index == *count && f.part != "" {
		c.repairs[missingEvent]++
		emit(newEvent(partEvents[f.list], `{"type":"`+partEvents[f.list]+`","item_id":`+responses.Quote(it.id)+`,"output_index":`+strconv.Itoa(it.index)+
			`,"`+indexKeys[f.list]+`":`+strconv.Itoa(index)+`,"part":`+f.part+`}`))
	}
	if announces || f.part != "" {
		*count = max(*count, index+1)
	}
	if f.part != "" {
		return changes
	}
	part := parse(peek(event, "part").Raw)
	if completed := completePart(part); completed != part.Raw() {
		changes = append(changes, field{"part", completed})
	}
	return changes
}
