package toolmap

import (
	"cmp"
	"slices"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

// NeedsMap reports whether a request has a tool or a call that is not a plain function's.
func NeedsMap(request *responses.Request) bool {
	for tool := range request.Get("tools").All() {
		if toolNeedsMap(tool) {
			return true
		}
	}
	return slices.ContainsFunc(request.Items(), func(it *responses.Item) bool {
		if it.Type == responses.FunctionCall {
			return it.Get("namespace").Exists()
		}
		if it.IsOutput() && it.Type != responses.FunctionCallOutput {
			return IsMapped(it.Kind.Call) // its call may be lost
		}
		addsTools := it.Kind.DefinesTools && it.Type != responses.ConfigurationUpdate
		return addsTools || it.ByModel() && IsMapped(it.Type)
	})
}

func toolNeedsMap(tool responses.Value) bool {
	toolType := tool.Get("type").Str()
	if toolType != "function" {
		return toolType == "tool_search" || !IsHosted(tool)
	}
	name := tool.Get("name").Str()
	return len(name) > maxNameLength || plainName(name) != name || hasNull(tool)
}

// hasNull reports whether a function's description or parameters are null. Python's
// SDK sends the first for a class with no docstring, and llama-server answers 500.
func hasNull(function responses.Value) bool {
	return function.Get("description").Raw() == "null" || function.Get("parameters").Raw() == "null"
}

// Functions returns the JSON of the request's tools as one list. Of two
// definitions of a tool the later counts, in the place of the earlier. A hosted
// tool stays as it is, but a search that the provider would run goes: the tools
// that it would find are all there.
func (m *Map) Functions(request *responses.Request) string {
	var list []string
	places := map[string]int{}
	for o := range offers(request.DefinedTools()) {
		if o.inUpdate {
			continue // an update that was not folded in reaches the provider as it is
		}
		definition := o.tool.Raw()
		key := definition
		if o.identity.kind != nil {
			definition = m.define(o)
			key = m.names[o.identity]
		} else if o.tool.Get("type").Str() == "tool_search" {
			continue
		}
		if at, known := places[key]; known {
			list[at] = definition
			continue
		}
		places[key] = len(list)
		list = append(list, definition)
	}
	return responses.Array(list...)
}

func (m *Map) define(o offer) string {
	name := m.names[o.identity]
	description, parameters := o.identity.kind.define(o.tool)
	plain := parameters
	if o.tool.Mentions("encrypted") {
		plain = stripEncrypted(responses.Read(parameters))
	}
	isFunction := o.identity.kind.call == responses.FunctionCall
	readsTheSame := name == o.identity.name && plain == parameters && o.about == ""
	needsCleaning := o.tool.Get("defer_loading").Exists() || hasNull(o.tool)
	if isFunction && readsTheSame && !needsCleaning {
		return o.tool.Raw()
	}
	if o.about != "" {
		description = strings.TrimSpace(description + "\n\nAbout the " + cmp.Or(o.identity.namespace, responses.DefaultNamespace) + " tools: " + o.about)
	}
	definition := newFunction(name).Str("description", description)
	if plain != "null" {
		definition.Raw("parameters", plain)
	}
	return definition.Bool("strict", isFunction && o.tool.Get("strict").IsTrue()).String()
}

// stripEncrypted removes a keyword with which Codex asks OpenAI to encrypt an argument.
func stripEncrypted(v responses.Value) string {
	if !v.IsObject() {
		return responses.MapArray(v, stripEncrypted)
	}
	return responses.MapObject(v, func(member responses.Value) string {
		isFlag := member.IsTrue() || member.IsFalse() // a property that is named so has a schema as its value
		if isFlag && member.Key() == "encrypted" {
			return ""
		}
		return stripEncrypted(member)
	})
}

// Choice returns the JSON of a tool_choice that names functions.
func (m *Map) Choice(choice responses.Value) string {
	if choice.Get("type").Str() != "allowed_tools" {
		return m.choose(choice)
	}
	listed := map[string]bool{}
	allowed := responses.MapArray(choice.Get("tools"), func(tool responses.Value) string {
		namespace := withoutDefault(tool.Get("name").Str())
		if tool.Get("type").Str() != responses.NamespaceTool || len(m.members[namespace]) == 0 {
			return m.choose(tool)
		}
		if listed[namespace] {
			return ""
		}
		listed[namespace] = true
		var members []string
		for _, name := range m.members[namespace] {
			members = append(members, functionChoice(name))
		}
		return strings.Join(members, ",")
	})
	return responses.Edit(choice).Raw("tools", allowed).String()
}

// choose leaves the choice of a tool that is hosted, or is not on offer, for the provider to judge.
func (m *Map) choose(choice responses.Value) string {
	choiceType := choice.Get("type").Str()
	name, known := m.names[m.identify(kindOfTool(choiceType), choice)]
	isPlain := choiceType == "function" && !choice.Get("namespace").Exists()
	if !known || isPlain && name == choice.Get("name").Str() {
		return choice.Raw()
	}
	return functionChoice(name)
}

func functionChoice(name string) string { return newFunction(name).String() }

func newFunction(name string) *responses.Object {
	return responses.NewObject().Str("type", "function").Str("name", name)
}

// identify finds the tool that a call or a choice means. Clients leave the
// namespace out, so a name that only one namespace offers is that tool.
func (m *Map) identify(k *kind, v responses.Value) identity {
	id := identityOf(k, v.Get("namespace").Str(), v)
	if _, known := m.names[id]; known || id.namespace != "" {
		return id
	}
	if found := m.namesakes[id]; len(found) == 1 {
		return found[0]
	}
	return id
}

// Call returns a past call as a function's, or the item itself if it is one or is no call.
func (m *Map) Call(it *responses.Item) *responses.Item {
	k := kindOfCall(it.Type)
	if k == nil || !it.IsCall() {
		return it
	}
	if k.named() && it.Get("name").Str() == "" {
		return it
	}
	name := m.nameOf(m.identify(k, it.Value))
	if k.call == responses.FunctionCall {
		return it.Edited(responses.Edit(it.Value).Str("name", name).Delete("namespace"))
	}
	call := responses.NewObject().Str("type", responses.FunctionCall).Str("call_id", it.CallID)
	return it.Rewritten(call.Str("name", name).Str("arguments", k.arguments(it.Value)).String())
}

// Found returns the text of a tool search's output, which names the functions that it has added.
func (m *Map) Found(output *responses.Item) string {
	var names []string
	for o := range offers(output.DefinedTools()) {
		if name, known := m.names[o.identity]; known {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return "No tools were found."
	}
	return "These tools can now be called: " + strings.Join(names, ", ")
}
