package histories

import (
	"slices"
	"strings"

	"pgregory.net/rapid"

	"github.com/turnmend/turnmend/internal/simulator"
)

// A harm is one kind of damage, done to the item at an index that it fits.
type harm struct {
	name string
	// structural harms remove or move items or ids. A history with references is
	// spared them, since its pairs may not be mended until the provider objects.
	structural bool
	fits       func(b *builder, i int) bool
	apply      func(b *builder, i int)
}

// harms are done in this order, so that a later one cannot make an earlier one
// impossible to mend.
var harms = []harm{
	{"cut from the front", true, func(_ *builder, i int) bool { return i > 0 }, func(b *builder, i int) { b.Items = b.Items[i:] }},
	{"deleted item", true, notLast, func(b *builder, i int) { b.Items = slices.Delete(b.Items, i, i+1) }},
	{"repeated item", true, notLast, repeatItem},
	{"lost id", true, hasLooseID, without("id")},
	{"lost blob", true, has("reasoning", "encrypted_content"), without("encrypted_content")},
	{"malformed id", true, hasLooseID, malformID},
	{"repeated id", true, func(b *builder, i int) bool { return b.earlierID(i) != "" }, func(b *builder, i int) { b.set(i, "id", b.earlierID(i)) }},
	{"second output", true, has("function_call_output", "call_id"), secondOutput},
	{"long call id", false, isSinglePair, func(b *builder, i int) { b.renameCall(i, strings.Repeat("x", 64)+b.id("call")) }},
	{"repeated call id", true, func(b *builder, i int) bool { return b.earlierCall(i) != "" }, func(b *builder, i int) { b.renameCall(i, b.earlierCall(i)) }},
	{"bad tool name", false, isNamedCall, func(b *builder, i int) { b.set(i, "name", choose(b, "name", "functions.run", "my tool", "rün/1", "")) }},
	{"wrong part type", false, func(b *builder, i int) bool { return b.part(i, "input_text", "output_text") != nil }, swapPartType},
	{"missing summary", false, has("reasoning", "summary"), without("summary")},
	{"broken attachment", false, hasOldImage, breakImage},
}

// Damaged generates h with faults that can all be mended from the request alone,
// keeping every text of the result. A fault need not cause a rejection, and a
// very short history may offer no place for one: Damage says what was done.
func Damaged(h History) *rapid.Generator[History] {
	return rapid.Custom(func(t *rapid.T) History {
		b := builder{t, h.clone()}
		references := slices.ContainsFunc(h.Items, func(it item) bool { return it.Type() == "item_reference" })
		kinds := rapid.SliceOfN(rapid.IntRange(0, len(harms)-1), 1, 6).Draw(t, "harms")
		slices.Sort(kinds)
		for _, kind := range kinds {
			if !harms[kind].structural || !references {
				b.do(harms[kind])
			}
		}
		b.forgetHiddenLinks()
		return b.History
	})
}

func (b *builder) do(h harm) {
	var places []int
	for i, held := range b.held() {
		if (!held || !h.structural) && h.fits(b, i) {
			places = append(places, i)
		}
	}
	if len(places) > 0 {
		h.apply(b, choose(b, h.name, places...))
		b.Damage = append(b.Damage, h.name)
	}
}

func detachable(it item) bool {
	switch strings.TrimSuffix(it.Type(), "_output") {
	case "message", "reasoning", "function_call", "custom_tool_call", "shell_call", "computer_call", "apply_patch_call",
		"web_search_call", "tool_search_call", "tool_search":
		return it.Str("execution") != "server"
	}
	return false
}

// held marks the items that structural damage must spare: those that nothing can
// replace, async pairs, which are left alone, and what leads up to each, back
// to its reasoning item.
func (b *builder) held() []bool {
	held := make([]bool, len(b.Items))
	async := map[string]bool{}
	for i, it := range b.Items {
		if it.Has("async") {
			async[it.Str("call_id")] = true
		}
		if detachable(it) && !it.Has("caller") && !async[it.Str("call_id")] {
			continue
		}
		held[i] = true
		for j := i; j > 0 && b.Items[j].FromModel() && b.Items[j].Type() != "reasoning"; j-- {
			held[j-1] = true
		}
	}
	return held
}

// forgetHiddenLinks drops what the provider knows of an item that damage has put
// in another reasoning item's run. That run looks whole, so only the provider's
// answer could show the fault.
func (b *builder) forgetHiddenLinks() {
	run := ""
	for _, it := range b.Items {
		switch {
		case it.Type() == "reasoning":
			run = it.ID()
		case !it.FromModel():
			run = ""
		case run != "" && b.Knowledge.NeedsReasoning[it.ID()] != run:
			delete(b.Knowledge.NeedsReasoning, it.ID())
		}
	}
}

func (b *builder) set(i int, field string, value any) { b.Items[i] = b.Items[i].With(field, value) }

func has(itemType, field string) func(*builder, int) bool {
	return func(b *builder, i int) bool { return b.Items[i].Type() == itemType && b.Items[i].Has(field) }
}

func without(field string) func(*builder, int) {
	return func(b *builder, i int) { b.Items[i] = b.Items[i].Without(field) }
}

func notLast(b *builder, i int) bool { return i < len(b.Items)-1 }

func hasLooseID(b *builder, i int) bool { return b.Items[i].ID() != "" }

func isNamedCall(b *builder, i int) bool {
	return has("function_call", "name")(b, i) || has("custom_tool_call", "name")(b, i)
}

// repeatItem puts a copy next to the item, or after a later one.
func repeatItem(b *builder, i int) {
	var places []int
	for j, held := range b.held() {
		if j >= i && !held && notLast(b, j) {
			places = append(places, j+1)
		}
	}
	b.Items = slices.Insert(b.Items, choose(b, "place of the copy", places...), b.Items[i])
}

func malformID(b *builder, i int) {
	id := b.Items[i].ID()
	b.set(i, "id", choose(b, "id", "", id+"_", id+":1", id+strings.Repeat("0", 64), "item-"+id))
}

// earlierID returns the id of an earlier item of the same type, or "".
func (b *builder) earlierID(i int) string {
	it := b.Items[i]
	for _, other := range b.Items[:i] {
		if other.Type() == it.Type() && it.Type() != "reasoning" && other.ID() != "" && other.ID() != it.ID() {
			return other.ID()
		}
	}
	return ""
}

// secondOutput puts a placeholder before the real output, as a client does that
// gave up on a call too soon.
func secondOutput(b *builder, i int) {
	b.Items = slices.Insert(b.Items, i, simulator.Output(b.Items[i].Str("call_id"), "aborted"))
}

// isSinglePair reports whether the item is a call that shares its call id with
// one output and nothing else.
func isSinglePair(b *builder, i int) bool {
	call := b.Items[i]
	if !call.FromModel() || !detachable(call) || !call.Has("call_id") {
		return false
	}
	sharing := slices.DeleteFunc(slices.Clone(b.Items), func(it item) bool { return it["call_id"] != call["call_id"] })
	return len(sharing) == 2 && sharing[0].FromModel() && !sharing[1].FromModel()
}

// earlierCall returns a call id that the call at i can take over, or "".
func (b *builder) earlierCall(i int) string {
	if !isSinglePair(b, i) {
		return ""
	}
	for j, other := range b.Items[:i] {
		if other.Type() == b.Items[i].Type() && !other.Has("async") && isSinglePair(b, j) {
			return other.Str("call_id")
		}
	}
	return ""
}

func (b *builder) renameCall(i int, id string) {
	old := b.Items[i].Str("call_id")
	for j, it := range b.Items {
		if it.Str("call_id") == old {
			b.set(j, "call_id", id)
		}
	}
}

// part returns the item's first part of one of the types, or nil.
func (b *builder) part(i int, types ...string) object {
	for _, part := range slices.Concat(b.Items[i].List("content"), b.Items[i].List("output")) {
		if slices.Contains(types, part.Str("type")) {
			return part
		}
	}
	return nil
}

// deepCopy replaces the item by a deep copy, whose parts may be changed.
func (b *builder) deepCopy(i int) { b.Items[i] = object{}.With("copy", b.Items[i]).Child("copy") }

func swapPartType(b *builder, i int) {
	b.deepCopy(i)
	part := b.part(i, "input_text", "output_text")
	part["type"] = "output_text"
	if b.Items[i].FromModel() {
		part["type"] = "input_text"
		delete(part, "annotations")
	}
}

// hasOldImage reports an image before the newest user message. A later message
// with an id does not count, since it may be a copy that is dropped.
func hasOldImage(b *builder, i int) bool {
	return b.part(i, "input_image") != nil &&
		slices.ContainsFunc(b.Items[i+1:], func(it item) bool { return it.Str("role") == "user" && it.ID() == "" })
}

func breakImage(b *builder, i int) {
	b.deepCopy(i)
	b.part(i, "input_image")["image_url"] = choose(b, "image",
		"data:image/png;base64,", "data:image/png;base64,"+pixel, strings.Replace(pixel, "image/png", "image", 1), "data:image/png;base64,%%%")
}
