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
	if id.kind.call == responses.FunctionCall {
		return restoreName(call, id)
	}
	restored := `{"type":"` + id.kind.call + `","id":` + responses.Quote(restoredID(call, id.kind)) +
		`,"call_id":` + responses.Quote(call.Get("call_id").Str()) + `,"status":` + responses.Quote(cmp.Or(call.Get("status").Str(), "completed"))
	if id.kind.named() {
		restored += `,"name":` + responses.Quote(id.name)
	}
	if id.namespace != "" {
		restored += `,"namespace":` + responses.Quote(id.namespace)
	}
	return restored + "," + id.kind.fields(call.Get("arguments").Str()) + "}"
}

func restoreName(call responses.Value, id identity) string {
	raw := call.Raw()
	if id.name != call.Get("name").Str() {
		raw = responses.Set(raw, "name", responses.Quote(id.name))
	}
	if id.namespace != "" {
		raw = responses.Set(raw, "namespace", responses.Quote(id.namespace))
	}
	return raw
}

// restoredID has the prefix of its type, which a provider checks if the conversation moves to it.
func restoredID(call responses.Value, k *kind) string {
	return k.idPrefix + "_" + strings.TrimPrefix(cmp.Or(call.Get("id").Str(), call.Get("call_id").Str()), "fc_")
}
