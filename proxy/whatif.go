package proxy

import (
	"math"
	"sync/atomic"

	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/responses"
)

const (
	// minCacheable is the shortest prefix that providers cache.
	minCacheable = 1024
	// summaryShare of the window is what a forecast allows for a summary's text, up to maxSummary.
	summaryShare = 0.02
	maxSummary   = 4000
)

// A promptCache remembers how well a provider's prompt cache has worked lately. It is
// safe for concurrent use, and its zero value has seen no hit.
type promptCache struct {
	share atomic.Uint64 // the bits of a float64
}

// hitShare returns how much of the repeated part of a turn the cache served,
// from 0 to 1. A turn that begins to use a checkpoint cannot show that, so it
// gets the share of the turns before it.
func (c *promptCache) hitShare(billed responses.Usage, shape compaction.Shape) float64 {
	usual := math.Float64frombits(c.share.Load())
	repeated := billed.Input - shape.Added
	if shape.NewCut || repeated < minCacheable {
		return usual
	}
	share := min(float64(max(billed.Cached, 0))/float64(repeated), 1)
	c.share.Store(math.Float64bits(usual + (share-usual)/4))
	return share
}

// uncompacted returns the input that a turn would have been billed for with no
// checkpoint. No history could be larger than the window, so it is capped there.
func uncompacted(billed responses.Usage, shape compaction.Shape, hitShare float64) responses.Usage {
	whole := billed.Input + shape.Removed
	if shape.Window > 0 {
		whole = max(min(whole, shape.Window), billed.Input)
	}
	return withWrites(withHits(whole, shape.Added, hitShare), billed)
}

// forecast returns what a turn that went whole would have been billed for with
// compaction on. The history is taken to grow from the target to the start, and
// then to be cut again. Each cut loses the cache and pays for a summary.
func forecast(billed responses.Usage, shape compaction.Shape, hitShare float64) responses.Usage {
	period := shape.Start - shape.Target
	past := billed.Input - shape.Start
	if period <= 0 || past < 0 {
		billed.Output = 0
		return billed
	}
	sinceCut := past % period
	size := shape.Target + sinceCut
	if sinceCut >= shape.Added {
		return withWrites(withHits(size, shape.Added, hitShare), billed)
	}
	summary := withHits(shape.Start, 0, hitShare)
	summary.Output = min(int(float64(shape.Window)*summaryShare), maxSummary)
	return withWrites(summary.Plus(withHits(size, size-shape.Fixed, hitShare)), billed)
}

func withHits(input, added int, hitShare float64) responses.Usage {
	return responses.Usage{Input: input, Cached: int(float64(max(input-added, 0)) * hitShare)}
}

// withWrites takes an estimate to write the same share of its uncached input to the cache as the billed turn did.
func withWrites(estimate, billed responses.Usage) responses.Usage {
	estimate.CountsWrites = billed.CountsWrites
	if uncached := billed.Input - billed.Cached; uncached > 0 {
		share := min(float64(billed.Written)/float64(uncached), 1)
		estimate.Written = int(float64(estimate.Input-estimate.Cached) * share)
	}
	return estimate
}
