package cut

import (
	"slices"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

const (
	breakpointKey = "prompt_cache_breakpoint"
	// maxBreakpoints is how many a provider writes for one request.
	maxBreakpoints = 4
)

// WithBreakpoints returns the view with a cache breakpoint on the last stub before each of
// some ends. Some caches match only at one. Other providers reject it, so it is set only if
// the client's own items have one.
func (view View) WithBreakpoints(clients []*responses.Item, ends ...int) View {
	count := 0
	for _, it := range clients {
		count += breakpointsIn(it)
	}
	if count == 0 {
		return view
	}
	marked := slices.Clone(view)
	for _, end := range ends[:min(len(ends), max(maxBreakpoints-count, 0))] {
		for at, s := range slices.Backward(view[:min(end, len(view))]) {
			if s.IsSynthetic() && takesParts(s.Item) && isHidden(s.Item) {
				marked[at].Item = withBreakpoint(s.Item)
				break
			}
		}
	}
	return marked
}

// breakpointsIn reads an item that has none only once, however often it is resent.
func breakpointsIn(it *responses.Item) int {
	if it.Passed(responses.HasNoBreakpoint) || it.ByModel() {
		return 0
	}
	count := strings.Count(it.Raw(), `"`+breakpointKey+`"`)
	if count == 0 {
		it.MarkPassed(responses.HasNoBreakpoint)
	}
	return count
}

func withBreakpoint(stub *responses.Item) *responses.Item {
	part := inputText(textOfOutput(stub.Get("output")))
	return stub.With("output", responses.Array(responses.Set(part, breakpointKey, `{"mode":"explicit"}`)))
}
