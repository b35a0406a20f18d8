package toolmap

import (
	"cmp"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

// Restore returns the JSON of a function call that the model made, in the form
// that the client offered its tool in. Any other item comes back as it is.
func (m *Map) Restore(call responses.Value) string {
	id, known := m.identities[call.Get("name").Str()]
	if !known || call.Get("type").Str() != responses.FunctionCall {
		return call.Raw()
	}
	restored := responses.Edit(call)
	if id.kind.call != responses.FunctionCall {
		restored = responses.NewObject().Str("type", id.kind.call).Str("id", restoredID(call, id.kind))
		restored.Str("call_id", call.Get("call_id").Str()).Str("status", cmp.Or(call.Get("status").Str(), "completed"))
	}
	if id.kind.named() && id.name != restored.Get("name").Str() {
		restored.Str("name", id.name)
	}
	if id.namespace != "" {
		restored.Str("namespace", id.namespace)
	}
	if id.kind.restore != nil {
		id.kind.restore(restored, call.Get("arguments").Str())
	}
	return restored.String()
}

// restoredID has the prefix of its type, which a provider checks if the conversation moves to it.
func restoredID(call responses.Value, k *kind) string {
	return k.idPrefix + "_" + strings.TrimPrefix(cmp.Or(call.Get("id").Str(), call.Get("call_id").Str()), "fc_")
}
