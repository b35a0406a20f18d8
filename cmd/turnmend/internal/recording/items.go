package recording

import (
	"slices"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

// asSent returns a recorded item as it goes at an index of a request, or nil if Codex keeps it to itself.
func asSent(recorded responses.Value, index int) *responses.Item {
	if kind := recorded.Get("type").Str(); kind == "ghost_snapshot" || kind == "other" {
		return nil
	}
	text := responses.Delete(recorded.Raw(), "internal_chat_message_metadata_passthrough")
	it := responses.NewItem(strings.Clone(text)) // the rest of the line can go
	it.Origin = index
	responses.Share([]*responses.Item{it})
	return it
}

// isBareItem reports whether a line is an item with nothing around it, as in Codex's first format.
func isBareItem(line responses.Value) bool {
	if line.Get("payload").Exists() || !line.Get("type").IsString() {
		return false
	}
	return responses.NewItem(line.Raw()).Kind.Name != ""
}

// isContext reports whether Codex wrote a user's message itself.
func isContext(it *responses.Item) bool {
	openings := []string{
		"<environment_context>", "<user_instructions>", "# AGENTS.md instructions", "<skill>",
		"<turn_aborted>", "<user_shell_command>", "<subagent_notification>",
	}
	text := strings.TrimSpace(responses.Text(it.Get("content")))
	return slices.ContainsFunc(openings, func(opening string) bool { return strings.HasPrefix(text, opening) })
}

// withoutLastPrompts drops the user's last n prompts, and all that followed them.
func withoutLastPrompts(history []*responses.Item, n int) []*responses.Item {
	end := len(history)
	for at := end - 1; at >= 0 && n > 0; at-- {
		if history[at].IsUser() && !isContext(history[at]) {
			end = at
			n--
		}
	}
	return history[:end]
}
