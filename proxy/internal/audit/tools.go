package audit

import (
	"slices"

	"github.com/turnmend/turnmend/internal/toolmap"
	"github.com/turnmend/turnmend/responses"
)

// A toolKey tells one tool from another.
type toolKey struct{ toolType, namespace, name string }

func functionKey(name string) toolKey { return toolKey{toolType: "function", name: name} }

func isFunction(tool responses.Tool) bool { return tool.Type == "function" || tool.Type == "" }

func keyOf(tool responses.Tool) toolKey {
	key := toolKey{toolType: tool.Type, name: tool.Name}
	if isFunction(tool) {
		key = functionKey(tool.Name)
	}
	hasOwnName := isFunction(tool) || tool.Type == "custom"
	if hasOwnName && tool.Namespace != responses.DefaultNamespace {
		key.namespace = tool.Namespace
	}
	return key
}

// isCallable leaves out a namespace, whose members count, and what any other tool lists.
func isCallable(tool responses.Tool) bool {
	inOtherTool := tool.Parent.Exists() && tool.Parent.Get("type").Str() != responses.NamespaceTool
	return tool.Definition.IsObject() && tool.Type != responses.NamespaceTool && !inOtherTool
}

// lostTool gives each of the client's tools one of the send's: itself, or else a function that can stand for it.
func (c *comparison) lostTool() *Loss {
	if c.barsCalls() {
		return nil
	}
	sameTools := c.asked.Get("tools").Raw() == c.sent.Get("tools").Raw() && slices.Equal(c.asked.state.Items(), c.sent.state.Items())
	if sameTools && readsEveryForm(c.Profile) {
		return nil
	}
	unclaimed := map[toolKey]bool{}
	for tool := range c.sent.state.Tools() {
		if isCallable(tool) && readsTool(c.Profile, tool) {
			unclaimed[keyOf(tool)] = true
		}
	}
	var chosen map[toolKey]bool // nil if all must arrive
	if c.narrowed() {
		chosen = c.chosenTools()
	}
	var others []responses.Tool
	seen := map[toolKey]bool{}
	for tool := range c.asked.state.Tools() {
		key := keyOf(tool)
		barred := chosen != nil && !chosen[key]
		if !isCallable(tool) || seen[key] || barred {
			continue
		}
		seen[key] = true
		if !claim(unclaimed, key) {
			others = append(others, tool)
		}
	}
	others = slices.DeleteFunc(others, func(tool responses.Tool) bool { return claim(unclaimed, flatKey(tool)) })
	renamed := countFunctions(unclaimed) // a name that is odd, long or taken cannot be foretold
	for _, tool := range others {
		switch {
		case c.mayLeaveOut(tool):
		case renamed > 0 && !toolmap.IsHosted(tool.Definition):
			renamed--
		default:
			return &Loss{Kind: Tool, Name: tool.Name}
		}
	}
	return nil
}

func claim(unclaimed map[toolKey]bool, key toolKey) bool {
	found := unclaimed[key]
	delete(unclaimed, key)
	return found
}

// flatKey returns the usual name of the function that stands for a tool.
func flatKey(tool responses.Tool) toolKey {
	if namespace := keyOf(tool).namespace; namespace != "" {
		return functionKey(namespace + "__" + tool.Name)
	}
	return functionKey(tool.Name)
}

func countFunctions(keys map[toolKey]bool) (count int) {
	for key := range keys {
		if key.toolType == "function" {
			count++
		}
	}
	return count
}

func (c *comparison) mayLeaveOut(tool responses.Tool) bool {
	// A search that the provider runs finds only tools of the request, and each of those must arrive.
	if tool.Type == "tool_search" && toolmap.IsHosted(tool.Definition) {
		return true
	}
	if slices.ContainsFunc(c.RequireTools, func(name string) bool { return isNamed(tool, name) }) {
		return cannotRun(c.Profile, tool) // which Unservable has named
	}
	listed := slices.Contains(c.DropTools, tool.Type) || slices.Contains(c.DropTools, tool.Parent.Get("type").Str())
	return listed || cannotRun(c.Profile, tool)
}

// barsCalls reports whether the send keeps the model from calling tools by offering none, where that is wanted.
func (c *comparison) barsCalls() bool {
	wanted := c.Summary || c.asked.state.Settings().ToolChoice().Str() == "none"
	return wanted && !c.sent.state.OffersTools()
}
