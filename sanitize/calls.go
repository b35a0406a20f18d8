package sanitize

import (
	"cmp"
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/turnmend/turnmend/responses"
)

// The most characters that providers take.
const (
	maxOutput    = 10 << 20
	maxArguments = 1 << 20
)

func namedCall(it *responses.Item) bool {
	return it.Type == responses.FunctionCall || it.Type == responses.CustomToolCall
}

// fixToolNames replaces the characters that providers reject in a call's name.
// It leaves a name that a tool has: a provider that accepts it there accepts
// it in the history too.
func fixToolNames(p *pass) {
	var offered map[string]bool
	p.edit(func(it *responses.Item) *responses.Item {
		if !namedCall(it) || isName(it.Get("name").Str()) {
			return p.cleared(it)
		}
		if offered == nil {
			offered = map[string]bool{}
			for tool := range p.current().DefinedTools() {
				offered[tool.Name] = tool.Name != ""
			}
		}
		name := it.Get("name").Str()
		if offered[name] {
			return it
		}
		name = strings.Map(func(r rune) rune {
			if r < utf8.RuneSelf && nameBytes[r] {
				return r
			}
			return '_'
		}, strings.TrimPrefix(name, "functions."))
		return it.With("name", responses.Quote(cmp.Or(name, unknownTool)))
	})
}

// restoreNamespaces goes by the tools that were defined before each call, on offer or
// not by now. The call cannot mean a later one, and so is mended alike on every turn.
func restoreNamespaces(p *pass) {
	if !definesNamespace(p.current()) {
		return
	}
	namespaces := map[string]string{} // "" for a tool at the top level or in several places
	define := func(tools iter.Seq[responses.Tool]) {
		for tool := range tools {
			if namespace, known := namespaces[tool.Name]; known && namespace != tool.Namespace {
				tool.Namespace = ""
			}
			namespaces[tool.Name] = tool.Namespace
		}
	}
	define(p.request.Without("input").DefinedTools())
	p.edit(func(it *responses.Item) *responses.Item {
		if it.Kind.DefinesTools {
			define(it.DefinedTools())
		}
		if !namedCall(it) || it.Get("namespace").Exists() {
			return it
		}
		if namespace := namespaces[it.Get("name").Str()]; namespace != "" && namespace != responses.DefaultNamespace {
			return it.With("namespace", responses.Quote(namespace))
		}
		return it
	})
}

func definesNamespace(request *responses.Request) bool {
	for tool := range request.DefinedTools() {
		if tool.Namespace != "" {
			return true
		}
	}
	return false
}

func fixPayloadType(it *responses.Item) *responses.Item {
	field := it.Kind.Payload
	switch it.Type {
	case responses.FunctionCall:
		if given := it.Get(field); given.IsEmpty() && !given.IsString() {
			return it.With(field, `"{}"`)
		} else if !given.IsString() {
			return it.With(field, responses.Quote(given.Raw()))
		}
	case responses.FunctionCallOutput, "custom_tool_call_output":
		if given := it.Get(field); !given.IsString() && !isPartList(given) {
			return it.With(field, responses.Quote(given.Raw()))
		}
	case responses.ToolSearchCall:
		if given := it.Get(field); given.IsString() {
			return it.With(field, asObject(given.Str(), "query"))
		}
	}
	return it
}

func isPartList(v responses.Value) bool {
	for part := range v.All() {
		if !part.Get("type").IsString() {
			return false
		}
	}
	return v.IsArray()
}

// asObject returns text if it is a JSON object, and else an object that holds it.
func asObject(text, key string) string {
	if parsed := responses.Read(cmp.Or(text, "{}")); parsed.IsObject() {
		return parsed.Raw()
	}
	return responses.NewObject().Str(key, text).String()
}

func wrapBrokenArguments(it *responses.Item) *responses.Item {
	if it.Type != responses.FunctionCall {
		return it
	}
	arguments := it.Get("arguments").Str()
	if _, err := responses.ParseValue(arguments); err == nil {
		return it
	}
	return it.With("arguments", responses.Quote(asObject(arguments, "unparsed_arguments")))
}

func cutOversized(it *responses.Item) *responses.Item {
	if len(it.Raw()) <= maxArguments {
		return it
	}
	field := it.Kind.Payload
	switch payload := it.Get(field); {
	case it.Type == responses.FunctionCall && longerThan(payload, maxArguments):
		// Keep an eighth of the limit: escaping can turn one byte into six.
		arguments := responses.NewObject().Str("cut_arguments", responses.CutMiddle(payload.Str(), maxArguments/8))
		return it.With(field, responses.Quote(arguments.String()))
	case field != "" && longerThan(payload, maxOutput):
		return it.With(field, responses.Quote(responses.CutMiddle(payload.Str(), maxOutput)))
	case it.Kind.Call == "":
		return it
	}
	return it.EditParts(field, func(part responses.Value) string {
		edited := responses.Edit(part)
		for _, key := range [...]string{"text", "stdout", "stderr"} {
			if text := part.Get(key); longerThan(text, maxOutput) {
				edited.Str(key, responses.CutMiddle(text.Str(), maxOutput))
			}
		}
		return edited.String()
	})
}

func longerThan(text responses.Value, characters int) bool {
	return len(text.Raw()) > characters && utf8.RuneCountInString(text.Str()) > characters
}

func computerActions(it *responses.Item) *responses.Item {
	if it.Type != responses.ComputerCall {
		return it
	}
	if action := it.Get("action"); action.IsObject() && it.Get("actions").IsEmpty() {
		it = it.With("actions", responses.Array(action.Raw()))
	}
	return it.Without("action")
}

func dropFailedImageCalls(p *pass) {
	if p.stored() {
		return
	}
	p.edit(func(it *responses.Item) *responses.Item {
		if it.Type == responses.ImageCall && it.Get("result").IsEmpty() {
			return nil
		}
		return it
	})
}
