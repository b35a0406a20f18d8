package heal

import (
	"regexp"
	"slices"
	"strings"

	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/internal/vocabulary"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

// hints may go when the provider refuses them by name.
var hints = append(sanitize.Hints(), "reasoning.effort")

// defaults are the values that a parameter has when it is left out.
var defaults = map[string][]string{
	"service_tier": {`"auto"`, `"default"`}, "tool_choice": {`"auto"`}, "parallel_tool_calls": {"true"}, "store": {"true"},
	"background": {"false"}, "stream": {"false"}, "n": {"1"}, "text.format.strict": {"false"},
}

// restriction matches the options that narrow what a tool may do, or say which tool it is.
var restriction = regexp.MustCompile(`allow|block|deny|exclu|filter|approv|restrict|max_|limit|only|domain|polic|auth|header|safe|moderat|_ids?$|` +
	`^(?:type|name|description|parameters|format|tools|function|container|environment|execution|server_.*|display_.*|from_date|to_date)$`)

// dropRemedies returns the ways to leave out what a target holds, if the request means the same without.
func (f fault) dropRemedies(t target) []sanitize.Remedy {
	switch {
	case !t.value.Exists() || len(t.path) == 0 || slices.ContainsFunc(t.path[:len(t.path)-1], isSchemaKey):
		return nil
	case t.area == sanitize.InParam:
		return f.dropParam(t)
	case t.value.IsEmpty() && (t.value.Raw() == "null" || t.area == sanitize.InTool || isOptionalInItem(t)):
		return edits(dropThisValue(t))
	case t.area == sanitize.InTool:
		return f.dropToolOption(t)
	case t.item.Type == "web_search_call" && t.dotted() == "action.type" && len(t.owner.Get("action").Raw()) < 32: // it says no more than its type
		action := t.withPath("action")
		action.value = t.owner.Get("action")
		return edits(dropThisValue(action))
	case f.rejectsKey(t) && expendable(t.item, t.path):
		return []sanitize.Remedy{{Fields: unknownFields(t, f.sent)}}
	case t.key() == "id", t.item.Type == responses.Reasoning: // these have remedies of their own
		return nil
	case f.Kind != rejection.Missing && expendable(t.item, t.path):
		return edits(dropThisValue(t))
	}
	return nil
}

// rejectsKey reports whether a target's key is refused whatever its value.
func (f fault) rejectsKey(t target) bool { return f.Kind == rejection.UnknownKey && !t.byValue }

func isSchemaKey(key string) bool { return key == "parameters" || key == "schema" }

// isOptionalInItem reports whether an empty field can go without leaving its item with nothing to say.
func isOptionalInItem(t target) bool {
	isContent := t.key() == "content" && t.item.Type != responses.Reasoning
	return t.key() != t.item.Kind.Payload && t.key() != "text" && !isContent
}

func dropThisValue(t target) sanitize.Edit {
	e := t.edit(sanitize.Drop)
	e.If = sanitize.Token(t.value)
	return e
}

func edits(list ...sanitize.Edit) []sanitize.Remedy {
	if len(list) == 0 {
		return nil
	}
	return []sanitize.Remedy{{Edits: list}}
}

func (f fault) dropParam(t target) []sanitize.Remedy {
	path := t.dotted()
	hint := slices.IndexFunc(hints, func(hint string) bool { return strings.HasPrefix(path+".", hint+".") })
	valueVaries := t.value.IsObject() || t.value.IsArray() || slices.Contains(opaqueKeys, path)
	switch {
	case path == "input" || path == "model":
		return nil
	case t.value.IsEmpty(), slices.Contains(defaults[path], t.value.Raw()), f.saysNothing(t):
		return edits(dropThisValue(t))
	case vocabulary.IsSampling(path):
		return edits(f.dropSampling(t)...)
	case path == "include":
		return f.dropIncludes(t)
	case hint >= 0 && f.rejectsKey(t):
		return []sanitize.Remedy{{Params: []string{strings.Clone(f.hintPath(t, hints[hint]))}}}
	case hint >= 0 && (valueVaries || path != hints[hint]):
		return []sanitize.Remedy{{Params: []string{hints[hint]}}} // its values differ from request to request
	case hint >= 0:
		return edits(dropThisValue(t))
	}
	return f.dropMembers(t)
}

// hintPath keeps the rest of an object of options, but not of one whose keys the client chose.
func (f fault) hintPath(t target, hint string) string {
	if freeForm[hint] || hint == "context_management" {
		return hint
	}
	return t.dotted()
}

// saysNothing reports whether a parameter has no effect on this request.
func (f fault) saysNothing(t target) bool {
	return t.dotted() == "text.format" && t.value.Get("type").Str() == "text"
}

// dropMembers answers a complaint about `reasoning` or `text` as a whole, by dropping what can go from it.
func (f fault) dropMembers(t target) []sanitize.Remedy {
	if t.dotted() != "reasoning" && t.dotted() != "text" {
		return nil
	}
	var all sanitize.Remedy
	for member := range t.value.All() {
		if !fieldName.MatchString(member.Key()) {
			continue
		}
		for _, remedy := range f.dropParam(t.child(member.Key(), member)) {
			all.Params = append(all.Params, remedy.Params...)
			all.Edits = append(all.Edits, remedy.Edits...)
		}
	}
	return []sanitize.Remedy{all}
}

// dropSampling covers only the request's reasoning effort, or only the pair that conflicts.
func (f fault) dropSampling(t target) []sanitize.Edit {
	both := f.sent.Get("temperature").Exists() && f.sent.Get("top_p").Exists()
	isOfPair := t.key() == "temperature" || t.key() == "top_p"
	pairConflicts := f.Kind == rejection.Conflict && f.Quotes("top_p") && f.Quotes("temperature")
	if both && isOfPair && pairConflicts {
		return []sanitize.Edit{{Op: sanitize.Drop, Area: sanitize.InParam, Path: "top_p", When: "temperature", Is: sanitize.Present}}
	}
	e := t.edit(sanitize.Drop)
	e.When = "reasoning.effort"
	e.Is = sanitize.Token(sanitize.ParamAt(f.own, e.When))
	if f.Kind == rejection.OutOfRange {
		e.If = sanitize.Token(t.value)
	}
	if !both || !isOfPair || f.Kind != rejection.UnknownKey {
		return []sanitize.Edit{e}
	}
	// A model that refuses one of the two refuses both, and a turn has only three sends.
	temperature, topP := e, e
	temperature.Path = "temperature"
	topP.Path = "top_p"
	return []sanitize.Edit{temperature, topP}
}

// dropIncludes drops the entries that the rejection names, or else the whole list.
func (f fault) dropIncludes(t target) []sanitize.Remedy {
	if t.value.IsString() && len(t.value.Str()) <= 64 {
		return []sanitize.Remedy{{Includes: []string{strings.Clone(t.value.Str())}}}
	}
	var blamed []string
	for entry := range t.value.All() {
		name := entry.Str()
		lastWord := name[strings.LastIndexByte(name, '.')+1:]
		storable := len(name) <= 64 && lastWord != ""
		suspected := f.Mentions(lastWord) || len(f.Allowed) > 0
		if storable && suspected && !slices.Contains(f.Allowed, name) {
			blamed = append(blamed, strings.Clone(name))
		}
	}
	if len(blamed) == 0 {
		return []sanitize.Remedy{{Params: []string{"include"}}}
	}
	return []sanitize.Remedy{{Includes: blamed}}
}

// dropToolOption takes a switch that is off for a restriction, as in external_web_access:false.
func (f fault) dropToolOption(t target) []sanitize.Remedy {
	switchedOff := t.value.IsFalse() && t.key() != "strict" && t.key() != "defer_loading"
	if switchedOff || slices.ContainsFunc(t.path, restriction.MatchString) || f.Kind == rejection.Missing {
		return nil
	}
	if t.value.IsTrue() || t.value.IsFalse() || !f.rejectsKey(t) {
		return edits(dropThisValue(t))
	}
	return edits(t.edit(sanitize.Drop))
}
