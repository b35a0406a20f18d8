package sanitize

import (
	"slices"
	"strings"

	"github.com/turnmend/turnmend/internal/schema"
	"github.com/turnmend/turnmend/responses"
)

// editTools passes each tool on offer through change, which returns its new JSON,
// or "" to remove it. Tools are in `tools`, in items and in namespaces.
func (p *pass) editTools(change func(tool responses.Value) string) {
	given := p.request.Get("tools")
	if raw := mapTools(given, change); raw != given.Raw() {
		p.setRequest("tools", p.request.With("tools", raw))
	}
	p.edit(func(it *responses.Item) *responses.Item {
		if it.Type != responses.AdditionalTools && it.Kind.Call != responses.ToolSearchCall {
			return it
		}
		if raw := mapTools(it.Get("tools"), change); raw != it.Get("tools").Raw() {
			return it.With("tools", raw)
		}
		return it
	})
}

func mapTools(list responses.Value, change func(tool responses.Value) string) string {
	return responses.MapArray(list, func(tool responses.Value) string {
		members := tool.Get("tools")
		if raw := mapTools(members, change); raw != members.Raw() {
			tool = responses.NewItem(responses.Set(tool.Raw(), "tools", raw)).Value
		}
		return change(tool)
	})
}

func loosenSchemas(p *pass) {
	var fixes []schema.Fix
	if p.Has(responses.NeedsArrayItems) {
		fixes = append(fixes, schema.AddItems())
	}
	for i := range p.Remedies {
		fixes = append(fixes, p.Remedies[i].Schemas...)
	}
	if len(fixes) == 0 {
		return
	}
	onlyArrays := len(fixes) == 1 && fixes[0] == schema.AddItems() // as on every turn to OpenAI
	p.editTools(func(tool responses.Value) string {
		parameters := tool.Get("parameters")
		if !parameters.IsObject() || onlyArrays && !strings.Contains(parameters.Raw(), `"array"`) {
			return tool.Raw()
		}
		loosened, needsNonStrict := schema.Loosen(parameters, fixes)
		edited := responses.Edit(tool).Raw("parameters", loosened)
		if needsNonStrict {
			edited.Bool("strict", false)
		}
		if edited.Changed() {
			p.creditSchemas(parameters)
		}
		return edited.String()
	})
}

// creditSchemas credits each remedy whose own fixes bear on a schema.
func (p *pass) creditSchemas(parameters responses.Value) {
	for i := range p.Remedies {
		remedy := &p.Remedies[i]
		if len(remedy.Schemas) == 0 || slices.Contains(p.credit.once, remedy.ID) {
			continue
		}
		if loosened, needsNonStrict := schema.Loosen(parameters, remedy.Schemas); needsNonStrict || loosened != parameters.Raw() {
			p.credit.add(remedy.ID)
		}
	}
}

// dropRepeatedTools drops only exact copies: of two tools that differ, we cannot tell which is meant.
func dropRepeatedTools(p *pass) {
	var hasher responses.Hasher
	seen := map[responses.Digest]bool{}
	given := p.request.Get("tools")
	raw := responses.MapArray(given, func(tool responses.Value) string {
		digest := hasher.Item(responses.NewItem(`{"tool":` + tool.Raw() + `}`))
		if seen[digest] {
			return ""
		}
		seen[digest] = true
		return tool.Raw()
	})
	if raw != given.Raw() {
		p.setRequest("tools", p.request.With("tools", raw))
	}
}

// dropTools removes the types of tool that the provider has rejected, if the
// operator still allows it and the request does not force one of them.
func dropTools(p *pass) {
	for e := range p.edits {
		if e.Op != Drop || e.Area != InTool || e.Path != "" || !slices.Contains(p.DropTools, e.Type) {
			continue
		}
		if p.request.Get("tool_choice").Get("type").Str() == e.Type {
			continue
		}
		p.editTools(func(tool responses.Value) string {
			if tool.Get("type").Str() == e.Type {
				return ""
			}
			return tool.Raw()
		})
	}
}
