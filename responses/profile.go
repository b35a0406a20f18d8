package responses

import (
	"path"
	"slices"
	"strings"
)

// A Quirk is one way in which a provider differs from others. Most have the
// name of the sanitize rule that serves them.
type Quirk string

// The quirks that a profile can have, or a lesson can teach.
const (
	NeedsStoreFalse       Quirk = "store_false"
	NeedsStream           Quirk = "stream_true"
	NeedsInstructions     Quirk = "add_instructions"
	NeedsInputArray       Quirk = "input_array"
	NoSystemRole          Quirk = "system_role"
	NoReasoningContent    Quirk = "strip_reasoning_content"
	NeedsReasoningContent Quirk = "plain_reasoning"
	NeedsReasoningID      Quirk = "drop_idless_reasoning"
	ToolChoiceNeedsTools  Quirk = "tool_choice_without_tools"
	SummaryCallsTools     Quirk = "summary_tool_choice"
	OnlyComputerActions   Quirk = "computer_actions"
	NoAdditionalTools     Quirk = "move_additional_tools"
	NeedsAdjacentOutputs  Quirk = "adjacent_outputs"
	NeedsStringContent    Quirk = "assistant_string_content"
	NeedsMessageType      Quirk = "message_type"
	OnlyPlainItems        Quirk = "plain_items"
	NeedsJSONArguments    Quirk = "json_arguments"
	NeedsAlternatingRoles Quirk = "join_messages"
	ShortCallIDs          Quirk = "long_call_id"
	ShortToolText         Quirk = "oversized"
	NeedsCallIDs          Quirk = "missing_call_id"
	NeedsUniqueTools      Quirk = "repeated_tool"
	NoNullFields          Quirk = "null_field"
	NoAgentMessages       Quirk = "agent_message"
	NoReasoningItems      Quirk = "drop_all_reasoning"
	OneSystemMessage      Quirk = "merge_system_messages"
	OnlyTextOutputs       Quirk = "text_outputs"
	NoImages              Quirk = "no_images"
	NoFiles               Quirk = "no_files"
	OnlyFunctionTools     Quirk = "function_tools"
	NoHostedTools         Quirk = "hosted_tools"
	NoChatForms           Quirk = "chat_forms"
	NoUpdates             Quirk = "fold_updates"
	OnlyPlainParts        Quirk = "plain_parts"
	NoAudio               Quirk = "no_audio"
	NoVideo               Quirk = "no_video"
	NeedsWholeCharacters  Quirk = "whole_characters"
	NeedsCallReasoning    Quirk = "missing_reasoning"
	NoDeveloperRole       Quirk = "developer_role"
	IgnoresJSONObject     Quirk = "json_object"
	NeedsResponseFormat   Quirk = "response_format"
	IgnoresChosenTools    Quirk = "narrow_tools"
	IgnoresToolChoice     Quirk = "withhold_tools"
	IgnoresImageIDs       Quirk = "image_file_id"

	// NeedsArrayItems: an array in a tool's schema must say what its items are.
	NeedsArrayItems Quirk = "needs_array_items"
	// CompleteReplies: replies have all that strict clients need, and are left alone.
	CompleteReplies Quirk = "complete_replies"
	// FreeFormIDs: the provider issues ids that break the usual format.
	FreeFormIDs Quirk = "free_form_ids"
	// KeepsHistory: previous_response_id and references work, so by default we keep no response.
	KeepsHistory Quirk = "keeps_history"
	// KeepsNoHistory: neither works, so we always put what they name in the request.
	KeepsNoHistory Quirk = "keeps_no_history"
	// CollidingIDs: two responses or items may get the same id.
	CollidingIDs Quirk = "colliding_ids"
	// Stateless: the provider stores nothing, whatever `store` says.
	Stateless Quirk = "stateless"
	// IgnoresServerHistory: previous_response_id is accepted and has no effect.
	IgnoresServerHistory Quirk = "ignores_server_history"
	// IgnoresPrompt: a stored prompt is accepted and has no effect.
	IgnoresPrompt Quirk = "ignores_prompt"
	// TruncatesSilently: a history over the window is cut and answered, with no error.
	TruncatesSilently Quirk = "truncates_silently"
	// DisputesStoreFalse: our own requests send store:false only if the client does.
	DisputesStoreFalse Quirk = "disputes_store_false"
	// VerifiesTokens: a bearer JWT is checked, so one that is accepted stands for its subject.
	VerifiesTokens Quirk = "verifies_tokens"
)

// Quirks lists every quirk.
func Quirks() []Quirk {
	return append([]Quirk{
		NeedsStoreFalse, NeedsStream, NeedsInstructions, NeedsInputArray, NoSystemRole, NoReasoningContent,
		NeedsReasoningContent, NeedsReasoningID, ToolChoiceNeedsTools, SummaryCallsTools, OnlyComputerActions,
		NoAdditionalTools, NeedsAdjacentOutputs, NeedsStringContent, NeedsMessageType, OnlyPlainItems,
		NeedsJSONArguments, NeedsAlternatingRoles, ShortCallIDs, NeedsCallIDs, NeedsUniqueTools, NoNullFields, NoAgentMessages,
		NoReasoningItems, OneSystemMessage, OnlyTextOutputs, NoImages, NoFiles, OnlyFunctionTools, NoHostedTools,
		NeedsArrayItems, CompleteReplies, FreeFormIDs, Stateless, IgnoresServerHistory, TruncatesSilently, DisputesStoreFalse,
		NoChatForms, KeepsHistory, KeepsNoHistory, CollidingIDs, ShortToolText,
		NoUpdates, OnlyPlainParts, NoAudio, NoVideo, NeedsWholeCharacters, NeedsCallReasoning, VerifiesTokens,
		NoDeveloperRole, IgnoresJSONObject, NeedsResponseFormat, IgnoresChosenTools, IgnoresToolChoice, IgnoresImageIDs, IgnoresPrompt,
		SpeaksChat,
	}, ChatQuirks()...)
}

// Support says whether a provider has a compaction protocol of its own.
type Support uint8

// With SupportUnknown, the provider is tried first.
const (
	SupportUnknown Support = iota
	Supported
	Unsupported
)

// A Profile is what we know of one provider. It leaves out what reports
// disagree on: we then send what the client sent, and remedy any rejection.
type Profile struct {
	Name         string
	Hosts        []string // patterns in the syntax of path.Match
	Quirks       []Quirk
	DropParams   []string // top-level parameters that it rejects
	KeepParams   []string // parameters that no rule or lesson may edit
	RunsTools    []string // types of hosted tool that it runs, in spite of NoHostedTools
	TenantHeader string   // names the tenant; a built-in one counts only where an accepted token names the same

	Compact, Trigger, ContextManagement Support
}

// Has reports whether the profile has a quirk.
func (p Profile) Has(quirk Quirk) bool { return slices.Contains(p.Quirks, quirk) }

// CannotRun reports whether the provider is known not to run a type of hosted tool.
func (p Profile) CannotRun(toolType string) bool {
	return p.Has(NoHostedTools) && !slices.Contains(p.RunsTools, toolType)
}

// Profiles returns every profile. The first, generic, assumes nothing.
func Profiles() []Profile {
	return []Profile{
		{Name: "generic"},
		{
			Name: "openai", Hosts: []string{"api.openai.com", "*.api.openai.com"},
			Quirks:  []Quirk{ShortCallIDs, ShortToolText, NeedsArrayItems, CompleteReplies, KeepsHistory},
			Compact: Supported, Trigger: Supported, ContextManagement: Supported,
		},
		{
			Name: "azure", Hosts: []string{"*.openai.azure.com", "*.cognitiveservices.azure.com", "*.services.ai.azure.com"},
			Quirks:  []Quirk{SummaryCallsTools, OnlyComputerActions, ShortCallIDs, ShortToolText, NeedsArrayItems, CompleteReplies, DisputesStoreFalse, KeepsHistory, VerifiesTokens},
			Compact: Supported, Trigger: Supported,
		},
		{
			Name: "codex", Hosts: []string{"chatgpt.com"}, TenantHeader: "Chatgpt-Account-Id",
			Quirks:     []Quirk{NeedsStoreFalse, NeedsStream, NeedsInstructions, NeedsInputArray, NoSystemRole, NoReasoningContent, ShortCallIDs, ShortToolText, NeedsArrayItems, KeepsNoHistory, VerifiesTokens},
			DropParams: []string{"max_output_tokens", "temperature", "metadata", "prompt_cache_retention", "context_management"},
			Compact:    Unsupported, Trigger: Supported, ContextManagement: Unsupported,
		},
		{
			Name: "copilot", Hosts: []string{"api.githubcopilot.com", "api.*.githubcopilot.com"},
			Quirks:  []Quirk{ToolChoiceNeedsTools, ShortCallIDs, ShortToolText, FreeFormIDs},
			Compact: Unsupported, Trigger: Supported, ContextManagement: Unsupported,
		},
		{
			Name: "xai", Hosts: []string{"api.x.ai", "*.api.x.ai"},
			Quirks:  []Quirk{ToolChoiceNeedsTools, NoNullFields, NoAgentMessages, NoAdditionalTools, OnlyFunctionTools, NoUpdates, KeepsHistory},
			Compact: Supported, Trigger: Unsupported, ContextManagement: Unsupported,
		},
		{Name: "openrouter", Hosts: []string{"openrouter.ai"}, Quirks: []Quirk{Stateless, KeepsNoHistory}},
		{
			Name: "bedrock", Hosts: []string{"bedrock-mantle.*.api.aws", "bedrock-runtime.*.amazonaws.com"},
			Quirks:  []Quirk{NoAdditionalTools, KeepsHistory},
			Compact: Supported, Trigger: Unsupported, ContextManagement: Unsupported,
		},
		{
			Name: "deepseek", Hosts: []string{"api.deepseek.com"},
			Quirks: []Quirk{
				Stateless, IgnoresServerHistory, KeepsNoHistory, NeedsAdjacentOutputs, NeedsReasoningContent, NeedsCallIDs,
				NeedsUniqueTools, NoAgentMessages, OnlyFunctionTools, NoUpdates,
			},
			Compact: Unsupported, Trigger: Unsupported, ContextManagement: Unsupported,
		},
		{
			Name: "groq", Hosts: []string{"api.groq.com"},
			Quirks:     []Quirk{DisputesStoreFalse},
			DropParams: []string{"store", "include", "truncation", "prompt_cache_key"},
		},
		{Name: "gemini", Hosts: []string{"generativelanguage.googleapis.com"}, Quirks: []Quirk{SpeaksChat, NoChatHints}},
		{
			Name: "mistral", Hosts: []string{"api.mistral.ai", "codestral.mistral.ai"},
			Quirks: []Quirk{SpeaksChat, NoChatHints, NoStreamOptions, CallIDsOf9, NoUserAfterTool},
		},
		{
			Name: "anthropic", Hosts: []string{"api.anthropic.com"},
			Quirks:     []Quirk{SpeaksChat, IgnoresFormat, IgnoresStrict, IgnoresAttachments},
			DropParams: []string{"reasoning.effort"},
		},
		{Name: "cerebras", Hosts: []string{"api.cerebras.ai"}, Quirks: []Quirk{SpeaksChat, NoChatHints}},
		{Name: "vllm", Quirks: []Quirk{NeedsStringContent, ToolChoiceNeedsTools, OnlyFunctionTools, NoUpdates, NeedsWholeCharacters, KeepsNoHistory}},
		{Name: "sglang", Quirks: []Quirk{ToolChoiceNeedsTools, OnlyFunctionTools, NoUpdates}},
		{Name: "lmstudio", Quirks: []Quirk{OnlyFunctionTools, NoHostedTools, NoUpdates, TruncatesSilently}, RunsTools: []string{"mcp"}},
		{
			Name: "llamacpp",
			Quirks: []Quirk{
				OnlyPlainItems, NoAdditionalTools, NeedsReasoningContent, NeedsMessageType, NeedsJSONArguments, NoAgentMessages,
				OnlyTextOutputs, NoFiles, OnlyFunctionTools, NoHostedTools, NoUpdates, NeedsWholeCharacters, KeepsNoHistory,
				NeedsResponseFormat, IgnoresChosenTools, IgnoresPrompt,
			},
			Compact: Unsupported, Trigger: Unsupported, ContextManagement: Unsupported,
		},
		{
			Name: "ollama", Hosts: []string{"ollama.com"},
			Quirks: []Quirk{
				OnlyPlainItems, NoAdditionalTools, NeedsJSONArguments, NoAgentMessages, OnlyFunctionTools, NoHostedTools,
				NoUpdates, OnlyPlainParts, IgnoresServerHistory, TruncatesSilently, KeepsNoHistory, CollidingIDs,
				NoDeveloperRole, IgnoresJSONObject, IgnoresChosenTools, IgnoresToolChoice, IgnoresImageIDs, IgnoresPrompt,
			},
			Compact: Unsupported, Trigger: Unsupported, ContextManagement: Unsupported,
		},
	}
}

// ProfileNamed returns the profile with a name.
func ProfileNamed(name string) (Profile, bool) {
	for _, p := range Profiles() {
		if p.Name == name {
			return p, true
		}
	}
	return Profile{}, false
}

// ProfileForHost returns the profile that a host name suggests, or generic.
func ProfileForHost(host string) Profile {
	host = strings.ToLower(strings.TrimSuffix(host, "."))
	profiles := Profiles()
	for _, p := range profiles {
		for _, pattern := range p.Hosts {
			if ok, _ := path.Match(pattern, host); ok {
				return p
			}
		}
	}
	return profiles[0]
}
