package audit

import (
	"slices"
	"strings"

	"github.com/turnmend/turnmend/internal/toolmap"
	"github.com/turnmend/turnmend/responses"
)

// This file is what a server reads, by its profile.

// Unservable returns the losses of [Check] that no form of a request can avoid.
// They can be known before any work is spent on it.
func Unservable(asked *responses.Request, terms Terms) []Loss {
	var losses []Loss
	if missing := missingTools(asked, terms); len(missing) > 0 {
		losses = append(losses, Loss{Kind: RequiredTool, Name: strings.Join(missing, ", ")})
	}
	if ignoresHistory(terms.Profile, asked) {
		losses = append(losses, Loss{Kind: History})
	}
	if terms.Profile.Has(responses.IgnoresPrompt) && !asked.Get("prompt").IsEmpty() {
		losses = append(losses, Loss{Kind: Setting, Name: "prompt"})
	}
	if terms.Profile.Has(responses.NoAgentMessages) {
		if at := slices.IndexFunc(asked.Items(), (*responses.Item).IsEncryptedAgentMessage); at >= 0 {
			losses = append(losses, *lossOf(EncryptedMessage, asked.Items()[at]))
		}
	}
	return losses
}

func missingTools(asked *responses.Request, terms Terms) []string {
	if len(terms.RequireTools) == 0 {
		return nil
	}
	missing := slices.Clone(terms.RequireTools)
	for tool := range asked.Tools() {
		if !cannotRun(terms.Profile, tool) {
			missing = slices.DeleteFunc(missing, func(name string) bool { return isNamed(tool, name) })
		}
	}
	return missing
}

func isNamed(tool responses.Tool, name string) bool {
	return name == tool.Name || tool.Namespace != "" && name == tool.Namespace+"."+tool.Name
}

func ignoresHistory(server responses.Profile, request *responses.Request) bool {
	if server.Has(responses.IgnoresServerHistory) {
		return request.HistoryOnServer()
	}
	return server.Has(responses.KeepsNoHistory) && !request.Get("conversation").IsEmpty()
}

// readsEveryForm reports whether nothing is known that the server would skip in a request.
func readsEveryForm(server responses.Profile) bool {
	return !server.Has(responses.OnlyFunctionTools) && !server.Has(responses.NoAdditionalTools)
}

func cannotRun(server responses.Profile, tool responses.Tool) bool {
	return server.CannotRun(tool.Definition.Get("type").Str()) && toolmap.IsHosted(tool.Definition)
}

// readsTool reports whether the server shows its model a tool in the form and the place that it has.
func readsTool(server responses.Profile, tool responses.Tool) bool {
	if tool.FromUpdate() {
		return true
	}
	isAdditional := tool.From != nil && tool.From.Type == responses.AdditionalTools
	if isAdditional && server.Has(responses.NoAdditionalTools) {
		return false
	}
	if !server.Has(responses.OnlyFunctionTools) {
		return true
	}
	atTopLevel := tool.From == nil && !tool.Parent.Exists()
	return atTopLevel && (isFunction(tool) || toolmap.IsHosted(tool.Definition))
}
