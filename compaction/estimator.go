package compaction

import (
	"cmp"

	"github.com/maypok86/otter/v2"
)

// Sizes come in two units, which can differ severalfold for one text. Only an
// estimator converts between them.
type (
	// estimatedTokens are worked out by us from bytes: see estimateItem. Items
	// and plans are measured in them.
	estimatedTokens int
	// countedTokens are the provider's: a count that it reported, or our
	// prediction of one. Windows and the exported API are measured in them.
	countedTokens int
)

// A requestSize is the estimate of a request as it is forwarded.
type requestSize struct {
	checkpoint string // the key of the checkpoint in use, or ""
	estimated  estimatedTokens
}

// A requestUsage is one request's size in both units.
type requestUsage struct {
	requestSize
	counted countedTokens
}

// tokenRatio returns the tokens counted for each one estimated. It reports false
// if the ratio says nothing about text: the request is too short, or the count
// includes something that is not in the request.
func (u requestUsage) tokenRatio() (float64, bool) {
	ratio := float64(u.counted) / float64(u.estimated)
	return ratio, u.estimated >= 200 && ratio >= 0.4 && ratio <= 6
}

// An estimator predicts the provider's counts for one conversation. It is a
// plain value, so a job takes a copy of its turn's.
type estimator struct {
	lastUsage       requestUsage // of a recent request of the conversation; zero if none is known
	tokenRatio      float64      // counted tokens for each estimated one
	largestAccepted countedTokens
}

// hasUsage reports whether predictions rest on a count of this conversation.
func (e estimator) hasUsage() bool { return e.lastUsage.counted != 0 }

// toCounted converts the size of a part of a request.
func (e estimator) toCounted(size estimatedTokens) countedTokens {
	return countedTokens(float64(size) * e.tokenRatio)
}

// predict returns what the provider would count for a whole request. If the
// last count was of the same checkpoint, only the growth since then is converted.
func (e estimator) predict(request requestSize) countedTokens {
	last := e.lastUsage
	if last.counted > 0 && last.checkpoint == request.checkpoint {
		return max(last.counted+e.toCounted(request.estimated-last.estimated), 1)
	}
	return e.toCounted(request.estimated)
}

// toEstimated converts a window, so that the request fills the same share of it in both units.
func (e estimator) toEstimated(window countedTokens, request requestSize) estimatedWindow {
	return estimatedWindow(float64(window) * float64(request.estimated) / float64(max(e.predict(request), 1)))
}

// afterOverflow returns the estimator corrected by a request that was too long.
// The ratio is taken however odd it is, or the request would still seem to fit.
func (e estimator) afterOverflow(request requestSize, counted countedTokens) estimator {
	e.lastUsage = requestUsage{request, counted}
	e.tokenRatio = float64(counted) / float64(max(request.estimated, 1))
	return e
}

// An estimatedWindow is a context window in estimated tokens. It is not rounded
// until a share of it is taken.
type estimatedWindow float64

func (w estimatedWindow) share(of float64) estimatedTokens { return estimatedTokens(float64(w) * of) }

// resized returns the window grown or shrunk in the proportion of two counts.
func (w estimatedWindow) resized(from, to countedTokens) estimatedWindow {
	return estimatedWindow(float64(w) * float64(to) / float64(from))
}

// A usageCache remembers the provider's counts between turns. It is safe for concurrent use.
type usageCache struct {
	byHistory *otter.Cache[string, requestUsage] // by a history's key and the model
	byModel   *otter.Cache[string, modelUsage]   // by scope and model
}

// modelUsage is what all of a scope's accepted requests have shown of a model.
type modelUsage struct {
	tokenRatio      float64 // of the latest
	largestAccepted countedTokens
}

func newUsageCache() usageCache {
	return usageCache{
		byHistory: otter.Must(&otter.Options[string, requestUsage]{MaximumSize: 1 << 16}),
		byModel:   otter.Must(&otter.Options[string, modelUsage]{MaximumSize: 1 << 14}),
	}
}

// record remembers the count of an accepted request.
func (c usageCache) record(historyKey, modelKey string, u requestUsage) {
	c.byHistory.Set(historyKey, u)
	ratio, ok := u.tokenRatio()
	if !ok {
		return
	}
	largest := max(c.ofModel(modelKey).largestAccepted, u.counted)
	c.byModel.Set(modelKey, modelUsage{ratio, largest})
}

func (c usageCache) ofModel(modelKey string) modelUsage {
	known, _ := c.byModel.GetIfPresent(modelKey)
	return known
}

// ofConversation returns the usage of the longest of a history's last few prefixes that has one.
func (c usageCache) ofConversation(prefixKeys []string, model string) requestUsage {
	const prefixesSearched = 16
	for at := len(prefixKeys) - 1; at >= max(len(prefixKeys)-prefixesSearched, 0); at-- {
		if u, ok := c.byHistory.GetIfPresent(prefixKeys[at] + model); ok {
			return u
		}
	}
	return requestUsage{}
}

// newEstimator takes its ratio from the conversation's last usage, or else from
// the scope's last request to the model, or else starts at 1.
func newEstimator(last requestUsage, model modelUsage, hasReferences bool) estimator {
	ratio, ok := last.tokenRatio()
	if !ok {
		ratio = cmp.Or(model.tokenRatio, 1)
	}
	if hasReferences {
		// The count includes the items referred to, so it overstates the text that we can see.
		ratio = min(ratio, 1.25)
	}
	return estimator{lastUsage: last, tokenRatio: ratio, largestAccepted: model.largestAccepted}
}
