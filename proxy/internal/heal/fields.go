package heal

import (
	"slices"
	"strings"

	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

// echoedFields are what clients are known to send back though providers do not
// take them. They often come together, so the first rejection removes them all.
var echoedFields = []string{
	"created_by", "metadata", "parsed", "content.parsed", "parsed_arguments", "reasoning_content",
	"internal_chat_message_metadata_passthrough",
}

// meaningfulFields hold what an item says, or link it to another.
var meaningfulFields = []string{
	"type", "role", "content", "call_id", "name", "namespace", "actions", "code", "result", "encrypted_content",
	"arguments", "input", "output", "action", "queries", "server_label",
	"approval_request_id", "approve", "tools", "caller", "text", "refusal", "image_url", "file_id", "file_data", "file_url",
	"stdout", "stderr", "outcome", "logs", "input_audio", "audio", "audio_url", "input_video", "video", "video_url", "data", "transcript",
}

// unknownFields returns the target's field, and the echoed ones that the request also has.
func unknownFields(t target, sent *responses.Request) []sanitize.Field {
	var fields []sanitize.Field
	add := func(it *responses.Item, path string) {
		if field := (sanitize.Field{Type: it.Type, Path: path}); len(fields) < 32 && fieldName.MatchString(it.Type) && !slices.Contains(fields, field) {
			field.Type = strings.Clone(field.Type)
			fields = append(fields, field)
		}
	}
	add(t.item, strings.Clone(t.dotted()))
	if len(fields) == 0 {
		return nil
	}
	for _, it := range sent.Items() {
		for _, path := range echoedFields {
			if holds(it.Value, strings.Split(path, ".")) {
				add(it, path)
			}
		}
		if it.Type == responses.Reasoning && it.Get("status").Exists() {
			add(it, "status")
		}
	}
	// One SDK helper adds both of these, and a later turn would show the other.
	if parsed := []sanitize.Field{{Type: responses.FunctionCall, Path: "parsed_arguments"}, {Type: responses.Message, Path: "content.parsed"}}; slices.Contains(parsed, fields[0]) {
		for _, field := range parsed {
			if !slices.Contains(fields, field) {
				fields = append(fields, field)
			}
		}
	}
	return fields
}

// holds reports whether a path, which passes through arrays, leads to a value.
func holds(v responses.Value, steps []string) bool {
	if len(steps) == 0 || !v.Exists() {
		return v.Exists()
	}
	if !v.IsArray() {
		return holds(v.Get(steps[0]), steps[1:])
	}
	for element := range v.All() {
		if holds(element, steps) {
			return true
		}
	}
	return false
}

// expendable reports whether an item means the same without a field.
func expendable(it *responses.Item, steps []string) bool {
	last := steps[len(steps)-1]
	switch {
	case it.Type == responses.Reasoning:
		return last != "type"
	case it.Type == responses.ConfigurationUpdate: // its other fields are settings
		return len(steps) == 1 && (last == "id" || last == "status" || slices.Contains(echoedFields, last))
	case it.Kind.Name == "": // we cannot tell what its fields mean
		return len(steps) == 1 && (last == "status" || slices.Contains(echoedFields, last))
	case it.Type == "web_search_call" && len(steps) > 1: // what the provider adds to its own record, such as sources
		return true
	case len(steps) > 1: // only a field of a part
		return !slices.Contains(meaningfulFields, last) && steps[0] != "actions" && it.Get(steps[0]).IsArray()
	case last == "id":
		return it.Detachable()
	case last == "action":
		return it.Type == responses.ImageCall
	case last == "name":
		return it.Kind.Call != "" && it.CallID != ""
	}
	return last != it.Kind.Payload && !slices.Contains(meaningfulFields, last)
}

// privateParams are what a client tells its own maker's backend. No model reads them.
var privateParams = []string{"access_programs"}

// dropPrivateParam answers a provider that does not know such a parameter at all.
func (f fault) dropPrivateParam(t target) []sanitize.Remedy {
	isPrivate := t.area == sanitize.InParam && slices.Contains(privateParams, t.dotted())
	if !isPrivate || !f.rejectsKey(t) {
		return nil
	}
	return []sanitize.Remedy{{Params: []string{strings.Clone(t.dotted())}}}
}
