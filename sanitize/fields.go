package sanitize

import (
	"github.com/turnmend/turnmend/responses"
)

func dropUnknownFields(p *pass) {
	paths := map[string][]string{}
	for _, remedy := range p.Remedies {
		for _, field := range remedy.Fields {
			paths[field.Type] = append(paths[field.Type], field.Path)
		}
	}
	if len(paths) == 0 {
		return
	}
	p.edit(func(it *responses.Item) *responses.Item {
		for _, path := range paths[it.Type] {
			it = itemWithoutPath(it, path)
		}
		return it
	})
}

// itemWithoutPath returns an item without the member at a dotted path, or the
// item itself if it has none.
func itemWithoutPath(it *responses.Item, path string) *responses.Item {
	if raw := (Edit{Op: Drop, Area: InItem, Path: path}).Apply(it.Value, 0); raw != it.Raw() {
		return it.Rewritten(raw)
	}
	return it
}

func addRequiredField(it *responses.Item) *responses.Item {
	switch it.Type {
	case responses.Reasoning:
		if summary := it.Get("summary"); summary.IsEmpty() && !summary.IsArray() {
			return it.With("summary", "[]")
		}
	case "apply_patch_call", "apply_patch_call_output":
		if it.Get("status").IsEmpty() {
			return it.With("status", `"completed"`)
		}
	}
	return it
}
