package window

import (
	"cmp"
	"time"
)

// overflowLife is how long a conversation keeps what an overflow has shown.
const overflowLife = 24 * time.Hour

// A Request is the measure of one that went to the provider.
type Request struct {
	Size       Estimated
	Text       Estimated // Size, less reasoning and attachments
	Checkpoint string    // names the short form of the history that it held; "" for none
	High       Estimated // a size that errs high, for a server that cuts silently
	LargestOld Estimated // the largest item that a server could drop: neither a system message nor the last
	Images     int
	// CutsSilently: its server is known to drop what does not fit. ProviderCuts: the client has asked for that.
	CutsSilently, ProviderCuts bool
	Unseen                     bool // it held something whose size we cannot tell
	// ToolFiles: tools' outputs held files. An overflow may be blamed on those from the index FilesFrom.
	ToolFiles bool
	FilesFrom int
}

// A Conversation is what the provider's answers have shown of one history, with
// one model. It is a plain value: a copy goes its own way. The zero one knows nothing.
type Conversation struct {
	last       usage     // of the last request that had a plausible count
	lastHigh   Estimated // of that request
	lastImages int       // in that request
	checkpoint string    // in the last accepted request
	growth     growth
	overflow   overflow
}

// Current returns the conversation without what has lapsed.
func (c Conversation) Current() Conversation {
	if c.HasOverflowed() && time.Since(c.overflow.at) > overflowLife {
		c.overflow = overflow{}
	}
	return c
}

// Estimator returns the estimator that suits the conversation.
func (c Conversation) Estimator() Estimator { return Estimator{cmp.Or(c.overflow.usage, c.last)} }

// Own returns the window that the provider's numbers have shown for this conversation, if any.
func (c Conversation) Own() Window { return learnt(int(c.overflow.limit), c.overflow.stated) }

// Limit returns the size to stay under: the smaller of the model's window and
// the conversation's own, which may be a guess. It is 0 if neither is known.
func (c Conversation) Limit(model Counted) Counted {
	own := cmp.Or(c.overflow.limit, c.Estimator().Predict(c.overflow.guess))
	if model == 0 || own == 0 {
		return max(model, own)
	}
	return min(model, own)
}

// HasOverflowed reports whether the provider has lately found a request too long.
func (c Conversation) HasOverflowed() bool { return !c.overflow.at.IsZero() }

// Unmeasured reports whether a request has just overflowed whose size we could not tell, and no window was shown.
func (c Conversation) Unmeasured() bool { return c.overflow.unseen && c.overflow.limit == 0 }

// BlamedFiles returns the index from which tools' files are the likely cause of an overflow, if they are.
func (c Conversation) BlamedFiles() (from int, blamed bool) {
	return c.overflow.filesFrom, c.overflow.blamesFiles
}
