package compaction

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/turnmend/turnmend/compaction/internal/cut"
)

// An overflow is what the provider's last overflow has shown of one conversation.
type overflow struct {
	at time.Time
	// The conversation's window is limit if the provider's own numbers gave one.
	// Otherwise it is guess, which is kept as an estimate: a guess in counted
	// tokens would be wrong as soon as the token ratio became known.
	limit  countedTokens
	guess  cut.Tokens
	stated bool // the provider named the limit

	// The rest holds only until a request is accepted.
	open      bool
	usage     requestUsage // the request that overflowed, if its count is known
	unseen    bool         // it held a file or a reference, so the guess is no measure of text
	hideFiles bool         // a tool's file is the likely cause
	filesFrom int          // the index of the first suspect
}

func (o overflow) happened() bool { return !o.at.IsZero() }

// afterAccepted returns what still holds once a request has been accepted.
func (o overflow) afterAccepted(usage requestUsage) overflow {
	next := overflow{at: o.at, limit: o.limit, stated: o.stated}
	if o.limit > 0 {
		next.limit = max(o.limit, usage.counted)
	}
	if o.guess > 0 && !o.unseen {
		next.guess = max(o.guess, usage.estimated)
	}
	return next
}

// window returns the smaller of the window that the turn was given and the
// conversation's own, or 0 if neither is known.
func (t *Turn) window() countedTokens {
	given := countedTokens(t.options.Window)
	o := t.conversation.overflow
	own := cmp.Or(o.limit, t.estimator().predict(o.guess))
	if given == 0 || own == 0 {
		return max(given, own)
	}
	return min(given, own)
}

// OwnWindow returns the window that the provider's numbers have shown for this
// conversation, and whether the provider stated it. It returns 0 if there is
// none, or if the turn was given a smaller one.
func (t *Turn) OwnWindow() (tokens int, stated bool) {
	o := t.conversation.overflow
	if t.options.Window > 0 && t.options.Window <= int(o.limit) {
		return 0, false
	}
	return int(o.limit), o.stated
}

func (t *Turn) estimator() estimator {
	return estimator{cmp.Or(t.conversation.overflow.usage, t.conversation.lastUsage)}
}

// mustHideFiles reports whether the view still holds a file that is blamed for an overflow.
func (t *Turn) mustHideFiles() bool {
	return t.conversation.overflow.hideFiles && slices.ContainsFunc(t.view, t.isSuspectFile)
}

func (t *Turn) isSuspectFile(s cut.Entry) bool {
	return isToolFile(s) && max(s.Index, 0) >= t.conversation.overflow.filesFrom
}

// Overflowed records that the provider found the request too long, with the
// window and the size of the input if it stated them. The conversation keeps
// a lower window from then on.
//
// It returns the window if the provider's own numbers show it, and else 0.
func (s *Sent) Overflowed(window, size int) int {
	stated := countedTokens(window)
	shown := cmp.Or(stated, s.acceptedJustBefore())
	o := overflow{at: time.Now(), open: true, unseen: s.unseen, limit: shown, stated: stated > 0}
	switch {
	case s.toolFiles >= 0 && s.predicted < cmp.Or(stated, s.window, assumedWindow)*7/10:
		o.hideFiles = true
		o.filesFrom = s.toolFiles
		// A file says nothing of the window, so the conversation keeps the one that it had.
		known := s.conversation.overflow.afterAccepted(requestUsage{})
		o.limit = cmp.Or(stated, known.limit)
		o.stated = stated > 0 || known.stated
		o.guess = known.guess
		o.unseen = known.guess == 0
	case stated > 0:
		// Whatever the numbers say, the request did not fit: our estimate was low, or
		// the reply needs the rest. So take it to be at least 5% over the window.
		o.usage = requestUsage{s.size, max(cmp.Or(countedTokens(size), s.predicted), stated+stated/20+1)}
	case o.limit == 0:
		o.guess = s.guess()
	}
	s.conversation.overflow = o
	s.save()
	return int(shown)
}

// acceptedJustBefore returns the conversation's last count, if the request is
// only a small step of plain text longer. The window then lies between the two.
func (s *Sent) acceptedJustBefore() countedTokens {
	c := &s.conversation
	step := s.size - c.lastUsage.estimated
	if s.unseen || s.images != c.lastImages || s.checkpoint != c.checkpoint || step <= 0 || step > c.lastUsage.estimated/10 {
		return 0
	}
	return c.lastUsage.counted
}

// guess returns a window a little under the request, or far under it if the
// last guess was too high as well. It is not under a request that was accepted.
func (s *Sent) guess() cut.Tokens {
	little := max(s.size*9/10, 1)
	if !s.conversation.overflow.open {
		return little
	}
	return min(max(s.size/2, s.conversation.lastUsage.estimated, 1), little)
}

// Overflowed tells the turn that the provider found its request too long, as
// [Sent.Overflowed] does and with the same result, and then waits as Fit does.
func (t *Turn) Overflowed(ctx context.Context, window, size int) (learnt int, _ error) {
	sent := t.Sent()
	learnt = sent.Overflowed(window, size)
	t.conversation.overflow = sent.conversation.overflow
	_, _ = t.useNewestCheckpoint(ctx) // one that was passed over may be needed now; a job reports a store that is down
	return learnt, t.Fit(ctx)
}

// WindowIfOverflowed returns the window to remember should the provider find the
// request too long and state no limit, or 0 if that would not show the window.
func (t *Turn) WindowIfOverflowed() int { return int(t.Sent().acceptedJustBefore()) }
