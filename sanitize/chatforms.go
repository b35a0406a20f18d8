package sanitize

import (
	"cmp"
	"slices"

	"github.com/turnmend/turnmend/responses"
)

// respellChatForms rewrites what a client has spelled as Chat Completions does.
// Some relays take those forms, so it runs only where one has been rejected.
func respellChatForms(p *pass) {
	p.editTools(func(tool responses.Value) string { return unnested(tool, "function").String() })
	if flat := unnested(p.request.Get("tool_choice"), "function"); flat.Changed() {
		p.setParam("tool_choice", flat.String())
	}
	var calls []insertion
	for at, it := range slices.Clone(p.items) {
		for call := range it.Get("tool_calls").All() {
			calls = append(calls, insertion{at + 1, chatCall(call)})
		}
		p.replace(at, respelled(it))
	}
	p.insert(calls)
	p.closeHoles()
}

// unnested moves the members of an object's inner object up into it.
func unnested(v responses.Value, key string) *responses.Object {
	flat := responses.Edit(v)
	if !v.Get(key).IsObject() {
		return flat
	}
	for member := range v.Get(key).All() {
		if isName(member.Key()) && !v.Get(member.Key()).Exists() {
			flat.Raw(member.Key(), member.Raw())
		}
	}
	return flat.Delete(key)
}

// withImage gives a part the URL and the detail that Chat Completions holds in one object.
func withImage(part *responses.Object, image responses.Value) string {
	part.Raw("image_url", image.Get("url").Raw())
	if detail := image.Get("detail"); detail.IsString() {
		part.Raw("detail", detail.Raw())
	}
	return part.String()
}

func chatCall(call responses.Value) *responses.Item {
	function := call.Get("function")
	item := pairItem(responses.FunctionCall, call.Get("id").Str()).Str("name", cmp.Or(function.Get("name").Str(), unknownTool))
	return responses.NewItem(item.Raw("arguments", cmp.Or(function.Get("arguments").Raw(), `"{}"`)).String())
}

// respelled returns nil for a message that held only calls.
func respelled(it *responses.Item) *responses.Item {
	if it.Role == "tool" {
		callID := cmp.Or(it.Get("tool_call_id").Str(), it.Get("call_id").Str())
		if callID == "" {
			return it
		}
		it = it.Rewritten(functionOutput(callID, cmp.Or(it.Get("content").Raw(), `""`)))
	}
	if it.Get("tool_calls").IsArray() && it.Get("content").IsEmpty() {
		return nil
	}
	if it.Get("tool_calls").IsArray() {
		it = it.Without("tool_calls")
	}
	if field := partsField(it); field != "" {
		return it.EditParts(field, respelledPart)
	}
	return it
}

func respelledPart(part responses.Value) string {
	image := part.Get("image_url")
	switch {
	case part.Get("type").Str() == "file" && part.Get("file").IsObject():
		return unnested(part, "file").Str("type", "input_file").String()
	case part.Get("type").Str() == "input_image" && image.Get("url").IsString():
		return withImage(responses.Edit(part), image)
	}
	return part.Raw()
}
