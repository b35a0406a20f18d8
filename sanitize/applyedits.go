package sanitize

import (
	"slices"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

// applyEdits makes a rule of the remedies' edits with some operations.
func applyEdits(ops ...Op) func(*pass) {
	return func(p *pass) {
		for e := range p.edits {
			hasOwnRule := e.Op == Drop && (e.Area == InParam || e.Path == "") // drop_param or drop_tool
			if slices.Contains(ops, e.Op) && !hasOwnRule {
				p.applyEdit(e)
			}
		}
	}
}

// edits yields the remedies' edits whose condition the client's request meets.
func (p *pass) edits(yield func(Edit) bool) {
	for remedy := range p.remedies {
		for _, e := range remedy.Edits {
			if e.holds(p.given) && !yield(e) {
				return
			}
		}
	}
}

func (p *pass) applyEdit(e Edit) {
	switch e.Area {
	case InParam:
		if edited := e.applyToParam(p.request); edited != p.request && !p.keeps(e.Path) {
			p.setRequest(e.Path, edited)
		}
	case InTool:
		p.editTools(func(tool responses.Value) string {
			if e.Type != "" && e.Type != tool.Get("type").Str() {
				return tool.Raw()
			}
			return e.apply(tool, 0)
		})
	case InItem:
		for at, it := range p.items {
			if e.Type != "" && e.Type != it.Type {
				continue
			}
			if raw := e.apply(it.Value, at); raw != it.Raw() {
				p.replace(at, it.Rewritten(raw))
			}
		}
	}
}

// keeps reports whether the operator has put a parameter, or a part of it, beyond the rules' reach.
func (p *pass) keeps(path string) bool {
	return slices.ContainsFunc(p.Profile.KeepParams, func(kept string) bool {
		return strings.HasPrefix(path+".", kept+".") || strings.HasPrefix(kept, path+".")
	})
}

// dropNullFields leaves the fields of unknown items, whose null may mean something.
func dropNullFields(it *responses.Item) *responses.Item {
	if it.Kind.Name == "" {
		return it
	}
	raw := responses.MapObject(it.Value, func(member responses.Value) string {
		if member.IsNull() {
			return ""
		}
		return member.Raw()
	})
	if raw == it.Raw() {
		return it
	}
	return it.Rewritten(raw)
}
