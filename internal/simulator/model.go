package simulator

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"
)

// A Model answers a request that the provider has accepted. It may be called
// concurrently, and may block until ctx, which ends when the client leaves.
type Model func(ctx context.Context, r Request) Reply

// A Reply is a model's answer, and the faults that it meets on its way.
type Reply struct {
	// Output gets the ids, call ids, blobs and statuses that it lacks.
	Output []Item
	// Incomplete ends the response as if max_output_tokens had been reached.
	Incomplete bool
	Header     http.Header

	// Error is sent, with its status, in place of a response.
	Error *Rejection
	// CutAfter ends a stream after this many events. CutInArguments ends it in
	// the middle of the first call's arguments. Both halve a JSON reply.
	CutAfter       int
	CutInArguments bool
	// Abort breaks the connection where the reply ends, in place of a clean EOF.
	Abort bool
	// Pace is the pause between events.
	Pace time.Duration
}

// Always returns a Model that gives every request the same output.
func Always(output ...Item) Model {
	return func(context.Context, Request) Reply { return Reply{Output: output} }
}

// Agent is the default Model. Offered tools, it reasons and calls the first (or
// the one that tool_choice names), and answers in text once it has the output.
// With no tool to call, it writes a short summary.
func Agent(_ context.Context, r Request) Reply {
	tool, namespace := findTool(r.Tools, r.Fields.Child("tool_choice").Str("name"))
	switch {
	case tool == nil || r.ToolChoice == "none":
		return Reply{Output: []Item{Say(summary(r.History))}}
	case shapes[r.last().Type()].answers != nil && (r.ToolChoice == "" || r.ToolChoice == "auto"):
		return Reply{Output: []Item{Reasoning("", ""), Say("Done. The tool said: " + clip(r.last().Text()))}}
	}
	call := CustomCall("", tool.Str("name"), `"`+sampleText+`"`) // quoted, it is also valid JavaScript
	if tool.Str("type") == "function" {
		call = Call("", tool.Str("name"), string(encode(sample(tool.Child("parameters")))))
	}
	if namespace != "" {
		call["namespace"] = namespace
	}
	return Reply{Output: []Item{Reasoning("", ""), call}}
}

// findTool returns the function or custom tool with a name, or any for "". The
// default namespace comes first.
func findTool(tools []Object, name string) (tool Object, namespace string) {
	matches := func(tool Object) bool {
		return (name == "" || tool.Str("name") == name) && (tool.Str("type") == "function" || tool.Str("type") == "custom")
	}
	if i := slices.IndexFunc(tools, matches); i >= 0 {
		return tools[i], ""
	}
	for _, group := range tools {
		inner := group.List("tools")
		if i := slices.IndexFunc(inner, matches); i >= 0 {
			if group.Str("name") == "functions" { // the default namespace's own name
				return inner[i], ""
			}
			return inner[i], group.Str("name")
		}
	}
	return nil, ""
}

// sampleText is harmless as an argument, and also when a client runs it.
const sampleText = "pwd"

// sample returns a small value that fits a JSON schema.
func sample(schema Object) any {
	if choices, _ := schema["enum"].([]any); len(choices) > 0 {
		return choices[0]
	}
	switch schema.Str("type") {
	case "string":
		return sampleText
	case "number", "integer":
		return 1
	case "boolean":
		return false
	case "array":
		return []any{sample(schema.Child("items"))}
	}
	value := Object{}
	walk("", schema["required"], func(_, name string) { value[name] = sample(schema.Child("properties").Child(name)) })
	return value
}

func summary(history []Item) string {
	goal := "not stated"
	calls := 0
	for _, item := range slices.Backward(history) {
		if item.Str("role") == "user" {
			goal = clip(item.Text())
		}
		if slices.Contains(blocking, item.Type()) {
			calls++
		}
	}
	return fmt.Sprintf("Summary of %d items.\nGoal: %s\nState: %d tool calls were made.\nNext: continue from the latest request.\n%s",
		len(history), goal, calls, SummaryFiller)
}

// SummaryFiller gives a scripted summary the length and the headings of each of turnmend's
// outlines. It is one line, so that it reads the same inside JSON.
const SummaryFiller = "## Goal: To finish the work. ## Standing instructions: The rules that were given at the start still hold. " +
	"## Done: The earlier requests were dealt with in the order in which they came. ## Decisions: None is open. " +
	"## State: Each action has been checked. ## Next steps: Go on from the latest request. " +
	"## New problems found: None. ## New open tasks: None. ## Progress: It goes on."

func clip(s string) string { return fmt.Sprintf("%.120s", s) }
