package lessons

import (
	"reflect"
	"slices"

	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

// firstByContrast is the first version whose lessons each rest on a rejection and an acceptance.
const firstByContrast = 4

// withoutUnproven returns the lessons of an earlier version, less the edits that
// cost a model something and may have come from an outage, a clash of parameters
// or a remedy that did not help. A provider that needs one teaches it again.
func (l Set) withoutUnproven() Set {
	var kept Set
	for _, lesson := range l {
		lesson.Remedy = harmlessPart(lesson.Remedy)
		if !lesson.isRemedy() || !doesNothing(lesson.Remedy) {
			kept = append(kept, lesson)
		}
	}
	return kept
}

func harmlessPart(r sanitize.Remedy) sanitize.Remedy {
	r.Off = nil
	r.Attachments = nil
	r.Quirks = without(r.Quirks, func(quirk responses.Quirk) bool {
		return quirk == responses.NeedsReasoningContent || quirk == responses.NeedsReasoningID || quirk == responses.NoReasoningItems
	})
	r.Params = without(r.Params, holdsEffort)
	r.Edits = without(r.Edits, func(e sanitize.Edit) bool {
		return e.Op == sanitize.Drop && e.Area == sanitize.InParam && holdsEffort(e.Path)
	})
	return r
}

func holdsEffort(path string) bool { return path == "reasoning" || path == "reasoning.effort" }

// without returns nil for an empty list.
func without[T any](list []T, unwanted func(T) bool) []T {
	if list = slices.DeleteFunc(list, unwanted); len(list) > 0 {
		return list
	}
	return nil
}

func doesNothing(r sanitize.Remedy) bool {
	r.Guess = false
	return reflect.ValueOf(r).IsZero()
}
