package reply

import (
	"cmp"
	"slices"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

// An outputItem is one item of a response: as its final output has it, as it was streamed, or both.
type outputItem struct {
	given    responses.Value
	streamed *streamedItem
}

// settleOutput makes a response's output agree with the stream, and finishes
// the items that no event has. Codex reads items from no other event. Emit is
// nil for a JSON reply, which has no ending.
func (t *Truth) settleOutput(response *responses.Object, ending string, emit func(*responses.Event)) {
	given := response.Get("output")
	items := t.matchStreamed(given)
	if ending == completed || ending == incomplete || ending == interrupted {
		t.putInStreamedOrder(items)
		items = t.withUnlisted(items)
		t.lost = t.lost || len(t.items) >= maxItems && len(items) > countOf(given)
	}
	streamedNone := len(t.items) == 0
	var output []string
	for _, it := range items {
		isNew := it.streamed == nil && it.given.IsObject() && len(t.items) < maxItems
		isTold := streamedNone || it.given.Get("type").Str() != responses.Reasoning // late reasoning would be out of its place
		if isNew && isTold && (ending == completed || ending == incomplete && streamedNone) {
			it.streamed = t.announce(it.given, responses.Value{}, emit)
		}
		json := t.settleItem(it, ending, streamedNone, emit)
		if json != "" {
			output = append(output, json)
		}
	}
	isSame := slices.EqualFunc(output, slices.Collect(given.All()), func(json string, v responses.Value) bool { return json == v.Raw() })
	if !isSame && (given.IsArray() || len(output) > 0) {
		response.Raw("output", responses.Array(output...))
	}
}

func countOf(array responses.Value) (count int) {
	for range array.All() {
		count++
	}
	return count
}

// matchStreamed finds the streamed item for each of a final output. vLLM gives
// them new ids there, so those that are left go by their words, or else their order.
func (t *Truth) matchStreamed(output responses.Value) []outputItem {
	if !output.IsArray() {
		return nil
	}
	var items []outputItem
	taken := make([]bool, len(t.items))
	for v := range output.All() {
		it := cmp.Or(t.byID[v.Get("id").Str()], t.byID[v.Get("call_id").Str()])
		if at := len(items); it != nil && at < len(t.items) && t.items[at].givenID == it.givenID && t.items[at].itemType == it.itemType {
			it = t.items[at] // several may have one id
		}
		if it != nil && taken[it.index] {
			it = nil
		}
		if it != nil {
			taken[it.index] = true
		}
		items = append(items, outputItem{v, it})
	}
	for _, byWords := range [...]bool{true, false} {
		t.matchLeft(items, taken, byWords)
	}
	return items
}

// matchLeft pairs the items that are still unmatched in order, by their types and perhaps their words.
func (t *Truth) matchLeft(items []outputItem, taken []bool, byWords bool) {
	if !slices.ContainsFunc(items, func(it outputItem) bool { return it.streamed == nil }) {
		return
	}
	type likeness struct{ itemType, words string }
	left := map[likeness][]*streamedItem{}
	for _, it := range t.items {
		if taken[it.index] {
			continue
		}
		key := likeness{itemType: it.itemType}
		if byWords {
			key.words = it.words()
		}
		left[key] = append(left[key], it)
	}
	for at, it := range items {
		key := likeness{itemType: it.given.Get("type").Str()}
		if byWords {
			key.words = wordsOf(responses.Edit(it.given))
		}
		if it.streamed == nil && len(left[key]) > 0 {
			items[at].streamed = left[key][0]
			taken[left[key][0].index] = true
			left[key] = left[key][1:]
		}
	}
}

// words returns what the item has said so far.
func (it *streamedItem) words() string {
	if it.done {
		return wordsOf(responses.Edit(responses.Read(it.json)))
	}
	var words strings.Builder
	for _, text := range append(slices.Concat(it.parts[:]...), &it.payload) {
		words.WriteString(responses.Read(text.json()).Str())
	}
	return words.String()
}

// putInStreamedOrder sorts the items that were streamed, among the places that they have.
func (t *Truth) putInStreamedOrder(items []outputItem) {
	streamed := slices.DeleteFunc(slices.Clone(items), func(it outputItem) bool { return it.streamed == nil })
	byIndex := func(a, b outputItem) int { return a.streamed.index - b.streamed.index }
	if slices.IsSortedFunc(streamed, byIndex) {
		return
	}
	t.repairs[finalOutput]++
	slices.SortFunc(streamed, byIndex)
	for at := range items {
		if items[at].streamed != nil {
			items[at] = streamed[0]
			streamed = streamed[1:]
		}
	}
}

// withUnlisted puts the streamed items that a final output lacks in their places.
func (t *Truth) withUnlisted(listed []outputItem) []outputItem {
	isListed := make([]bool, len(t.items))
	for _, it := range listed {
		if it.streamed != nil {
			isListed[it.streamed.index] = true
		}
	}
	var items []outputItem
	next := 0
	addBefore := func(end int) {
		for ; next < end; next++ {
			if !isListed[next] {
				items = append(items, outputItem{streamed: t.items[next]})
			}
		}
	}
	for _, it := range listed {
		if it.streamed != nil {
			addBefore(it.streamed.index)
		}
		items = append(items, it)
	}
	addBefore(len(t.items))
	return items
}

// settleItem returns an item's JSON for the final output, or "" to leave it out.
func (t *Truth) settleItem(it outputItem, ending string, streamedNone bool, emit func(*responses.Event)) string {
	if !it.given.Exists() {
		return t.rebuild(it.streamed, ending, emit)
	}
	if !it.given.IsObject() {
		return it.given.Raw()
	}
	item := responses.Edit(it.given)
	t.completeItem(item, it.streamed, completed)
	switch {
	case it.streamed == nil:
	case it.streamed.done && differs(item, it.streamed.json):
		t.repairs[finalOutput]++
		return it.streamed.json
	case !it.streamed.done && (ending == completed || streamedNone):
		t.tellDone(it.streamed, item, emit)
	case !it.streamed.done:
		t.restoreText(it.streamed, item)
	}
	return item.String()
}

func (t *Truth) tellDone(it *streamedItem, item *responses.Object, emit func(*responses.Event)) {
	t.finish(it, item, emit)
	t.tell(responses.NewEvent(responses.EventItemDone).Int("output_index", it.index).Raw("item", item.String()), emit)
}

// rebuild returns the JSON of an item that only the stream has, or "" if it came to nothing.
func (t *Truth) rebuild(it *streamedItem, ending string, emit func(*responses.Event)) string {
	if it.json == "" {
		t.lost = true
		return ""
	}
	item := responses.Edit(responses.Read(it.json))
	if ending == interrupted && (!it.done || isCutCall(item)) {
		return ""
	}
	if it.done {
		t.repairs[finalOutput]++
		return it.json
	}
	item.Delete(payloadKeys[it.itemType]) // its deltas began with what was announced
	t.restoreText(it, item)
	// Half a call is finished only where the CutCallGuard will stop it.
	isStopped := ending == completed && it.index == len(t.items)-1
	if saysNothing(item) || isCutCall(item) && !isStopped {
		return ""
	}
	item.Str("status", ending)
	if ending == completed {
		t.tellDone(it, item, emit)
	}
	return item.String()
}

// differs reports whether an item of the final output says something else than it did when it was finished.
func differs(final *responses.Object, finishedJSON string) bool {
	if finishedJSON == "" || final.String() == finishedJSON {
		return false
	}
	finished := responses.Edit(responses.Read(finishedJSON))
	lostBlob := final.Get("encrypted_content").IsEmpty() && !finished.Get("encrypted_content").IsEmpty()
	return lostBlob || wordsOf(finished) != "" && wordsOf(finished) != wordsOf(final)
}

func wordsOf(item *responses.Object) string {
	var words strings.Builder
	for _, key := range [...]string{"content", "summary", "arguments", "input"} {
		words.WriteString(responses.Text(item.Get(key)))
	}
	return words.String()
}

// saysNothing reports whether an item has neither words nor a blob.
func saysNothing(item *responses.Object) bool {
	for _, key := range listKeys {
		for part := range item.Get(key).All() {
			if f := familyOfPart(part); f == nil || !part.Get(f.key).IsEmpty() {
				return false
			}
		}
	}
	return item.Get("encrypted_content").IsEmpty() && item.Get("arguments").IsEmpty() && item.Get("input").IsEmpty()
}
