package sanitize

import (
	"github.com/turnmend/turnmend/responses"
)

func dropUnknownFields(p *pass) {
	type unknown struct{ path, remedy string }
	byType := map[string][]unknown{}
	for _, remedy := range p.Remedies {
		for _, field := range remedy.Fields {
			byType[field.Type] = append(byType[field.Type], unknown{field.Path, remedy.ID})
		}
	}
	if len(byType) == 0 {
		return
	}
	p.edit(func(it *responses.Item) *responses.Item {
		for _, field := range byType[it.Type] {
			if edited := itemWithoutPath(it, field.path); edited != it {
				p.credit.add(field.remedy)
				it = edited
			}
		}
		return it
	})
}

// itemWithoutPath returns an item without the member at a dotted path, or the
// item itself if it has none.
func itemWithoutPath(it *responses.Item, path string) *responses.Item {
	if raw := (Edit{Op: Drop, Area: InItem, Path: path}).apply(it.Value, 0); raw != it.Raw() {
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
