package compaction

import "github.com/turnmend/turnmend/responses"

// A Shape holds the sizes from which a turn can be priced as if it had been
// compacted otherwise. They are estimates of the provider's counts.
type Shape struct {
	Removed int  // by the checkpoint in use
	Covered int  // items at the history's start that it stands for
	Added   int  // since the request before: the model's last reply, and what follows it
	Fixed   int  // the instructions and tools, which no cut changes
	NewCut  bool // the request before did not use this checkpoint

	// A history is cut at Start, down to Target. All three are 0 if no window is known.
	Window, Start, Target int
}

// Shape describes what Request returns.
func (t *Turn) Shape() Shape {
	count := t.estimator().toCounted
	g := t.goal(AtThreshold)
	repeated := t.repeatedItems()
	return Shape{
		Removed: int(count(t.historyTokens - t.viewTokens)),
		Covered: t.base.length,
		Added:   int(count(t.whole[repeated:].Total())),
		Fixed:   int(count(t.fixedTokens)),
		NewCut:  t.checkpoint != nil && t.writtenBefore(t.base, t.checkpoint) > repeated,
		Window:  int(t.window()),
		Start:   int(g.start),
		Target:  int(max(countedTokens(float64(g.window)*t.options.Target), count(t.fixedTokens))),
	}
}

// repeatedItems returns how many items the request before this one held: those
// before the model's last reply.
func (t *Turn) repeatedItems() int { return responses.NewestStep(t.history.items) }
