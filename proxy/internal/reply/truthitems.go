package reply

import (
	"cmp"
	"crypto/rand"
	"slices"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

// A streamedItem is what a client has been told of one output item.
type streamedItem struct {
	index      int
	itemType   string
	id, callID string
	quotedID   string
	givenID    string // as the provider announced it
	givenIndex int    // the same, or -1

	json    string // as it was announced, or finished; "" if there was no room
	done    bool
	parts   [2][]*streamedText // by partList
	payload streamedText       // a call's arguments or input
}

// find returns the item that an event is about, or nil. Copilot gives an item a
// new id in each event, and llama-server gives no index, so either will do.
func (t *Truth) find(id string, index responses.Value, itemType string) *streamedItem {
	hasIndex := index.IsNumber()
	at := index.Int()
	if it := t.byID[id]; it != nil && (!hasIndex || it.givenIndex == at) {
		return it
	}
	for _, it := range slices.Backward(t.items) {
		fits := !it.done && (itemType == "" || it.itemType == itemType)
		isNamed := hasIndex && it.givenIndex == at
		nothingIsNamed := !hasIndex && id == ""
		if fits && (isNamed || nothingIsNamed) {
			return it
		}
	}
	return t.byID[id]
}

func (t *Truth) itemEvent(event *responses.Event, emit func(*responses.Event)) {
	item := event.In("item")
	if item == nil || len(t.items) >= maxItems {
		return
	}
	index := event.Get("output_index")
	var it *streamedItem
	if event.Type == responses.EventItemAdded {
		it = t.register(item, index)
	} else {
		it = t.find(cmp.Or(item.Get("id").Str(), item.Get("call_id").Str()), index, item.Get("type").Str())
		if it == nil {
			it = t.announce(item.Value(), index, emit)
		}
		t.completeItem(item, it, completed)
		t.finish(it, item, emit)
	}
	if !index.IsNumber() || index.Int() != it.index {
		event.Int("output_index", it.index)
		t.repairs[eventFields]++
	}
}

// register takes in an item that is being announced, and completes it.
func (t *Truth) register(item *responses.Object, index responses.Value) *streamedItem {
	it := &streamedItem{
		index: len(t.items), itemType: strings.Clone(item.Get("type").Str()), givenIndex: -1,
		givenID: strings.Clone(item.Get("id").Str()), callID: strings.Clone(item.Get("call_id").Str()),
	}
	if index.IsNumber() {
		it.givenIndex = index.Int()
	}
	it.id = it.givenID
	if it.id == "" || t.OwnIDs {
		it.id = t.newItemID(item)
	}
	it.quotedID = responses.Quote(it.id)
	if t.byID == nil {
		t.byID = map[string]*streamedItem{}
	}
	t.items = append(t.items, it)
	t.byID[it.callID] = it
	t.byID[it.givenID] = it
	t.byID[it.id] = it
	delete(t.byID, "")

	t.completeItem(item, it, inProgress)
	t.hold(it, item)
	t.add(&it.payload, item.Get(payloadKeys[it.itemType]))
	for list, key := range listKeys {
		for part := range item.Get(key).All() {
			it.parts[list] = append(it.parts[list], &streamedText{family: familyOfPart(part)})
		}
	}
	return it
}

func (t *Truth) hold(it *streamedItem, item *responses.Object) {
	json := item.String()
	t.size -= len(it.json)
	it.json = ""
	if t.hasRoom(len(json)) {
		it.json = strings.Clone(json)
	}
}

// announce adds the output_item.added of an item that came without one. A call
// is announced with no arguments, so that it cannot be run before it is done.
func (t *Truth) announce(given, index responses.Value, emit func(*responses.Event)) *streamedItem {
	empty := responses.Edit(given)
	for _, key := range listKeys {
		if given.Get(key).Exists() {
			empty.Raw(key, "[]")
		}
	}
	if key := payloadKeys[given.Get("type").Str()]; given.Get(key).Exists() {
		empty.Str(key, "")
	}
	if given.Get("status").Exists() {
		empty.Str("status", inProgress)
	}
	item := responses.Edit(empty.Value())
	it := t.register(item, index)
	t.tell(responses.NewEvent(responses.EventItemAdded).Int("output_index", it.index).Raw("item", item.String()), emit)
	return it
}

// tell adds an event that the provider left out.
func (t *Truth) tell(event *responses.Event, emit func(*responses.Event)) {
	t.repairs[missingEvent]++
	emit(event)
}

// finish takes in an item's last form, before its done event.
func (t *Truth) finish(it *streamedItem, item *responses.Object, emit func(*responses.Event)) {
	t.restoreText(it, item)
	if it.itemType == responses.Message && !it.done {
		at := 0
		for part := range item.Get("content").All() {
			t.ensureDelta(it, at, familyOfPart(part), part, emit)
			at++
		}
	}
	t.ensureArgumentsDelta(it, item.Get("arguments"), emit)
	it.done = true
	it.forgetDeltas(&t.size)
	t.hold(it, item)
}

// completeItem gives an item all that it lacks, and the ids that it was announced under, if it was.
func (t *Truth) completeItem(item *responses.Object, streamed *streamedItem, status string) {
	givenID := item.Get("id").Str()
	givenCallID := item.Get("call_id").Str()
	id := givenID
	callID := givenCallID
	if streamed != nil {
		id = streamed.id
		callID = cmp.Or(streamed.callID, callID)
	} else if id == "" || t.OwnIDs {
		id = t.newItemID(item)
	}
	if callID == "" && item.Get("type").Str() == responses.FunctionCall {
		callID = id
	}
	fillItem(item, status)
	if id != givenID {
		item.Str("id", id)
	}
	if callID != givenCallID {
		item.Str("call_id", callID)
	}
	if replaces(id, givenID) || replaces(callID, givenCallID) {
		t.repairs[itemID]++
	} else if item.Changed() {
		t.repairs[itemFields]++
	}
}

func replaces(id, given string) bool { return given != "" && given != id }

// newItemID returns an id for an item that came without one, or whose own may
// collide. llama-server's events name a call by its call_id, which has the prefix of an id.
func (t *Truth) newItemID(item *responses.Object) string {
	ofType := responses.NewItem(responses.NewObject().Str("type", item.Get("type").Str()).String())
	prefix := cmp.Or(ofType.Kind.IDPrefix, "item")
	if callID := item.Get("call_id"); callID.HasPrefix(prefix+"_") && !t.OwnIDs {
		return strings.Clone(callID.Str())
	}
	return prefix + responses.OwnIDMark + rand.Text()
}
