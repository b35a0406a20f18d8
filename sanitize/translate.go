package sanitize

import (
	"slices"

	"github.com/turnmend/turnmend/internal/toolmap"
	"github.com/turnmend/turnmend/responses"
)

// toolsAsFunctions takes its map from the request as it was given, since whoever
// reads the reply has only that one to make the same map from.
func toolsAsFunctions(p *pass) {
	current := p.current()
	if !toolmap.NeedsMap(current) {
		return
	}
	functions := toolmap.NewMap(p.given)
	if list := functions.Functions(current); list != "[]" || p.request.Get("tools").Exists() {
		p.setParam("tools", list)
	}
	p.setParam("tool_choice", functions.Choice(p.request.Get("tool_choice")))
	p.edit(func(it *responses.Item) *responses.Item { return asFunctionItem(it, functions) })
}

func asFunctionItem(it *responses.Item, functions *toolmap.Map) *responses.Item {
	isSearch := it.Type == responses.ToolSearchCall || it.Kind.Call == responses.ToolSearchCall
	ranByClient := it.IsCall() || it.IsOutput()
	switch {
	case it.Type == responses.AdditionalTools, isSearch && !ranByClient:
		return nil // the tools that it added are all on offer now
	case isSearch && it.IsOutput():
		return it.Rewritten(functionOutput(it.CallID, responses.Quote(functions.Found(it))))
	case it.IsOutput() && toolmap.IsMapped(it.Kind.Call):
		return asFunctionOutput(it)
	}
	return functions.Call(it)
}

// dropHostedTools leaves a tool that the request forces, for the provider to refuse.
func dropHostedTools(p *pass) {
	p.dropHostedExcept(append([]string{p.forcedToolType()}, p.Profile.RunsTools...)...)
}

func (p *pass) dropHostedExcept(kept ...string) {
	p.editTools(func(tool responses.Value) string {
		if toolmap.IsHosted(tool) && !slices.Contains(kept, tool.Get("type").Str()) {
			return ""
		}
		return tool.Raw()
	})
}

// WithoutHostedTools returns the request as a server that runs no tool itself shows it to its model.
func WithoutHostedTools(request *responses.Request) *responses.Request {
	p := pass{request: request, items: request.Items()}
	p.dropHostedExcept()
	return p.current()
}
