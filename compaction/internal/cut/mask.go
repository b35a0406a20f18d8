package cut

import (
	"slices"

	"github.com/turnmend/turnmend/responses"
)

// maskToTarget returns the head with old tool results hidden and old reasoning dropped,
// a step at a time from the oldest, until the target is met. It changes no call:
// a model copies what it sees in its own past calls into real files.
func (p *Plan) maskToTarget() View {
	enough := max(p.goal.Fixed+p.view.Total()-p.goal.Window.Share(p.goal.Target), p.leastGain())
	spared := map[int]bool{}
	for _, pair := range slices.Concat(p.spared, p.rereads) {
		spared[pair.result] = true
	}
	out := make(View, 0, len(p.Head))
	var freed Tokens
	explained := false // only the first stub says what a stub is
	for at := 1; at < len(p.cuts); at++ {
		from, to := p.cuts[at-1], p.cuts[at]
		if freed >= enough {
			return append(out, p.Head[from:]...)
		}
		step := slices.Clone(p.Head[from:to])
		for i, s := range step {
			if spared[from+i] {
				continue
			}
			hidden := hideOutput(s.Item)
			if explained && hidden != s.Item {
				hidden = withoutExplanation(hidden)
			}
			step[i] = s.edited(hidden)
			explained = explained || step[i].IsSynthetic() && explainsStubs(hidden)
		}
		step = withoutReasoning(step, from >= p.currentTurn)
		freed += p.Head[from:to].Total() - step.Total()
		out = append(out, step...)
	}
	return out
}

const fileTooLarge = `{"type":"input_text","text":"[turnmend: a file stood here. It is too large for the context window, so ask for a part of it.]"}`

// WithoutFiles returns the view with a note in the place of each file that a
// suspect's output holds. Nothing else is cut.
func (view View) WithoutFiles(isSuspect func(Entry) bool) View {
	out := slices.Clone(view)
	for at, s := range out {
		if isSuspect(s) {
			out[at] = s.edited(s.Item.EditParts("output", withoutFile))
		}
	}
	return out
}

func withoutFile(part responses.Value) string {
	var m measure
	m.add(part)
	if m.content&HasUnseen != 0 {
		return fileTooLarge
	}
	return part.Raw()
}
