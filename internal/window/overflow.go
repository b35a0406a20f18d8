package window

import (
	"cmp"
	"time"
)

// An overflow is what the provider's last overflow has shown of one conversation.
type overflow struct {
	at time.Time
	// The conversation's window is limit if the provider's own numbers gave one.
	// Otherwise it is guess, which is kept as an estimate: a guess in counted
	// tokens would be wrong as soon as the token ratio became known.
	limit  Counted
	guess  Estimated
	stated bool // the provider named the limit

	// The rest holds only until a request is accepted.
	open        bool
	usage       usage // the request that overflowed, if its count is known
	unseen      bool  // it held a file or a reference, so the guess is no measure of text
	blamesFiles bool  // a tool's file is the likely cause
	filesFrom   int   // the index of the first suspect
}

// afterAccepted returns what still holds once a request has been accepted.
func (o overflow) afterAccepted(u usage) overflow {
	next := overflow{at: o.at, limit: o.limit, stated: o.stated}
	if o.limit > 0 {
		next.limit = max(o.limit, u.counted)
	}
	if o.guess > 0 && !o.unseen {
		next.guess = max(o.guess, u.estimated)
	}
	return next
}

// A Refusal is the numbers that came with an overflow. Each is 0 if it is not known.
type Refusal struct {
	Limit Counted // the window, as the provider stated it
	Input Counted // the request's size, as the provider stated it
	Model Counted // the model's window, as we took it to be
}

// Overflowed records that the provider found a request too long. The
// conversation keeps a lower window from then on. It returns the window if the
// provider's own numbers show it.
func (c *Conversation) Overflowed(r Request, refusal Refusal) Window {
	stated := refusal.Limit
	shown := cmp.Or(stated, c.growth.ceiling(r), c.acceptedJustBefore(r))
	predicted := c.Estimator().Predict(r.Size)
	farUnder := predicted < cmp.Or(stated, c.Limit(refusal.Model), Assumed)*7/10
	o := overflow{at: time.Now(), open: true, unseen: r.Unseen, limit: shown, stated: stated > 0}
	switch {
	case r.ToolFiles && farUnder:
		o.blamesFiles = true
		o.filesFrom = r.FilesFrom
		// A file says nothing of the window, so the conversation keeps the one that it had.
		known := c.overflow.afterAccepted(usage{})
		o.limit = cmp.Or(stated, known.limit)
		o.stated = stated > 0 || known.stated
		o.guess = known.guess
		o.unseen = known.guess == 0
	case stated > 0 || c.growth.ceiling(r) > 0:
		// Whatever the numbers say, the request did not fit: our estimate was low, or
		// the reply needs the rest. So take it to be at least 5% over the window.
		if c.overflow.open { // that was too low as well, as it is for digits and base64
			predicted = max(predicted, c.mostFor(r))
		}
		o.usage = usage{r.Size, max(cmp.Or(refusal.Input, predicted), shown+shown/20+1)}
	case o.limit == 0:
		o.guess = c.guess(r.Size)
	}
	c.overflow = o
	return learnt(int(shown), stated > 0)
}

// acceptedJustBefore returns the conversation's last count, if the request is
// only a small step of plain text longer. The window then lies between the two.
func (c *Conversation) acceptedJustBefore(r Request) Counted {
	step := r.Size - c.last.estimated
	smallStep := step > 0 && step <= c.last.estimated/10
	onlyText := !r.Unseen && r.Images == c.lastImages
	sameForm := r.Checkpoint == c.checkpoint
	if smallStep && onlyText && sameForm {
		return c.last.counted
	}
	return 0
}

// guess returns a window a little under a request's size, or far under it if the
// last guess was too high as well. It is not under a request that was accepted.
func (c *Conversation) guess(size Estimated) Estimated {
	little := max(size*9/10, 1)
	guessUntried := c.overflow.guess > 0 && size > c.overflow.guess // as when a client tries again
	if !c.overflow.open || guessUntried {
		return little
	}
	return min(max(size/2, c.last.estimated, 1), little)
}
