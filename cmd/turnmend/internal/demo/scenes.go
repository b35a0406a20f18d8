package demo

import (
	"slices"

	sim "github.com/turnmend/turnmend/internal/simulator"
)

// A scene is one broken history, and what must come of it without the proxy
// and with it, in the words of [describe].
type scene struct {
	title         string
	upstream      upstream
	body          []byte
	without, with string
}

// An act is some scenes that one agent plays in order.
type act struct {
	title  string
	scenes []scene
}

// Ids and blobs that the providers have an opinion on.
const (
	lostReasoning  = "rs_lost"
	callOfLost     = "fc_after_lost"
	messageOfLost  = "msg_after_lost"
	expiredMessage = "msg_expired"
	foreignBlob    = "gAAAAAB-made-for-another-account"
)

// providerKnowledge is what happened before the demo began, and no request shows.
func providerKnowledge() sim.Knowledge {
	return sim.Knowledge{
		NeedsReasoning: map[string]string{callOfLost: lostReasoning, messageOfLost: lostReasoning},
		UnknownIDs:     []string{expiredMessage},
		BadBlobs:       []string{foreignBlob},
	}
}

func withTools(items ...sim.Item) []byte {
	return sim.Body(sim.Object{"tools": []sim.Object{sim.Tool("shell", "command")}}, items...)
}

func summaryRequest(items ...sim.Item) []byte {
	return sim.Body(sim.Object{"metadata": sim.Object{"purpose": "summary"}}, append(items, sim.User("Summarise our work."))...)
}

func acts() []act {
	var (
		task     = sim.User("Why does the build fail?")
		call     = sim.Call("call_1", "shell", `{"command":"make"}`)
		output   = sim.Output("call_1", "main.c:3: missing semicolon")
		said     = sim.Say("A semicolon is missing.")
		goOn     = sim.User("Go on.")
		search   = sim.Item{"type": "file_search_call", "id": "fs_1", "status": "completed", "queries": []any{"build"}}
		poisoned = []sim.Item{task, sim.Reasoning("rs_foreign", foreignBlob), call.With("id", "fc_foreign"), output}
	)
	return []act{
		{"Mended before it is sent", []scene{
			{
				"Azure summary request", azure,
				summaryRequest(task, search, call.With("id", callOfLost), output, said.With("id", messageOfLost)),
				"400 missing_required_reasoning_item", "200 summary_tool_choice, detach_id",
			},
			{
				"The same, with no ids", azure, summaryRequest(task, search, call, output, said),
				"200 but a tool call, not a summary", "200 summary_tool_choice",
			},
			{
				"Interrupted tool call", openAI, withTools(task, call, goOn),
				"400 missing_tool_output", "200 missing_output",
			},
			{
				"History trimmed mid-step", openAI, withTools(output, said, goOn),
				"400 orphan_tool_output", "200 orphan_output",
			},
			{
				"Stream cut in reasoning", openAI, withTools(task, sim.Reasoning("rs_alone", "gAAAAAB-sound"), goOn),
				"400 reasoning_without_following_item", "200 detach_id",
			},
		}},
		{"Healed from the provider's answer, then remembered", []scene{
			{
				"Foreign reasoning blob", openAI, withTools(poisoned...),
				"400 invalid_encrypted_content", "200 healed with 2 sends",
			},
			{
				"Its next turn", openAI, withTools(slices.Concat(poisoned, []sim.Item{said, goOn})...),
				"400 invalid_encrypted_content", "200 remembered: 1 send",
			},
		}},
		{"Refused, since a 200 would be an answer built on missing context", []scene{
			{
				"Expired item_reference", openAI, withTools(task, sim.Reference(expiredMessage), goOn),
				"404 item_not_found", "404 item_not_found, not forced",
			},
		}},
	}
}
