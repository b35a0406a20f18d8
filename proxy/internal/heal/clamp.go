package heal

import (
	"slices"
	"strconv"

	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

// levels are the values that lie on a scale, from the least up, by key.
var levels = map[string][]string{
	"effort":              {"none", "minimal", "low", "medium", "high", "xhigh", "max"},
	"verbosity":           {"low", "medium", "high"},
	"detail":              {"low", "auto", "high", "original"},
	"search_context_size": {"low", "medium", "high"},
}

// demanded are the values that a provider may insist on, and that take nothing from a request.
var demanded = map[string]string{"parallel_tool_calls": "false", "reasoning.context": `"all_turns"`, "strict": "false"}

// opaqueKeys mean the same as any other key that is as distinct.
var opaqueKeys = []string{"prompt_cache_key", "safety_identifier", "user", "call_id"}

const (
	usualKeyLength = 64
	minCutLength   = 1000
)

// clampRemedies returns the ways to bring a target's value within what the rejection allows.
func (f fault) clampRemedies(t target) []sanitize.Remedy {
	keyRejected := f.rejectsKey(t) && len(f.Allowed) == 0
	if !t.value.Exists() || keyRejected || slices.ContainsFunc(t.path, isSchemaKey) {
		return nil
	}
	if _, err := strconv.ParseFloat(t.value.Raw(), 64); err == nil && t.area != sanitize.InItem {
		return edits(f.clampNumber(t)...)
	}
	if scale := levels[t.key()]; scale != nil && t.value.IsString() {
		return edits(f.clampLevel(t, scale)...)
	}
	if value, ok := demanded[t.dotted()]; ok && len(f.Allowed) == 1 && (value == f.Allowed[0] || value == responses.Quote(f.Allowed[0])) {
		return edits(setThisValue(t, value))
	}
	if slices.Contains(opaqueKeys, t.dotted()) && (f.Kind == rejection.TooLong || f.Kind == rejection.BadFormat) {
		return f.hashKey(t)
	}
	inToolOutput := t.item != nil && t.item.Kind.Call != ""
	statesLength := f.Kind == rejection.TooLong && f.Max != nil
	if inToolOutput && statesLength && *f.Max >= minCutLength {
		e := t.edit(sanitize.Cut)
		e.Bound = *f.Max
		return edits(e)
	}
	return nil
}

// shorterToolText tries OpenAI's limits where no stated one could be applied.
func (f fault) shorterToolText() []sanitize.Remedy {
	if f.Reason != rejection.ItemTooLarge {
		return nil
	}
	return quirks(responses.ShortToolText)
}

func (f fault) clampNumber(t target) []sanitize.Edit {
	var list []sanitize.Edit
	if f.Min != nil {
		e := t.edit(sanitize.AtLeast)
		e.Bound = *f.Min
		list = append(list, e)
	}
	if f.Max != nil {
		e := t.edit(sanitize.AtMost)
		e.Bound = *f.Max
		list = append(list, e)
	}
	return list
}

// clampLevel takes the nearest level that is listed, and the higher of two. With
// no list, it takes a step towards the middle, which every model has.
func (f fault) clampLevel(t target, scale []string) []sanitize.Edit {
	given := slices.Index(scale, t.value.Str())
	middle := len(scale) / 2
	if given < 0 {
		given = middle
	}
	allowed := f.Choices(len(scale))
	best := -1
	for at, level := range scale {
		listed := slices.Contains(allowed, level) && level != t.value.Str()
		if listed && (best < 0 || distance(at, given) <= distance(best, given)) {
			best = at
		}
	}
	effortRejected := t.key() == "effort" && (t.byValue || f.Kind == rejection.BadValue)
	if best < 0 && effortRejected && given != middle {
		best = min(max(given, middle-1), middle+1)
		if best == given {
			best = middle
		}
	}
	if best < 0 {
		return nil
	}
	return []sanitize.Edit{setThisValue(t, responses.Quote(scale[best]))}
}

func distance(a, b int) int { return max(a-b, b-a) }

func setThisValue(t target, to string) sanitize.Edit {
	e := t.edit(sanitize.Set)
	e.If = sanitize.Token(t.value)
	e.To = to
	return e
}

// hashKey edits a call id in items of every type, so that a call and its output stay a pair.
func (f fault) hashKey(t target) []sanitize.Remedy {
	e := t.edit(sanitize.Hash)
	e.Type = ""
	e.Bound = usualKeyLength
	if f.Max != nil && *f.Max >= 8 {
		e.Bound = *f.Max
	}
	if t.key() == "call_id" && e.Bound == usualKeyLength {
		return append(quirks(responses.ShortCallIDs), edits(e)...)
	}
	return edits(e)
}
