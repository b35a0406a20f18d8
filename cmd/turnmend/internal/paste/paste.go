// Package paste finds an error in what a person pastes: a provider's body, lines
// of any logger however they are nested, a traceback, Markdown, or our own log.
//
// A search collects the pieces that may be the error, and weighs each by where
// it stands. The classifier then reads the likeliest. Time is linear in the text.
package paste

import (
	"slices"

	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/internal/apierror"
)

// maxClassified bounds how many candidates are read. The last in the text go first.
const maxClassified = 256

// A Find is the error that a text holds.
type Find struct {
	rejection.Rejection
	Own    *apierror.Error // set for an error of turnmend's own
	Healed bool            // our log says that the client was spared it
}

// Read returns the error in a text; of several, the last. Status is the HTTP
// status that came with it, or 0.
func Read(text string, status int, wordings rejection.Wordings) Find {
	s := search{budget: 8*len(text) + 4<<20}
	s.paste(text)
	candidates := likeliest(s.candidates)
	if len(candidates) == 0 {
		candidates = []candidate{{text: text}}
	}
	var best Find
	bestScore := -1
	for _, c := range candidates {
		find := c.read(status, wordings)
		if score := c.score(find); score > bestScore {
			best = find
			bestScore = score
		}
	}
	return best
}

// likeliest returns the sure candidates of the last record that has any, or
// else all, with later records first.
func likeliest(all []candidate) []candidate {
	slices.SortStableFunc(all, func(a, b candidate) int { return b.record - a.record })
	if first := slices.IndexFunc(all, func(c candidate) bool { return c.weight.isSure() }); first >= 0 {
		record := all[first].record
		all = slices.DeleteFunc(all, func(c candidate) bool { return c.record != record || !c.weight.isSure() })
	}
	slices.SortStableFunc(all, func(a, b candidate) int { return int(b.weight - a.weight) })
	return all[:min(len(all), maxClassified)]
}

func (c candidate) read(status int, wordings rejection.Wordings) Find {
	if c.logged != nil {
		return *c.logged
	}
	read := wordings.Read(status, []byte(c.text))
	if read.Status == 0 && c.status != 0 {
		read = wordings.Read(c.status, []byte(c.text))
	}
	return Find{Rejection: read, Own: ownError(read)}
}

// score puts a telling reason before a candidate's weight. Any line about a
// timeout is a provider_error, and a status gives a reason to any words.
func (c candidate) score(find Find) int {
	const telling = int(envelope) + 1
	isVague := find.Reason == rejection.Unknown || find.Reason == rejection.ProviderError || c.weight == onlyStatus
	if isVague && find.Own == nil {
		return int(c.weight)
	}
	return int(c.weight) + telling
}
