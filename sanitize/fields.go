package sanitize

import "github.com/turnmend/turnmend/responses"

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
			if raw := withoutPath(it.Value, path); raw != it.Raw() {
				it = it.Rewritten(raw)
			}
		}
		return it
	})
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
