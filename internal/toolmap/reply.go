package toolmap

import (
	"cmp"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

// OtherKinds returns the map for the reply to a request that went untranslated:
// that of its tools which are no functions, under their own names. A name that
// could mean two tools is left out. It is nil if there is no such tool, and serves only replies.
func OtherKinds(request *responses.Request) *Map {
	identities := map[string]identity{}
	for tool := range request.DefinedTools() {
		if k := kindOfTool(tool.Type); k != nil && k.call != responses.FunctionCall && runByClient(tool.Definition) {
			id := identityOf(k, strings.Clone(tool.Namespace), tool.Definition)
			id.name = strings.Clone(id.name)
			identities[cmp.Or(id.name, k.tool)] = id
		}
	}
	if len(identities) == 0 {
		return nil
	}
	for tool := range request.DefinedTools() {
		id, known := identities[tool.Name]
		if known && tool.Type != responses.NamespaceTool && id != identityOf(kindOfTool(tool.Type), tool.Namespace, tool.Definition) {
			delete(identities, tool.Name)
		}
	}
	return &Map{identities: identities}
}

// Restore returns the JSON of a function call that the model made, in the form
// that the client offered its tool in. Any other item comes back as it is.
func (m *Map) Restore(call responses.Value) string {
	restored, _ := m.RestoreChecked(call)
	return restored
}

// RestoreChecked is Restore that also reports whether the call is bad: it lacks
// what its form needs, so a stand-in has taken its place.
func (m *Map) RestoreChecked(call responses.Value) (restored string, isBad bool) {
	item, k := m.clientForm(call)
	if k == nil {
		return item.String(), false
	}
	arguments := call.Get("arguments").Str()
	payload, wrong := k.read(arguments)
	if wrong != "" {
		payload = k.standIn(noteOf(wrong, arguments))
		item.Str("status", k.unfinished())
	}
	return item.Raw(k.payload, payload).String(), wrong != ""
}

// Announce is Restore for a call whose arguments are yet to come.
func (m *Map) Announce(call responses.Value) string {
	item, k := m.clientForm(call)
	if k != nil {
		item.Raw(k.payload, k.blank)
	}
	return item.String()
}

// clientForm returns an item as the client is to get it. If that needs a payload, it returns the kind too.
func (m *Map) clientForm(call responses.Value) (*responses.Object, *kind) {
	item := responses.Edit(call)
	id, known := m.identities[call.Get("name").Str()]
	if !known || call.Get("type").Str() != responses.FunctionCall {
		return item, nil
	}
	var retyped *kind
	if id.kind.call != responses.FunctionCall {
		retyped = id.kind
		item = responses.NewObject().Str("type", id.kind.call).Str("id", restoredID(call, id.kind))
		item.Str("call_id", call.Get("call_id").Str()).Str("status", cmp.Or(call.Get("status").Str(), "completed"))
	}
	if id.kind.named() && id.name != item.Get("name").Str() {
		item.Str("name", id.name)
	}
	if id.namespace != "" {
		item.Str("namespace", id.namespace)
	}
	if id.kind.call == responses.ToolSearchCall {
		item.Str("execution", "client")
	}
	return item, retyped
}

// restoredID has the prefix of its type, which a provider checks if the conversation moves to it.
func restoredID(call responses.Value, k *kind) string {
	return k.idPrefix + "_" + strings.TrimPrefix(cmp.Or(call.Get("id").Str(), call.Get("call_id").Str()), "fc_")
}
