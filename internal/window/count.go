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
	NoEvidence Verdict = iota // there is no count, or it includes what we could not see
	Whole                     // nothing speaks against it
	Cut                       // the server seems to read only a part of the history
	StillCut                  // as an earlier count of the conversation has shown
)

// Accepted records that the provider took a request, and judges its count of
// input tokens. Pass 0 if there is none, or if it includes what a hosted tool read.
func (c *Conversation) Accepted(r Request, inputTokens int) Count {
	u := usage{r.Size, Counted(inputTokens)}
	c.checkpoint = r.Checkpoint
	c.overflow = c.overflow.afterAccepted(u)
	return Count{inputTokens, c.judge(r, u)}
}

func (c *Conversation) judge(r Request, u usage) Verdict {
	if u.counted <= 0 || r.Unseen {
		return NoEvidence
	}
	knew := c.growth.stopped
	c.growth = c.growth.after(r, u)
	if c.growth.stopped {
		c.last = c.growth.peak // later counts are of a part only
		if knew {
			return StillCut
		}
		return Cut
	}
	if u.plausible() {
		c.last = u
		c.lastImages = r.Images
	}
	return Whole
}

// growth watches whether the provider's counts keep up with the history. Ollama
// drops what is over its window, and says nothing.
type growth struct {
	checkpoint string // in use since peak
	peak       usage  // the request with the highest count
	peakText   Estimated
	stopped    bool
}

// after goes by text alone, since providers leave old reasoning out of their counts.
func (g growth) after(r Request, u usage) growth {
	countGrew := u.counted > g.peak.counted+g.peak.counted/50
	if r.Checkpoint != g.checkpoint || countGrew {
		return growth{checkpoint: r.Checkpoint, peak: u, peakText: r.Text}
	}
	textGrew := r.Text-g.peakText >= max(1000, g.peakText/4)
	farUnder := float64(u.counted) < 0.7*float64(r.Text)
	if textGrew && farUnder {
		g.stopped = true
	}
	return g
}
