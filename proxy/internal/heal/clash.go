package heal

import (
	"slices"
	"strings"

	"github.com/turnmend/turnmend/internal/vocabulary"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

// forClash narrows a remedy's edits of parameters to the requests that also have
// the other parameter which the rejection speaks of, if it speaks of one.
func (f fault) forClash(remedy sanitize.Remedy) sanitize.Remedy {
	edited := editedParams(remedy)
	servedByCompaction := slices.Contains(edited, "context_management") || slices.Contains(edited, "truncation")
	if len(edited) == 0 || servedByCompaction {
		return remedy
	}
	partner := f.partnerOf(edited)
	if partner == "" {
		return remedy
	}
	remedy.Edits = slices.Clone(remedy.Edits)
	for _, path := range remedy.Params {
		remedy.Edits = append(remedy.Edits, sanitize.Edit{Op: sanitize.Drop, Area: sanitize.InParam, Path: path})
	}
	remedy.Params = nil
	for at := range remedy.Edits {
		e := &remedy.Edits[at]
		if e.When == "" {
			e.When = partner
			e.Is = clashingValue(partner, sanitize.ParamAt(f.own, partner))
		} else if topLevel(e.When) != topLevel(partner) {
			remedy.Guess = true // an edit has room for one condition
		}
	}
	return remedy
}

// editedParams returns the top-level names of the parameters that a remedy edits.
func editedParams(remedy sanitize.Remedy) []string {
	var names []string
	for _, path := range remedy.Params {
		names = append(names, topLevel(path))
	}
	for _, e := range remedy.Edits {
		if e.Area == sanitize.InParam {
			names = append(names, topLevel(e.Path))
		}
	}
	return names
}

// everydayNames are parameters whose names an error uses as ordinary words.
var everydayNames = []string{"model", "input", "user", "include", "prompt", "provider", "instructions", "text"}

// partnerOf returns a parameter of the request that the rejection names beside the edited ones, or "".
func (f fault) partnerOf(edited []string) string {
	for _, word := range f.Words() {
		if word == "reasoning" {
			word = "reasoning.effort"
		}
		isOther := !slices.Contains(edited, topLevel(word)) && !slices.Contains(everydayNames, word)
		isBlamed := vocabulary.PublicPath(word) == word && !slices.Contains(f.Allowed, word)
		if isOther && isBlamed && !sanitize.ParamAt(f.own, word).IsEmpty() {
			return strings.Clone(word)
		}
	}
	return ""
}

// clashingValue returns the value itself if it is a choice. Any other varies, and may be the client's own text.
func clashingValue(path string, v responses.Value) string {
	isSwitch := v.IsTrue() || v.IsFalse()
	if isSwitch || path == "tool_choice" || vocabulary.IsWord(v.Str()) {
		return sanitize.Token(v)
	}
	return sanitize.Present
}

func topLevel(path string) string {
	name, _, _ := strings.Cut(path, ".")
	return name
}
