// Package window holds all that is known of a context window, and from where.
// It does no I/O.
//
// A [Conversation] is what the provider's answers have shown of one history:
// how it counts, whether it cuts, and a lower window after an overflow.
// [Evidence] is what several conversations have shown of their model. A [Watch]
// weighs these and the operator's config for one turn, and gives one [Window].
package window

// A Source says how a window is known.
type Source string

// The sources, as the log names them.
const (
	Configured Source = "configured" // by the operator
	Listed     Source = "listed"     // by the server, when it was asked
	Published  Source = "published"  // by OpenAI, for a model of that name
	Stated     Source = "stated"     // by the provider, in an overflow
	Accepted   Source = "accepted"   // it is a count that the provider took
)

// A Window is how many tokens a model takes in. The zero Window is unknown.
type Window struct {
	Tokens int
	Source Source
}

// Known reports whether there is a window.
func (w Window) Known() bool { return w.Tokens > 0 }

// learnt returns a window that a provider's numbers have shown.
func learnt(tokens int, stated bool) Window {
	switch {
	case tokens <= 0:
		return Window{}
	case stated:
		return Window{tokens, Stated}
	}
	return Window{tokens, Accepted}
}

// orSmaller returns the smaller of the windows that are known, and w if they are equal.
func (w Window) orSmaller(other Window) Window {
	if !w.Known() {
		return other
	}
	if other.Known() && other.Tokens < w.Tokens {
		return other
	}
	return w
}

// orLarger prefers a stated window to an equal count.
func (w Window) orLarger(other Window) Window {
	betterKnown := other.Tokens == w.Tokens && other.Source == Stated
	if other.Tokens > w.Tokens || betterKnown {
		return other
	}
	return w
}
