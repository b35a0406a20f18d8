package window

import "github.com/maypok86/otter/v2"

const (
	maxModels = 1 << 14
	// Accepted counts are stored from this size up, in steps of a quarter, so that
	// a growing conversation does not cost a write on each turn.
	minStoredCount = 4000
)

// A Tracker remembers the largest input that each model has taken from this
// process. It is safe for concurrent use.
type Tracker struct {
	largest *otter.Cache[string, int]
}

// NewTracker returns a tracker that knows nothing.
func NewTracker() *Tracker {
	return &Tracker{otter.Must(&otter.Options[string, int]{MaximumSize: maxModels})}
}

// A Model is what is known of a model without the evidence of its answers.
type Model struct {
	Key        string // names one tenant's use of it, at one upstream
	Configured int    // the operator's window, or 0
	Listed     int    // the server's, or 0
	Published  int    // from a built-in table, or 0
}

// A Watch is one turn's knowledge of the window. It holds nothing of the
// request, so it can wait for a stream's end. It serves one goroutine at a time.
type Watch struct {
	tracker      *Tracker
	model        Model
	evidence     Evidence
	conversation string // in whose name evidence is given; "" to give none

	ofModel, own Window
}

// Watch begins a turn's watch.
func (t *Tracker) Watch(model Model) *Watch {
	w := &Watch{tracker: t, model: model}
	w.Recall(Evidence{})
	return w
}

// Recall weighs the stored evidence. A turn that begins again calls it again.
func (w *Watch) Recall(evidence Evidence) {
	w.evidence = evidence
	w.own = Window{}
	w.ofModel = w.choose()
}

// choose ranks the sources of a model's window. A listed one is an upper bound, which overflows may lower.
func (w *Watch) choose() Window {
	if w.model.Configured > 0 {
		return Window{w.model.Configured, Configured}
	}
	known := Window{w.model.Listed, Listed}.orSmaller(w.evidence.window(w.largest()))
	isOutdated := max(w.largest(), w.evidence.Accepted) > w.model.Published
	if known.Known() || w.model.Published == 0 || isOutdated {
		return known
	}
	return Window{w.model.Published, Published}
}

// OfModel returns the window that holds for all of the model's conversations.
func (w *Watch) OfModel() Window { return w.ofModel }

// Narrow takes in the conversation's own window: see [Conversation.Own].
func (w *Watch) Narrow(own Window) { w.own = own }

// InForce returns the window of this turn: the model's, or its conversation's if that is smaller.
func (w *Watch) InForce() Window { return w.ofModel.orSmaller(w.own) }

// Testify lets the turn's answers become evidence, in a conversation's name.
// They never do for a model whose window is configured.
func (w *Watch) Testify(conversation string) {
	if w.model.Configured == 0 {
		w.conversation = conversation
	}
}

// Accepted takes in a reply's count, and returns the evidence that is worth storing.
func (w *Watch) Accepted(count Count) Evidence {
	largest := w.largest()
	if count.Verdict == Whole && count.Tokens > largest {
		largest = count.Tokens
		w.tracker.largest.Set(w.model.Key, largest)
	}
	if w.conversation == "" {
		return Evidence{}
	}
	if w.evidence.CountDeleted {
		largest = min(count.Tokens, largest)
	}
	stored := w.evidence.window(0)
	raisesWindow := stored.Known() && largest > stored.Tokens
	grown := largest >= minStoredCount && largest > w.evidence.Accepted+w.evidence.Accepted/4
	if raisesWindow || grown {
		return Evidence{Accepted: largest}
	}
	return Evidence{}
}

// Overflowed takes in the window that an overflow showed, if any, and returns the evidence to store.
func (w *Watch) Overflowed(shown Window) Evidence {
	isListed := w.model.Listed > 0 && shown.Tokens >= w.model.Listed // stored, it would outlast a restart with a larger window
	if w.conversation == "" || !shown.Known() || isListed {
		return Evidence{}
	}
	found := Evidence{Overflows: []Overflow{{shown, w.conversation}}}
	if largest := w.largest(); largest > w.evidence.Accepted && !w.evidence.CountDeleted {
		found.Accepted = largest
	}
	return found
}

func (w *Watch) largest() int {
	largest, _ := w.tracker.largest.GetIfPresent(w.model.Key)
	return largest
}
