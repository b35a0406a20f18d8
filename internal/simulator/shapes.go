package simulator

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// A shape is what the API demands of one item type.
type shape struct {
	prefix    string // of the ids that we issue
	enforced  bool   // other ids need the prefix too
	fromModel bool
	needs     map[string]kind
	rejects   []string // fields, even when null
	answers   []string // for an output: the types of its call
}

// A kind is a JSON type, as an error names it.
type kind string

const (
	aString  kind = "a string"
	anArray  kind = "an array"
	anObject kind = "an object"
	content  kind = "one of a string or array of objects"
)

type needs = map[string]kind

var shapes = map[string]shape{
	"message":                 {prefix: "msg", enforced: true, needs: needs{"role": aString, "content": content}},
	"reasoning":               {prefix: "rs", enforced: true, fromModel: true, needs: needs{"summary": anArray}, rejects: []string{"status"}},
	"function_call":           {prefix: "fc", enforced: true, fromModel: true, needs: needs{"call_id": aString, "name": aString, "arguments": aString}},
	"function_call_output":    {prefix: "fco", needs: needs{"output": content}, answers: []string{"function_call", "local_shell_call"}},
	"custom_tool_call":        {prefix: "ctc", enforced: true, fromModel: true, needs: needs{"call_id": aString, "name": aString, "input": aString}},
	"custom_tool_call_output": {prefix: "ctco", needs: needs{"call_id": aString, "output": content}, answers: []string{"custom_tool_call"}},
	"computer_call":           {prefix: "cu", fromModel: true, needs: needs{"call_id": aString}},
	"computer_call_output":    {prefix: "cuo", needs: needs{"call_id": aString, "output": anObject}, answers: []string{"computer_call"}},
	"shell_call":              {prefix: "sh", fromModel: true, needs: needs{"call_id": aString, "action": anObject}},
	"shell_call_output":       {prefix: "sho", needs: needs{"call_id": aString, "output": anArray}, answers: []string{"shell_call"}},
	"apply_patch_call":        {prefix: "apc", fromModel: true, needs: needs{"call_id": aString, "status": aString, "operation": anObject}},
	"apply_patch_call_output": {prefix: "apco", needs: needs{"call_id": aString, "status": aString}, answers: []string{"apply_patch_call"}},
	"local_shell_call":        {prefix: "lsh", fromModel: true, needs: needs{"call_id": aString, "action": anObject}},
	"local_shell_call_output": {needs: needs{"id": aString, "output": aString}, answers: []string{"local_shell_call"}},
	"tool_search_call":        {prefix: "tsc", fromModel: true, needs: needs{"arguments": anObject}},
	"tool_search_output":      {prefix: "tso", needs: needs{"tools": anArray}, answers: []string{"tool_search_call"}},
	"web_search_call":         {prefix: "ws", fromModel: true},
	"file_search_call":        {prefix: "fs", fromModel: true, needs: needs{"id": aString}},
	"code_interpreter_call":   {prefix: "ci", fromModel: true, needs: needs{"id": aString}},
	"image_generation_call":   {prefix: "ig", fromModel: true, needs: needs{"id": aString}, rejects: []string{"action"}},
	"mcp_list_tools":          {prefix: "mcpl", fromModel: true, needs: needs{"id": aString, "tools": anArray}},
	"mcp_approval_request":    {prefix: "mcpr", fromModel: true, needs: needs{"id": aString}},
	"mcp_approval_response":   {needs: needs{"approval_request_id": aString}},
	"mcp_call":                {prefix: "mcp", fromModel: true, needs: needs{"id": aString}},
	"program":                 {prefix: "cm", fromModel: true, needs: needs{"call_id": aString}},
	"program_output":          {prefix: "cmo", fromModel: true, needs: needs{"call_id": aString}, answers: []string{"program"}},
	"additional_tools":        {prefix: "at", needs: needs{"tools": anArray}},
	"configuration_update":    {},
	"compaction":              {prefix: "cmp", needs: needs{"encrypted_content": aString}},
	"compaction_trigger":      {},
	"item_reference":          {needs: needs{"id": aString}},
}

var (
	// clientFields are what SDKs add to the items that they replay.
	clientFields = []string{"created_by", "metadata", "parsed", "parsed_arguments", "reasoning_content"}
	roles        = []string{"assistant", "system", "developer", "user"}
	toolName     = regexp.MustCompile(`^[a-zA-Z0-9_-]+$`)
	sizeLimits   = []struct {
		field string
		most  int
	}{{"call_id", 64}, {"arguments", 1 << 20}, {"output", maxText}, {"content", maxText}}
)

const maxText = 10 << 20

func isString(value any) bool {
	_, ok := value.(string)
	return ok
}

func (k kind) holds(value any) bool {
	switch value.(type) {
	case string:
		return k == aString || k == content
	case []any:
		return k == anArray || k == content
	case map[string]any:
		return k == anObject
	}
	return false
}

func unsupportedValue(param, got string, supported []string) *Rejection {
	last := len(supported) - 1
	and := "', and '"
	if last == 1 {
		and = "' and '"
	}
	return invalid(param, "invalid_value", "Invalid value: '%s'. Supported values are: '%s'.",
		got, strings.Join(supported[:last], "', '")+and+supported[last])
}

func (j *judge) checkShape(item Item, at string) *Rejection {
	name := item.Type()
	shape, known := shapes[name]
	switch {
	case item == nil:
		return wrongType(at, "an input item")
	case !known && !slices.Contains(j.knows.ExtraTypes, name), name == "compaction_trigger" && !j.trigger:
		types := slices.DeleteFunc(slices.Sorted(maps.Keys(shapes)), func(s string) bool { return s == name })
		return unsupportedValue(at, name, types)
	case name == "reasoning" && j.knows.ReasoningNeedsID && !item.Has("id"):
		return missing(at + ".id")
	case name == "function_call_output" && !item.Has("call_id") && !item.Has("name"):
		return missing(at + ".call_id")
	}
	for _, field := range slices.Sorted(maps.Keys(shape.needs)) {
		if !item.Has(field) {
			return missing(at + "." + field)
		}
		if want := shape.needs[field]; !want.holds(item[field]) {
			return wrongType(at+"."+field, string(want))
		}
	}
	if name == "message" && !slices.Contains(roles, item.Str("role")) {
		return unsupportedValue(at+".role", item.Str("role"), roles)
	}
	return nil
}

func (j *judge) checkFields(item Item, at string) *Rejection {
	name := item.Type()
	for _, fields := range [][]string{clientFields, shapes[name].rejects, j.unknownFields, j.knows.UnknownFields} {
		for _, field := range fields {
			field = strings.TrimPrefix(field, name+".")
			if _, present := item[field]; present {
				return unknown(at + "." + field)
			}
		}
	}
	return nil
}

func checkSizes(item Item, at string) *Rejection {
	if item["call_id"] == "" {
		return empty(at + ".call_id")
	}
	for _, limit := range sizeLimits {
		if no := checkLength(item.Str(limit.field), at, limit.field, limit.most); no != nil {
			return no
		}
	}
	return nil
}

// checkLength counts characters, not bytes.
func checkLength(s, at, field string, most int) *Rejection {
	if len(s) <= most {
		return nil
	}
	if n := utf8.RuneCountInString(s); n > most {
		return tooLong(at+"."+field, "string", most, n)
	}
	return nil
}

func empty(param string) *Rejection {
	return invalid(param, "empty_string",
		"Invalid '%s': empty string. Expected a string with minimum length 1, but got an empty string instead.", param)
}

func (j *judge) checkName(item Item, at string) *Rejection {
	if item.Type() != "function_call" && item.Type() != "custom_tool_call" {
		return nil
	}
	name := item.Str("name")
	if name == "" {
		return empty(at + ".name")
	}
	if !toolName.MatchString(name) {
		return invalid(at+".name", "invalid_value",
			"Invalid '%s.name': string does not match pattern. Expected a string that matches the pattern '%s'.", at, toolName)
	}
	if _, namespace := findTool(j.request.Tools, name); namespace != "" && !item.Has("namespace") {
		return invalid("", "", "Missing namespace for %[1]s '%[2]s'. It does not exist in the default namespace. "+
			"Round-trip the model's %[1]s item with its namespace field included.", item.Type(), name)
	}
	return nil
}
