package sanitize

import (
	"slices"

	"github.com/turnmend/turnmend/responses"
)

// plainestFields are the fields that the plainest form keeps, by the type of an
// item, a part or a tool: the spec's, and the few others that hold meaning. Any
// other type keeps all of its fields, since we cannot tell what they mean.
var plainestFields = map[string][]string{
	responses.Message:            {"id", "status", "role", "content", "phase", "name", "partial", "refusal", "tool_calls", "tool_call_id"},
	responses.Reasoning:          {"id", "status", "summary", "content", "encrypted_content", "signature", "format"},
	responses.FunctionCall:       {"id", "status", "call_id", "name", "namespace", "caller", "arguments", "extra_content"},
	responses.FunctionCallOutput: {"id", "status", "call_id", "name", "namespace", "caller", "output"},

	"input_text":  {"text"},
	"output_text": {"text", "annotations", "logprobs"},
	"input_image": {"image_url", "file_id", "detail"},
	"input_file":  {"file_data", "file_url", "file_id", "filename", "detail"},

	"function": {"name", "description", "parameters", "strict", "defer_loading", "allowed_callers", "async", "function"},
}

func keepSpecFields(request *responses.Request, options Options) (*responses.Request, []Repair) {
	p := pass{Options: options, request: request, items: request.Items()}
	plainTool := func(tool responses.Value) string { return withSpecFields(tool, tool.Get("type").Str()) }
	if !p.keeps("tools") {
		p.setParam("tools", responses.MapTools(request.Get("tools"), plainTool))
	}
	for at, it := range request.Items() {
		if raw := withSpecFields(it.Value, it.Type); raw != it.Raw() {
			it = it.Rewritten(raw)
		}
		if field := partsField(it); field != "" {
			it = it.EditParts(field, func(part responses.Value) string { return withSpecFields(part, part.Get("type").Str()) })
		}
		p.replace(at, it.EditTools(plainTool))
	}
	return p.current(), p.repairs
}

func withSpecFields(v responses.Value, typeName string) string {
	kept, known := plainestFields[typeName]
	if !known {
		return v.Raw()
	}
	return responses.MapObject(v, func(member responses.Value) string {
		if member.Key() == "type" || slices.Contains(kept, member.Key()) {
			return member.Raw()
		}
		return ""
	})
}
