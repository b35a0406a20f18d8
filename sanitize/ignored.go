package sanitize

import (
	"slices"

	"github.com/turnmend/turnmend/responses"
)

// These rules convert what a server would accept and then ignore. What they
// cannot convert they leave as it is, for the audit to refuse.

const systemLead = "Follow the system messages of this conversation."

func developerToSystem(p *pass) {
	p.edit(func(it *responses.Item) *responses.Item {
		if it.Type == responses.Message && it.Role == "developer" {
			return it.With("role", `"system"`)
		}
		return p.cleared(it)
	})
	noneLeads := slices.IndexFunc(p.items, (*responses.Item).IsInstruction) > 0
	if noneLeads && p.request.Get("instructions").IsEmpty() {
		p.setParam("instructions", responses.Quote(systemLead))
	}
}

func narrowTools(p *pass) {
	chosen, mode := responses.ChosenTools(p.request.Get("tool_choice"))
	if mode == "" {
		return
	}
	names := map[string]bool{}
	for _, entry := range chosen {
		names[entry.Get("name").Str()] = true
	}
	narrowed := responses.MapArray(p.request.Get("tools"), func(tool responses.Value) string {
		if name := tool.Get("name").Str(); name != "" && names[name] {
			return tool.Raw()
		}
		return ""
	})
	request := p.request.With("tool_choice", responses.Quote(mode)).Without("tools")
	switch {
	case narrowed != "" && narrowed != "[]":
		p.setRequest("tool_choice", request.With("tools", narrowed))
	case mode == "auto":
		p.setRequest("tool_choice", request)
	}
}

func withholdTools(p *pass) {
	if p.request.Get("tool_choice").Str() == "none" && !p.request.Get("tools").IsEmpty() {
		p.setRequest("tools", p.request.Without("tools"))
	}
}

// jsonObjectAsSchema does nothing beside tools: a server that holds its model to a format lets it call none.
func jsonObjectAsSchema(p *pass) {
	text := p.request.Get("text")
	if text.Get("format").Get("type").Str() != "json_object" || p.settings().AllowsCall() {
		return
	}
	format := responses.NewObject().Str("type", "json_schema").Str("name", "object").Raw("schema", responses.AnyObjectSchema)
	p.setParam("text", responses.Edit(text).Raw("format", format.String()).String())
}

// addResponseFormat leaves `text.format`, which a later version of the server may read.
// Like jsonObjectAsSchema, it does nothing beside tools.
func addResponseFormat(p *pass) {
	format := p.request.Get("text").Get("format")
	kind := format.Get("type").Str()
	if kind == "" || p.settings().AllowsCall() {
		return
	}
	chatForm := responses.NewObject().Str("type", kind)
	switch kind {
	case "json_schema":
		p.setParam("response_format", chatForm.Raw("json_schema", responses.Edit(format).Delete("type").String()).String())
	case "json_object": // llama-server takes a schema here, and constrains nothing without one
		p.setParam("response_format", chatForm.Raw("schema", responses.AnyObjectSchema).String())
	}
}
