package sanitize

import (
	"slices"

	"github.com/turnmend/turnmend/internal/schema"
	"github.com/turnmend/turnmend/responses"
)

// editTools passes each definition of a tool through change, which returns its new JSON, or "" to remove it.
func (p *pass) editTools(change func(tool responses.Value) string) {
	p.setParam("tools", responses.MapTools(p.request.Get("tools"), change))
	for at, it := range p.items {
		if it.Kind.DefinesTools {
			p.replace(at, it.EditTools(change))
		}
	}
}

// forcedToolType returns the type of the tool that the model must call, or "".
func (p *pass) forcedToolType() string { return p.settings().ToolChoice().Get("type").Str() }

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
		needsNoFix := onlyArrays && !parameters.Mentions("array")
		if !parameters.IsObject() || needsNoFix {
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
	p.setParam("tools", responses.MapArray(p.request.Get("tools"), func(tool responses.Value) string {
		digest := hasher.Item(responses.NewItem(responses.NewObject().Raw("tool", tool.Raw()).String()))
		if seen[digest] {
			return ""
		}
		seen[digest] = true
		return tool.Raw()
	}))
}

// dropTools removes the types of tool that the provider has rejected, if the
// operator still allows it and the request does not force one of them.
func dropTools(p *pass) {
	for e := range p.edits {
		dropsWholeTool := e.Op == Drop && e.Area == InTool && e.Path == ""
		if !dropsWholeTool || !slices.Contains(p.DropTools, e.Type) {
			continue
		}
		if p.forcedToolType() == e.Type {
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
