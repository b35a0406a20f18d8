package window

import "slices"

// Evidence is what conversations have shown of their model's window. It outlasts
// the process: a [Watch] returns what is new, and its caller stores that.
type Evidence struct {
	Overflows []Overflow // one for each conversation, the newest last
	// Settled is a stated window that is stored without its overflows. Two of those that agree replace it.
	Settled int
	// Accepted is the largest input that the model is known to have taken.
	Accepted int
	// CountDeleted: the operator has deleted an Accepted, so a count that this
	// process remembers must not take its place.
	CountDeleted bool
}

// An Overflow is the window that the provider's own numbers showed for one conversation.
type Overflow struct {
	Window
	Conversation string // a hash
}

// agrees allows counts to differ by the small step that lay between each and its overflow.
func (o Overflow) agrees(other Overflow) bool {
	if o.Source == Stated && other.Source == Stated {
		return o.Tokens == other.Tokens
	}
	return 10*min(o.Tokens, other.Tokens) >= 9*max(o.Tokens, other.Tokens)
}

// window returns the model's learnt window. It is never below a count that was
// accepted: the one that is stored, or the largest that this process remembers.
func (e Evidence) window(remembered int) Window {
	agreed := e.agreed()
	if !agreed.Known() {
		return Window{}
	}
	accepted := e.Accepted
	if !e.CountDeleted {
		accepted = max(accepted, remembered)
	}
	return agreed.orLarger(Window{accepted, Accepted})
}

// agreed returns the newest window on which two conversations agree. One alone
// may have been routed to a smaller deployment.
func (e Evidence) agreed() Window {
	for at, o := range slices.Backward(e.Overflows) {
		for _, newer := range slices.Backward(e.Overflows[at+1:]) {
			if o.agrees(newer) {
				return o.orLarger(newer.Window)
			}
		}
	}
	return learnt(e.Settled, true)
}
