package responses

import "slices"

// The quirks of a provider that is reached through Chat Completions. No rule serves them: they shape the translation.
const (
	// SpeaksChat: turns go to /chat/completions.
	SpeaksChat Quirk = "chat_completions"
	// NeedsCompletionTokens: the output's cap is named max_completion_tokens.
	NeedsCompletionTokens Quirk = "chat_completion_tokens"
	// NoStreamOptions: stream_options is rejected.
	NoStreamOptions Quirk = "chat_no_stream_options"
	// NoChatHints: prompt_cache_key, verbosity, user and the like are rejected.
	NoChatHints Quirk = "chat_no_hints"
	// NoUserAfterTool: an assistant's message must stand between a tool's and a user's.
	NoUserAfterTool Quirk = "chat_no_user_after_tool"
	// CallIDsOf40: a call's id has at most 40 characters.
	CallIDsOf40 Quirk = "chat_call_ids_40"
	// CallIDsOf9: a call's id is nine letters and digits.
	CallIDsOf9 Quirk = "chat_call_ids_9"
	// NeedsChatReasoning: an assistant's message must have reasoning_content.
	NeedsChatReasoning Quirk = "chat_missing_reasoning"
	// NeedsCallSignature: the first call of each step must have a thought signature.
	NeedsCallSignature Quirk = "chat_missing_signature"
	// IgnoresFormat: response_format is accepted and has no effect.
	IgnoresFormat Quirk = "chat_ignores_format"
	// IgnoresStrict: a tool's `strict` is accepted and has no effect.
	IgnoresStrict Quirk = "chat_ignores_strict"
	// IgnoresAttachments: a file or a sound recording is accepted and not read.
	IgnoresAttachments Quirk = "chat_ignores_attachments"
)

// ChatQuirks lists the quirks that shape a translation.
func ChatQuirks() []Quirk {
	return []Quirk{
		NeedsCompletionTokens, NoStreamOptions, NoChatHints, NoUserAfterTool, CallIDsOf40, CallIDsOf9,
		NeedsChatReasoning, NeedsCallSignature, IgnoresFormat, IgnoresStrict, IgnoresAttachments,
	}
}

// ofEveryChatServer bring a request down to what Chat Completions can say.
var ofEveryChatServer = []Quirk{
	SpeaksChat, OnlyFunctionTools, NoHostedTools, NoAdditionalTools, OnlyPlainItems, OnlyPlainParts, OnlyTextOutputs, NoUpdates,
	NoAgentMessages, NoChatForms, NeedsCallIDs, Stateless, KeepsNoHistory, IgnoresServerHistory, IgnoresPrompt,
}

// ofResponsesOnly describe a server's /responses. Before a translation, their rules would split a step or lose its reasoning.
var ofResponsesOnly = []Quirk{
	NeedsAdjacentOutputs, NeedsReasoningContent, NeedsCallReasoning, NoReasoningContent, NeedsReasoningID, NeedsStringContent,
	NeedsMessageType, NoSystemRole, NeedsStoreFalse, NeedsInstructions, CompleteReplies, KeepsHistory,
}

// SuitsChat reports whether a server's Chat Completions can have the quirk.
func (q Quirk) SuitsChat() bool { return !slices.Contains(ofResponsesOnly, q) }

// ForChat returns the profile of the same provider's Chat Completions.
func (p Profile) ForChat() Profile {
	quirks := slices.Clone(ofEveryChatServer)
	for _, quirk := range p.Quirks {
		if quirk.SuitsChat() && !slices.Contains(quirks, quirk) {
			quirks = append(quirks, quirk)
		}
	}
	p.Quirks = quirks
	p.RunsTools = nil
	p.Compact = Unsupported
	p.Trigger = Unsupported
	p.ContextManagement = Unsupported
	return p
}
