package compaction

import (
	"slices"

	"github.com/turnmend/turnmend/responses"
)

// mask returns the head with old tool results hidden and old reasoning dropped,
// a step at a time from the oldest, until enough is freed. It changes no call:
// a model copies what it sees in its own past calls into real files.
func (p *plan) mask(enough estimatedTokens) []sizedItem {
	spared := map[int]bool{}
	for _, pair := range p.spared {
		spared[pair.result] = true
	}
	out := make([]sizedItem, 0, len(p.head))
	var freed estimatedTokens
	for at := 1; at < len(p.cuts); at++ {
		from, to := p.cuts[at-1], p.cuts[at]
		if freed >= max(enough, p.window.share(minGain)) {
			return append(out, p.head[from:]...)
		}
		step := slices.Clone(p.head[from:to])
		for i, s := range step {
			if !spared[from+i] {
				step[i] = s.edited(hideOutput(s.item))
			}
		}
		step = withoutReasoning(step, from >= p.currentTurn)
		freed += total(p.head[from:to]) - total(step)
		out = append(out, step...)
	}
	return out
}

const fileTooLarge = `{"type":"input_text","text":"[turnmend: a file stood here. It is too large for the context window, so ask for a part of it.]"}`

// withoutSuspectFiles returns the view with a note in the place of each file
// that is blamed for an overflow. Nothing else is cut.
func (t *Turn) withoutSuspectFiles() []sizedItem {
	view := slices.Clone(t.view)
	for at, s := range view {
		if !t.isSuspectFile(s) {
			continue
		}
		view[at] = s.edited(s.item.EditParts("output", func(part responses.Value) string {
			var m measure
			m.add(part)
			if m.content&hasUnseen != 0 {
				return fileTooLarge
			}
			return part.Raw()
		}))
	}
	return view
}
