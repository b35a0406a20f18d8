package heal

import (
	"slices"
	"strings"

	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/internal/schema"
	"github.com/turnmend/turnmend/internal/toolmap"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

// loosenRemedies never touches an output format: the client relies on its shape.
func (f fault) loosenRemedies(targets []target) []sanitize.Remedy {
	inSchema := slices.ContainsFunc(targets, func(t target) bool { return t.area == sanitize.InTool && slices.Contains(t.path, "parameters") })
	inFormat := strings.HasPrefix(f.Path, "text") || strings.HasPrefix(f.Param, "text") || strings.Contains(f.Path, "response_format") || f.About(rejection.OutputFormat)
	aboutSchema := inSchema || f.Reason == rejection.InvalidToolSchema
	if inFormat || !aboutSchema {
		return nil
	}
	var schemas []responses.Value
	for _, tool := range toolsOf(f.sent) {
		if parameters := tool.Get("parameters"); parameters.IsObject() {
			schemas = append(schemas, parameters)
		}
	}
	return []sanitize.Remedy{{Schemas: schema.Diagnose(f.Rejection, schemas)}}
}

// toolRemedies drops an exact copy of a tool, or a type of tool that the
// provider lacks. The rule drops only the types that the operator has listed.
func (f fault) toolRemedies(targets []target) []sanitize.Remedy {
	var remedies []sanitize.Remedy
	if f.Kind == rejection.Duplicate || f.Reason == rejection.ConflictingTools {
		remedies = quirks(responses.NeedsUniqueTools)
	}
	remedies = append(remedies, f.translateRemedies(targets)...)
	if f.Reason != rejection.UnsupportedParameter && f.Reason != rejection.InvalidParameter && f.Reason != rejection.ConflictingTools {
		return remedies
	}
	var offered, blamed []sanitize.Edit
	for _, tool := range toolsOf(f.sent) {
		drop := target{area: sanitize.InTool, owner: tool}.edit(sanitize.Drop)
		accepted := drop.Type == "function" || slices.Contains(f.Allowed, drop.Type)
		if drop.Type == "" || accepted || slices.Contains(offered, drop) {
			continue
		}
		offered = append(offered, drop)
		pointedAt := slices.ContainsFunc(targets, func(t target) bool { return t.owner == tool && t.isKind() })
		if pointedAt || f.Mentions(drop.Type) {
			blamed = append(blamed, drop)
		}
	}
	aboutAnOption := slices.ContainsFunc(targets, func(t target) bool {
		return t.area == sanitize.InTool && t.key() != "" && t.key() != "type" && t.key() != "name"
	})
	if len(blamed) == 0 && f.Param == "tools" && !aboutAnOption {
		blamed = offered
	}
	return append(remedies, edits(blamed...)...)
}

// translateRemedies offers tools as functions. Only a rejected type shows that the
// provider lacks a kind of tool. For a rejected name, or the tools as a whole, it is a guess.
func (f fault) translateRemedies(targets []target) []sanitize.Remedy {
	if f.Reason == rejection.InvalidToolSchema || f.Kind == rejection.TooMany {
		return nil
	}
	remedies := quirks(responses.OnlyFunctionTools)
	if slices.ContainsFunc(targets, f.showsMissingKind) {
		return remedies
	}
	inTools := slices.ContainsFunc(targets, func(t target) bool { return t.area == sanitize.InTool })
	ofName := slices.ContainsFunc(targets, func(t target) bool { return t.area == sanitize.InTool && t.dotted() == "name" })
	ofAll := !inTools && f.Param == "tools" && slices.ContainsFunc(toolsOf(f.sent), isOtherKind)
	ofOfferedName := f.Reason == rejection.InvalidToolName && f.Item < 0
	if !ofName && !ofAll && !ofOfferedName {
		return nil
	}
	remedies[0].Guess = true
	return remedies
}

// isOtherKind reports whether the client runs a tool that is no plain function.
func isOtherKind(tool responses.Value) bool {
	return tool.Get("type").Str() != "function" && !toolmap.IsHosted(tool)
}

func (f fault) showsMissingKind(t target) bool {
	if t.item != nil {
		return t.dotted() == "namespace" && f.Kind != rejection.Missing
	}
	if t.area != sanitize.InTool {
		return false
	}
	if isOtherKind(t.owner) {
		// A validator that knows only functions asks for a function's fields.
		return t.isKind() || f.Kind == rejection.Missing
	}
	typeRejected := strings.HasSuffix(f.Path, "type") || len(f.Allowed) > 0
	return t.owner.Get("type").Str() == "tool_search" && t.dotted() == "type" && typeRejected
}
