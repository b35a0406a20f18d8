package compaction

import "github.com/turnmend/turnmend/compaction/internal/cut"

// countedTokens are the provider's: a count that it reported, or our prediction
// of one. Windows and the exported API are measured in them. Items and plans are
// measured in [cut.Tokens], which can differ severalfold for one text. Only an
// estimator converts between the two.
type countedTokens int

// A requestUsage is one request's size in both units.
type requestUsage struct {
	estimated cut.Tokens
	counted   countedTokens
}

// plausible reports whether the count can be of the text that we saw. It is not
// if the request is too short to tell, or the two are too far apart.
func (u requestUsage) plausible() bool {
	ratio := float64(u.counted) / float64(u.estimated)
	return u.estimated >= 200 && ratio >= 0.4 && ratio <= 6
}

// An estimator predicts the provider's counts for one conversation, from one
// request of it. The zero estimator counts one token for each estimated one.
type estimator struct {
	lastUsage requestUsage
}

func (e estimator) tokenRatio() float64 {
	if e.lastUsage.counted == 0 {
		return 1
	}
	return float64(e.lastUsage.counted) / float64(max(e.lastUsage.estimated, 1))
}

// toCounted converts the size of a part of a request.
func (e estimator) toCounted(size cut.Tokens) countedTokens {
	return countedTokens(float64(size) * e.tokenRatio())
}

// predict returns what the provider would count for a whole request. A ratio
// says little about a request many times the size that it was measured on, so
// it is applied up to twice that size, and the rest counts as estimated.
func (e estimator) predict(request cut.Tokens) countedTokens {
	measured := min(request, 2*e.lastUsage.estimated)
	return e.toCounted(measured) + countedTokens(request-measured)
}

// toEstimated converts a window, so that the request fills the same share of it in both units.
func (e estimator) toEstimated(window countedTokens, request cut.Tokens) cut.Window {
	return cut.Window(float64(window) * float64(request) / float64(max(e.predict(request), 1)))
}

// resized returns a window grown or shrunk in the proportion of two counts.
func resized(w cut.Window, from, to countedTokens) cut.Window {
	return cut.Window(float64(w) * float64(to) / float64(from))
}
