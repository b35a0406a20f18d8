package diagnostics

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/turnmend/turnmend/diagnostics/rejection"
)

// ConversationPrefix starts the id of every conversation.
const ConversationPrefix = "cv_"

// A Conversation is what one process has seen of a history and its continuations.
type Conversation struct {
	ID    string
	Began time.Time
	// Turns holds at most [KeptTurns], oldest first. Totals covers the others too.
	Turns  []*ConversationTurn
	Totals ConversationTotals

	cut   checkpointMark // in the last served turn
	items int            // in the last turn that held its whole history
}

type checkpointMark struct {
	method  string
	covered int
}

// ConversationTotals sum up all turns of a conversation.
type ConversationTotals struct {
	Turns, Failed, Cuts, Stalls int
	Stalled                     time.Duration
	// Saved counts the tokens that cuts kept from being sent, in the SavingTurns that could have gone whole.
	Saved, SavingTurns int
	// Rescued counts the turns that were served, and would have failed whole.
	Rescued int
}

// A ConversationTurn is one request of a conversation. It holds no text.
type ConversationTurn struct {
	Time      time.Time
	RequestID string
	Tenant    string
	Parties
	Kind    Kind
	Outcome Outcome
	Failure string // our code or the provider's reason, or ""
	TurnSize
	Stalled time.Duration
	// As in an [Exchange].
	Repairs, WouldRepair, ReplyRepairs, Healed, Compaction string

	// [Conversations.Record] sets the rest.
	Number       int  // from 1
	NewCut       bool // the turn before did not use this checkpoint
	ItemsDropped int  // how much shorter the client's history is than in the turn before
}

// A TurnSize measures a turn's input. A figure that is not known is 0.
type TurnSize struct {
	// Sent is the client's whole history and Forwarded what the provider got, in tokens.
	Sent, Forwarded int
	// Counted: Forwarded is the provider's count, and no estimate. What a cut removed is always estimated.
	Counted bool
	Window  int
	// Items is the history's length, if the turn holds all of it. A checkpoint stands for the first Covered.
	Items, Covered int
}

// Served reports whether the client got its answer.
func (t *ConversationTurn) Served() bool { return t.Outcome == OK || t.Outcome == Healed }

// Failed reports whether the client got an error.
func (t *ConversationTurn) Failed() bool { return !t.Served() && t.Outcome != Cancelled }

// Rescued reports whether a cut served a turn that would have failed whole.
func (t *ConversationTurn) Rescued() bool {
	overflowed := slices.Contains(strings.Split(t.Healed, ", "), string(rejection.ContextLengthExceeded))
	overWindow := t.Window > 0 && t.Sent > t.Window
	return t.servedShort() && (overflowed || overWindow)
}

// Saved returns the tokens that a cut kept from being sent, if the turn is known to fit without it.
func (t *ConversationTurn) Saved() int {
	if !t.servedShort() || t.Window == 0 || t.Rescued() {
		return 0
	}
	return max(t.Sent-t.Forwarded, 0)
}

func (t *ConversationTurn) servedShort() bool {
	return t.Served() && t.Compaction != "" && t.Kind != KindCompact
}

// weight says which turns are kept longest: those at which the model's view got shorter, then those that went badly.
func (t *ConversationTurn) weight() int {
	switch {
	case t.NewCut || t.ItemsDropped > 0:
		return 2
	case t.Outcome != OK || t.Stalled > 0:
		return 1
	}
	return 0
}

func (c *Conversation) add(t *ConversationTurn) {
	t.Number = c.Totals.Turns + 1
	if t.Served() {
		c.compare(t)
	}
	c.Totals.add(t)
	if len(c.Turns) == KeptTurns {
		older := c.Turns[:KeptTurns/2]
		lightest := slices.MinFunc(older, func(a, b *ConversationTurn) int { return cmp.Compare(a.weight(), b.weight()) })
		at := slices.Index(older, lightest)
		c.Turns = slices.Delete(c.Turns, at, at+1)
	}
	c.Turns = append(c.Turns, t)
}

// compare notes what has changed since the last turn that was served.
func (c *Conversation) compare(t *ConversationTurn) {
	if t.Kind == KindCompact { // the client goes on from the result, so the shorter history that follows is no news
		t.NewCut = true
		c.cut = checkpointMark{}
		c.items = 0
		return
	}
	cut := checkpointMark{t.Compaction, t.Covered}
	t.NewCut = t.Compaction != "" && cut != c.cut
	c.cut = cut
	if t.Items > 0 {
		t.ItemsDropped = max(c.items-t.Items, 0)
		c.items = t.Items
	}
}

func (s *ConversationTotals) add(t *ConversationTurn) {
	s.Turns++
	if t.Failed() {
		s.Failed++
	}
	if t.NewCut {
		s.Cuts++
	}
	if t.Stalled > 0 {
		s.Stalls++
		s.Stalled += t.Stalled
	}
	if t.Rescued() {
		s.Rescued++
	}
	if saved := t.Saved(); saved > 0 {
		s.SavingTurns++
		s.Saved += saved
	}
}
