package heal

import (
	"slices"
	"strings"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/internal/complaint"
	"github.com/turnmend/turnmend/internal/edit"
	"github.com/turnmend/turnmend/internal/schema"
	"github.com/turnmend/turnmend/internal/tools"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

// loosenRemedies never touches an output format: the client relies on its shape.
func (f fault) loosenRemedies(targets []target) []sanitize.Remedy {
	inSchema := slices.ContainsFunc(targets, func(t target) bool { return t.area == edit.Tool && slices.Contains(t.path, "parameters") })
	inFormat := strings.HasPrefix(f.Path, "text") || strings.HasPrefix(f.Param, "text") || strings.Contains(f.Path+f.Message, "response_format")
	if inFormat || !inSchema && f.Reason != diagnostics.InvalidToolSchema {
		return nil
	}
	var schemas []responses.Value
	for _, tool := range toolsOf(f.sent) {
		if parameters := tool.Get("parameters"); parameters.IsObject() {
			schemas = append(schemas, parameters)
		}
	}
	return []sanitize.Remedy{{Schemas: schema.Diagnose(f.Path, f.Message, schemas)}}
}

// toolRemedies drops an exact copy of a tool, or a type of tool that the
// provider lacks. The rule drops only the types that the operator has listed.
func (f fault) toolRemedies(targets []target) []sanitize.Remedy {
	var remedies []sanitize.Remedy
	if f.Kind == complaint.Duplicate || f.Reason == diagnostics.ConflictingTools {
		remedies = quirks(responses.NeedsUniqueTools)
	}
	if f.lacksKindOfTool(targets) {
		remedies = append(remedies, quirks(responses.OnlyFunctionTools)...)
	}
	if f.Reason != diagnostics.UnsupportedParameter && f.Reason != diagnostics.InvalidParameter && f.Reason != diagnostics.ConflictingTools {
		return remedies
	}
	var offered, blamed []edit.Edit
	for _, tool := range toolsOf(f.sent) {
		drop := target{area: edit.Tool, owner: tool}.edit(edit.Drop)
		if drop.Type == "" || drop.Type == "function" || slices.Contains(f.Allowed, drop.Type) || slices.Contains(offered, drop) {
			continue
		}
		offered = append(offered, drop)
		pointedAt := slices.ContainsFunc(targets, func(t target) bool { return t.owner == tool && (t.key() == "" || t.dotted() == "type") })
		if pointedAt || strings.Contains(strings.ReplaceAll(strings.ToLower(f.Message), " ", "_"), drop.Type) {
			blamed = append(blamed, drop)
		}
	}
	aboutAnOption := slices.ContainsFunc(targets, func(t target) bool {
		return t.area == edit.Tool && t.key() != "" && t.key() != "type" && t.key() != "name"
	})
	if len(blamed) == 0 && f.Param == "tools" && !aboutAnOption {
		blamed = offered
	}
	return append(remedies, edits(blamed...)...)
}

// lacksKindOfTool reports whether the rejection is of a tool that the client runs
// and that is no plain function: of its type, its name, or of the tools as a whole.
func (f fault) lacksKindOfTool(targets []target) bool {
	if f.Reason == diagnostics.InvalidToolSchema || f.Kind == complaint.TooMany {
		return false
	}
	inTools := false
	for _, t := range targets {
		if t.item != nil && t.dotted() == "namespace" && f.Kind != complaint.Missing {
			return true
		}
		if t.area != edit.Tool {
			continue
		}
		inTools = true
		isFunction := t.owner.Get("type").Str() == "function"
		if isFunction && t.key() == "name" || !isFunction && (!tools.IsHosted(t.owner) || t.owner.Get("type").Str() == "tool_search") {
			return true
		}
	}
	return !inTools && (f.Param == "tools" || f.Reason == diagnostics.InvalidToolName && f.Item < 0)
}
