package window

// minStep is how much a text must grow for its count to show anything.
const minStep Estimated = 100

// growth watches whether a provider's counts keep up with a conversation's
// text. Counts can mislead: some gateways leave cached tokens out, or report a
// constant. So they are believed only after they have followed the text.
type growth struct {
	checkpoint string // in use since last
	last       usage
	lastText   Estimated
	peak       Counted
	peakText   Estimated

	followed  int  // how often the count has grown with the text
	stalls    int  // how often it has not, and stayed near its peak
	suspected bool // it has been reported as far too low
}

// after goes by text alone, since providers leave old reasoning out of their counts.
func (g growth) after(r Request, u usage) growth {
	step := r.Text - g.lastText
	if r.Checkpoint != g.checkpoint || g.peak == 0 || step < 0 {
		return growth{checkpoint: r.Checkpoint, last: u, lastText: r.Text, peak: u.counted, peakText: r.Text, followed: g.followed}
	}
	if step < minStep {
		return g
	}
	gain := u.counted - g.last.counted
	least := Counted(step) * 3 / 10
	mayHaveGone := Counted(g.last.estimated - g.lastText) // reasoning
	switch {
	case u.counted < g.peak*6/10:
		g.followed = 0
		g.stalls = 0
	case gain+mayHaveGone < least:
		g.stalls++
	case gain >= least && u.counted > g.peak:
		g.followed++
	}
	if u.counted > g.peak+g.peak/50 && gain >= least {
		g.stalls = 0
		g.suspected = false
	}
	if u.counted > g.peak {
		g.peak = u.counted
		g.peakText = r.Text
	}
	g.last = u
	g.lastText = r.Text
	return g
}

func (g growth) isTrusted(cutsSilently bool) bool {
	const smallestWindow = 1500
	return g.peak >= smallestWindow && (g.followed >= 2 || cutsSilently && g.followed >= 1)
}

// hasStopped takes two stalls from a server that is not known to cut, since one may be a cache's first hit.
func (g growth) hasStopped(cutsSilently bool) bool {
	return g.isTrusted(cutsSilently) && (g.stalls >= 2 || cutsSilently && g.stalls >= 1)
}

// ceiling returns the count that the server has stopped at, or 0.
func (g growth) ceiling(r Request) Counted {
	if r.Checkpoint == g.checkpoint && g.hasStopped(r.CutsSilently) {
		return g.peak
	}
	return 0
}

func (g growth) isFarUnder(r Request, u usage) bool {
	textGrew := r.Text-g.peakText >= max(1000, g.peakText/4)
	return g.stalls > 0 && textGrew && float64(u.counted) < 0.7*float64(r.Text)
}
