package window

// A Count is a reply's count of input tokens, and what it shows.
type Count struct {
	Tokens  int
	Verdict Verdict
}

// A Verdict says whether the server read the whole request.
type Verdict uint8

// The verdicts.
const (
	NoEvidence Verdict = iota // there is no count, or it may mislead
	Whole                     // nothing speaks against it
	Suspect                   // it is far too low, but this server's counts have never been seen to be true
	Cut                       // the server has left out a part of the history
)

// Accepted records that the provider took a request, and judges its count of
// input tokens. Pass 0 if there is none, or if it includes what a hosted tool read.
func (c *Conversation) Accepted(r Request, inputTokens int, model Counted) Count {
	u := usage{r.Size, Counted(inputTokens)}
	verdict := c.judge(r, u, c.Limit(model))
	if verdict != Cut {
		c.checkpoint = r.Checkpoint
		c.overflow = c.overflow.afterAccepted(u)
	}
	if verdict == Whole && u.plausible() {
		c.last = u
		c.lastHigh = r.High
		c.lastImages = r.Images
	}
	return Count{inputTokens, verdict}
}

func (c *Conversation) judge(r Request, u usage, window Counted) Verdict {
	if u.counted <= 0 || r.Unseen || r.ProviderCuts {
		return NoEvidence
	}
	before := c.growth
	c.growth = before.after(r, u)
	repeats := u.counted == before.last.counted && r.Size != before.last.estimated
	fillsWindow := u.counted >= window-window/50 // as each request does whose last message is cut
	isConstant := repeats && before.followed == 0 && !fillsWindow
	switch {
	case r.CutsSilently && window > 0 && !isConstant && r.lostAMessage(u.counted, c.mostFor(r), window):
		return Cut
	case c.growth.hasStopped(r.CutsSilently):
		return Cut
	case c.growth.isFarUnder(r, u) && !c.growth.suspected:
		c.growth.suspected = true
		return Suspect
	case c.growth.suspected || c.growth.stalls > 0:
		return NoEvidence
	}
	return Whole
}

// MayBeCut reports whether a request is near enough to where its server cuts
// that the reply should be held until its count is known.
func (c Conversation) MayBeCut(r Request, model Counted) bool {
	if r.Unseen || r.ProviderCuts {
		return false
	}
	if c.growth.stalls > 0 && c.growth.isTrusted(r.CutsSilently) && r.Checkpoint == c.growth.checkpoint {
		return true
	}
	window := c.Limit(model)
	return r.CutsSilently && window > 0 && c.mostFor(r) > window*9/10
}

// mostFor returns the most that a request is likely to count. What an earlier count has covered is known.
// That count may also have shown a tokenizer for which even the high estimate is too low.
func (c Conversation) mostFor(r Request) Counted {
	most := Counted(r.High)
	if c.lastHigh > 0 && r.Checkpoint == c.checkpoint && r.High >= c.lastHigh {
		most = c.last.counted + Counted(r.High-c.lastHigh)
	}
	if c.last.counted > Counted(c.lastHigh) {
		return max(most, c.Estimator().Predict(r.Size)*11/10)
	}
	return most
}

// lostAMessage judges the true count of a server that drops its oldest messages
// until the rest fit. One large message can leave any count.
func (r Request) lostAMessage(count, most, window Counted) bool {
	const markup = 32             // of one message, in a template
	const mostPerEstimated = 4    // a token for each byte
	if count > window+window/50 { // so the window is larger than we were told
		return false
	}
	if count+mostPerEstimated*Counted(r.LargestOld)+markup <= window {
		return false // there was room for any one of them
	}
	atWindow := count >= window*9/10 || most > window && count >= window*3/4 // a compaction is nearly due anyway
	tooLow := most > window && count < Counted(r.Text)*4/5
	farTooLow := count < Counted(r.Text)/2
	return atWindow || tooLow || farTooLow
}

// HasStalled reports whether a count has failed to grow with the text, and none has grown past it since.
func (c Conversation) HasStalled() bool { return c.growth.stalls > 0 }
