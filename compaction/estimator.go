package compaction

import (
	"github.com/turnmend/turnmend/compaction/internal/cut"
	"github.com/turnmend/turnmend/internal/window"
)

// countedTokens are the provider's. Windows and the exported API are measured in
// them. Items and plans are measured in [cut.Tokens], which are our estimates.
type countedTokens = window.Counted

// An estimator is a conversation's [window.Estimator], for the sizes of items and plans.
type estimator struct{ window.Estimator }

func (t *Turn) estimator() estimator { return estimator{t.conversation.window.Estimator()} }

func (e estimator) toCounted(part cut.Tokens) countedTokens { return e.Count(window.Estimated(part)) }

func (e estimator) predict(request cut.Tokens) countedTokens {
	return e.Predict(window.Estimated(request))
}

// toEstimated converts a window, so that the request fills the same share of it in both units.
func (e estimator) toEstimated(limit countedTokens, request cut.Tokens) cut.Window {
	return cut.Window(float64(limit) * float64(request) / float64(max(e.predict(request), 1)))
}

// resized returns a window grown or shrunk in the proportion of two counts.
func resized(w cut.Window, from, to countedTokens) cut.Window {
	return cut.Window(float64(w) * float64(to) / float64(from))
}
