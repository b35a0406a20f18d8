package cut

// This file says when a history that has grown is cut, and how. A cut breaks the
// provider's cache, and a summary is paid for too, so each must free enough.

const (
	// minGain is the share of the window that any cut must free, unless it frees ampleGain.
	minGain          = 0.15
	ampleGain Tokens = 20_000
)

func (p *Plan) leastGain() Tokens { return min(p.goal.Window.Share(minGain), ampleGain) }

// summaryMargin returns how much more than a mask a summary must free while there is room to wait.
// A summary's price hardly grows with the window, so a small one must give a larger share.
func (p *Plan) summaryMargin() Tokens {
	start := Window(p.goal.Window.Share(p.goal.Start))
	inSmallWindow := min(start.Share(0.7), 16_000)
	inLargeWindow := min(start.Share(0.4), 30_000)
	return max(inSmallWindow, inLargeWindow)
}

// isPressed reports whether the history is half way from the start to the end of the window.
func (p *Plan) isPressed() bool {
	return p.goal.Fixed+p.view.Total() >= p.goal.Window.Share((p.goal.Start+1)/2)
}

// methodForGrowth returns the cut that pays, given the head as a mask leaves it, or "" if it is better to wait.
func (p *Plan) methodForGrowth(masked View) Method {
	maskFrees := p.Head.Total() - masked.Total()
	summaryFrees := p.Freeable() - p.SummaryTokens() - p.ledgerSize
	switch {
	case maskFrees >= p.leastGain():
		return Mask
	case summaryFrees-maskFrees >= p.summaryMargin():
		return Summary
	case p.isPressed() && summaryFrees >= p.leastGain():
		return Summary
	}
	return ""
}
