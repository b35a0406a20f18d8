package simulator

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A dialect is how one provider differs from the common rules.
type dialect struct {
	name string

	// Native compaction: /responses/compact, compaction_trigger, context_management.
	compact, trigger, managed bool

	stateless      bool // stores neither items nor responses
	plainReasoning bool // reasoning is text, tied to no id
	opaqueIDs      bool // ids are long, and have no syntax
	blobPerModel   bool
	countsCalls    bool // call ids restart at call_0 in each reply
	uniqueCallIDs  bool
	adjacentPairs  bool // nothing may stand between calls and their outputs
	echoesCalls    bool // calls a tool from the history when none is offered
	emptyFinal     bool // the last event does not repeat the output
	truncates      bool // an overflow loses the oldest items, silently

	requestID      string // header; "" is X-Request-Id
	notFoundStatus int    // for an item; 0 is 404
	unknownFields  []string
	unsupported    []string // top-level parameters

	// Wordings, where they are not OpenAI's.
	needsTools string // tool_choice without tools; "" allows it
	overflow   string // given the tokens, then the window
	badBlob    string

	envelope     func(*Rejection) Object
	checkRequest func(*Request) *Rejection
	checkItem    func(item Item, at string) *Rejection
}

var dialects = []dialect{
	{name: "openai", compact: true, trigger: true, managed: true},
	{name: "generic"},
	{name: "unique-call-ids", uniqueCallIDs: true},
	{
		name: "azure", compact: true, trigger: true, echoesCalls: true, requestID: "Apim-Request-Id", notFoundStatus: 400,
		unknownFields: []string{"internal_chat_message_metadata_passthrough"},
		checkRequest:  azureRequest, checkItem: azureItem,
	},
	{
		name: "codex", trigger: true, emptyFinal: true, checkRequest: codexRequest, checkItem: codexItem,
		unsupported: []string{"previous_response_id", "max_output_tokens", "temperature", "metadata", "prompt_cache_retention", "context_management"},
	},
	{
		name: "copilot", trigger: true, opaqueIDs: true, envelope: copilotEnvelope,
		needsTools: "tools are required when tool choice is specified",
		overflow:   "prompt token count of %d exceeds the limit of %d",
	},
	{
		name: "xai", compact: true, envelope: xaiEnvelope, checkItem: xaiItem, badBlob: xaiBadBlob,
		needsTools: "Invalid request content: A tool_choice was set on the request but no tools were specified.",
		overflow:   "This model's maximum prompt length is %[2]d but the request contains %[1]d tokens.",
	},
	{name: "openrouter", stateless: true, envelope: openRouterEnvelope, unsupported: []string{"previous_response_id"}},
	{
		name: "bedrock", compact: true, blobPerModel: true, countsCalls: true, checkItem: bedrockItem,
		badBlob: "invalid encrypted reasoning", overflow: "prompt tokens (%d) exceed model maximum (%d)",
	},
	{
		name: "deepseek", stateless: true, plainReasoning: true, adjacentPairs: true, checkItem: deepSeekItem,
		unsupported: []string{"previous_response_id"},
	},
	{
		name: "groq", stateless: true, plainReasoning: true,
		unsupported: []string{"previous_response_id", "store", "include", "truncation", "prompt_cache_key"},
		overflow:    "Please reduce the length of the messages or completion",
	},
	{
		name: "vllm", plainReasoning: true, envelope: numberedEnvelope, checkItem: vllmItem,
		needsTools: "When using `tool_choice`, `tools` must be set.",
		overflow:   "The engine prompt length %d exceeds the max_model_len %d. Please reduce prompt.",
	},
	{
		name: "llamacpp", stateless: true, plainReasoning: true, envelope: numberedEnvelope,
		checkRequest: llamaRequest, checkItem: llamaItem,
		overflow: "request (%d tokens) exceeds the available context size (%d tokens), try increasing it",
	},
	{name: "ollama", stateless: true, plainReasoning: true, truncates: true, checkItem: ollamaItem},
}

// Dialects returns the names that Options.Dialect takes.
func Dialects() []string {
	names := make([]string, len(dialects))
	for i, d := range dialects {
		names[i] = d.name
	}
	return names
}

func mustDialect(name string) dialect {
	i := slices.Index(Dialects(), cmp.Or(name, "openai"))
	if i < 0 {
		panic(fmt.Sprintf("simulator: unknown dialect %q", name))
	}
	return dialects[i]
}

// stores reports whether the provider keeps, and can look up, items for r.
func (d dialect) stores(r *Request) bool { return !d.stateless && r.Fields["store"] != false }

// owner names who can read a reasoning blob made for r.
func (d dialect) owner(r *Request) string {
	if d.blobPerModel {
		return d.name + "/" + r.Model
	}
	return d.name
}

// body returns a rejection as it goes on the wire.
func (d dialect) body(r *Rejection) []byte {
	switch {
	case r.Body != nil:
		return r.Body
	case d.envelope != nil:
		return d.envelope(r).JSON()
	}
	return openAIEnvelope(r).JSON()
}

func (d dialect) overflowed(tokens, window int) *Rejection {
	switch {
	case d.overflow == "":
		return invalid("input", "context_length_exceeded",
			"Your input exceeds the context window of this model. Please adjust your input and try again.")
	case strings.Contains(d.overflow, "%"):
		return invalid("", "", d.overflow, tokens, window)
	}
	return invalid("", "", "%s", d.overflow)
}

func (d dialect) unsupportedParam(name string) *Rejection {
	switch d.name {
	case "codex":
		return detail("Unsupported parameter: " + name)
	case "groq":
		return invalid("", "", "property '%s' is unsupported", name)
	}
	return invalid(name, "unsupported_parameter", "Unsupported parameter: '%s' is not supported with this model.", name)
}
