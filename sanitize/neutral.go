package sanitize

import (
	"cmp"
	"mime"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/turnmend/turnmend/responses"
)

// constants are the values that say nothing, by the holder's type and the key.
var constants = map[[2]string]string{
	{"output_text", "annotations"}: "[]",
	{"output_text", "logprobs"}:    "[]",
	{"input_image", "detail"}:      `"auto"`,

	{responses.Reasoning, "summary"}:                  "[]",
	{responses.Reasoning, "content"}:                  "[]",
	{responses.FunctionCall, "arguments"}:             `"{}"`,
	{responses.CustomToolCall, "input"}:               `""`,
	{responses.ComputerCall, "pending_safety_checks"}: "[]",
	{"web_search_call", "action"}:                     `{"type":"search","query":""}`,
	{"file_search_call", "queries"}:                   "[]",
	{"code_interpreter_call", "outputs"}:              "[]",

	{"function", "parameters"}:        `{"type":"object","properties":{}}`,
	{"function", "strict"}:            "false",
	{"code_interpreter", "container"}: `{"type":"auto"}`,
	{"json_schema", "name"}:           `"response"`,
}

// noText stands for a text that may not be empty, or absent.
const noText = `"[turnmend: this was empty]"`

// filled returns the field as it is if it has a value, or if none is neutral.
func filled(s site) string {
	if !s.value.IsEmpty() {
		return s.value.Raw()
	}
	return cmp.Or(neutral(s), s.value.Raw())
}

// neutral returns a value that says nothing, or that follows from the field's neighbours, or "".
func neutral(s site) string {
	holderType := s.holder.Get("type").Str()
	if value, ok := constants[[2]string{holderType, s.key}]; ok {
		return value
	}
	switch s.key {
	case "type":
		return impliedType(s)
	case "format":
		return plainFormat(s)
	case "description":
		return nameOf(s.holder)
	case "queries":
		return queriesOf(s.holder)
	case "query":
		return firstQuery(s.holder)
	case "filename":
		return fileName(s.holder)
	case "text":
		return textOfPart(s)
	}
	if s.within == string(InItem) {
		return neutralInItem(s)
	}
	return ""
}

func neutralInItem(s site) string {
	it := responses.NewItem(s.holder.Raw())
	isMessage := it.Type == responses.Message
	hasStatus := it.Kind.Name != "" && it.Type != responses.ItemReference
	isTextOutput := it.Kind.Call != "" && it.Kind.Call != responses.ComputerCall
	// Only the provider can give an id to reasoning or to a hosted call, since it looks them up.
	takesAnyID := isMessage || it.Detachable() && it.CallID != ""
	switch {
	case s.key == "status" && hasStatus:
		return `"completed"`
	case s.key == "output" && isTextOutput, s.key == "content" && isMessage:
		return noText
	case s.key == "id" && takesAnyID:
		hash := xxh3.HashStringSeed(it.Type+it.CallID, uint64(s.ordinal))
		return responses.Quote(cmp.Or(it.Kind.IDPrefix, "item") + "_" + strconv.FormatUint(hash, 16))
	}
	return ""
}

func impliedType(s site) string {
	switch {
	case s.within == string(InItem) && s.holder.Get("role").IsString():
		return `"message"`
	case s.within == string(InItem) && s.holder.Get("id").IsString():
		return `"item_reference"`
	case s.within == string(InTool) && s.holder.Get("parameters").IsObject():
		return `"function"`
	case s.within == "user_location":
		return `"approximate"`
	case s.within == "action" && (s.holder.Get("query").Exists() || s.holder.Get("queries").Exists()):
		return `"search"`
	}
	return ""
}

func plainFormat(s site) string {
	if s.within != "text" {
		return ""
	}
	return `{"type":"text"}`
}

func nameOf(holder responses.Value) string {
	if name := holder.Get("name"); name.IsString() && holder.Get("call_id").IsEmpty() {
		return name.Raw()
	}
	return ""
}

func queriesOf(action responses.Value) string {
	if action.Get("type").Str() != "search" {
		return ""
	}
	return responses.Array(action.Get("query").Raw())
}

func firstQuery(action responses.Value) string {
	if action.Get("type").Str() != "search" {
		return ""
	}
	for query := range action.Get("queries").All() {
		return query.Raw()
	}
	return `""`
}

func fileName(part responses.Value) string {
	data := part.Get("file_data").Str()
	if data == "" {
		return ""
	}
	mediaType, _, _ := strings.Cut(strings.TrimPrefix(data[:min(len(data), 200)], "data:"), ";")
	extensions, _ := mime.ExtensionsByType(mediaType) // a file of an unknown type gets none
	if len(extensions) == 0 {
		return `"file"`
	}
	return responses.Quote("file" + extensions[len(extensions)-1])
}

func textOfPart(s site) string {
	if strings.HasSuffix(s.holder.Get("type").Str(), "_text") {
		return noText
	}
	return ""
}
