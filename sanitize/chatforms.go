package sanitize

import (
	"cmp"
	"slices"

	"github.com/turnmend/turnmend/responses"
)

// respellChatForms rewrites what a client has spelled as Chat Completions does.
// Some relays take those forms, so it runs only where one has been rejected.
func respellChatForms(p *pass) {
	p.editTools(func(tool responses.Value) string { return unnested(tool, "function") })
	choice := p.request.Get("tool_choice")
	if flat := unnested(choice, "function"); flat != choice.Raw() {
		p.setRequest("tool_choice", p.request.With("tool_choice", flat))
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
func unnested(v responses.Value, key string) string {
	if !v.Get(key).IsObject() {
		return v.Raw()
	}
	raw := responses.Delete(v.Raw(), key)
	for member := range v.Get(key).All() {
		if isName(member.Key()) && !v.Get(member.Key()).Exists() {
			raw = responses.Set(raw, member.Key(), member.Raw())
		}
	}
	return raw
}

func chatCall(call responses.Value) *responses.Item {
	function := call.Get("function")
	name := responses.Quote(cmp.Or(function.Get("name").Str(), unknownTool))
	return responses.NewItem(pairItem(responses.FunctionCall, call.Get("id").Str(), `"name":`+name+`,"arguments":`+cmp.Or(function.Get("arguments").Raw(), `"{}"`)))
}

// respelled returns nil for a message that held only calls.
func respelled(it *responses.Item) *responses.Item {
	if it.Role == "tool" {
		callID := cmp.Or(it.Get("tool_call_id").Str(), it.Get("call_id").Str())
		if callID == "" {
			return it
		}
		it = it.Rewritten(pairItem(responses.FunctionCallOutput, callID, `"output":`+cmp.Or(it.Get("content").Raw(), `""`)))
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
		return responses.Set(unnested(part, "file"), "type", `"input_file"`)
	case part.Get("type").Str() == "input_image" && image.Get("url").IsString():
		raw := responses.Set(part.Raw(), "image_url", image.Get("url").Raw())
		if detail := image.Get("detail"); detail.IsString() {
			return responses.Set(raw, "detail", detail.Raw())
		}
		return raw
	}
	return part.Raw()
}
