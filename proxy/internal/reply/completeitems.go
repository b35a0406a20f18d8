package reply

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/turnmend/turnmend/responses"
)

// maxItems bounds what a Completer remembers of one stream. Later items pass as they come.
const maxItems = 4096

// A streamedItem is what a client has been told of one output item.
type streamedItem struct {
	index      int
	itemType   string
	id, callID string

	givenID    string // as the provider announced it
	givenIndex int    // the same, or -1

	parts    [2]int // how many were announced, by partList
	done     bool
	finished string // its JSON, in case the final output is empty
}

// find returns the item that an event is about, or nil. Copilot gives an item a
// new id in each event, and llama-server gives no index, so either will do.
func (c *Completer) find(id string, index gjson.Result, itemType string) *streamedItem {
	hasIndex := index.Type == gjson.Number
	if it := c.byID[id]; it != nil && (!hasIndex || it.givenIndex == int(index.Int())) {
		return it
	}
	for _, it := range slices.Backward(c.items) {
		fits := !it.done && (itemType == "" || it.itemType == itemType)
		if fits && (hasIndex && it.givenIndex == int(index.Int()) || !hasIndex && id == "") {
			return it
		}
	}
	return c.byID[id]
}

func (c *Completer) itemEvent(event responses.Event, emit func(responses.Event)) {
	data := patch{Value: parse(view(event.Data))}
	given := data.Get("item")
	if !given.IsObject() || len(c.items) >= maxItems {
		emit(event)
		return
	}
	index := peek(event, "output_index")
	var it *streamedItem
	status := statusCompleted
	if event.Type == responses.EventItemDone {
		it = c.find(cmp.Or(given.Get("id").Str(), given.Get("call_id").Str()), index, given.Get("type").Str())
		if it == nil {
			it = c.announce(given, index, emit)
		}
	} else {
		it = c.register(given, index)
		status = statusInProgress
	}
	item := c.item(given, it, status)
	if event.Type == responses.EventItemDone {
		c.finish(it, item)
	}
	data.set("output_index", strconv.Itoa(it.index))
	if len(data.changes) > 0 {
		c.repairs[eventFields]++
	}
	data.set("item", item)
	emit(c.changed(event, data, ""))
}

func (c *Completer) register(given responses.Value, index gjson.Result) *streamedItem {
	it := &streamedItem{
		index: len(c.items), itemType: strings.Clone(given.Get("type").Str()), givenIndex: -1,
		givenID: strings.Clone(given.Get("id").Str()), callID: strings.Clone(given.Get("call_id").Str()),
	}
	if index.Type == gjson.Number {
		it.givenIndex = int(index.Int())
	}
	it.id = it.givenID
	if it.id == "" || c.OwnIDs {
		it.id = c.newItemID(given)
	}
	for list, key := range [...]string{contentParts: "content", summaryParts: "summary"} {
		for range given.Get(key).All() {
			it.parts[list]++
		}
	}
	if c.byID == nil {
		c.byID = map[string]*streamedItem{}
	}
	c.items = append(c.items, it)
	c.byID[it.callID] = it
	c.byID[it.givenID] = it
	c.byID[it.id] = it
	delete(c.byID, "")
	return it
}

// announce adds the output_item.added of an item that came without one. A call
// is announced with no arguments, so that it cannot be run before it is done.
func (c *Completer) announce(given responses.Value, index gjson.Result, emit func(responses.Event)) *streamedItem {
	empty := patch{Value: given}
	for _, f := range [...]field{{"content", "[]"}, {"summary", "[]"}, {"arguments", `""`}, {"status", statusInProgress}} {
		if given.Get(f.key).Exists() && (f.key != "arguments" || given.Get(f.key).IsString()) {
			empty.set(f.key, f.value)
		}
	}
	announced := parse(empty.String())
	it := c.register(announced, index)
	c.repairs[missingEvent]++
	emit(itemEventOf("response.output_item.added", it, c.item(announced, it, statusInProgress)))
	return it
}

func itemEventOf(eventType string, it *streamedItem, item string) responses.Event {
	return newEvent(eventType, `{"type":"`+eventType+`","output_index":`+strconv.Itoa(it.index)+`,"item":`+item+`}`)
}

func (c *Completer) finish(it *streamedItem, item string) {
	it.done = true
	c.kept += len(item)
	if c.kept <= maxReplyBody {
		it.finished = strings.Clone(item)
	}
}

// finishItems adds the output_item.done of each item that only the final response
// shows finished. Codex reads items from no other event.
func (c *Completer) finishItems(edited string, given responses.Value, emit func(responses.Event)) {
	unfinished := slices.ContainsFunc(c.items, func(it *streamedItem) bool { return !it.done })
	if !unfinished && (len(c.items) > 0 || given.Get("output").IsEmpty()) {
		return
	}
	streamedNone := len(c.items) == 0
	for item := range parse(edited).Get("output").All() {
		it := c.byID[item.Get("id").Str()]
		if streamedNone && item.IsObject() && len(c.items) < maxItems {
			it = c.announce(item, gjson.Result{}, emit)
		}
		if it != nil && !it.done {
			it.done = true
			c.repairs[missingEvent]++
			emit(itemEventOf(responses.EventItemDone, it, item.Raw()))
		}
	}
}
