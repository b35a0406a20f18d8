package cut

import (
	"slices"

	"github.com/turnmend/turnmend/responses"
)

// cutPoints returns where a view can be cut, starting with 0: between steps,
// and where nothing after refers to anything before.
func cutPoints(view View) []int {
	lastReferrer := make([]int, len(view)) // for each item, the last one that refers to it
	latest := map[string]int{}
	for at, s := range view {
		for _, name := range references(s.Item) {
			if from, ok := latest[name]; ok {
				lastReferrer[from] = at
			}
		}
		if name := linkName(s.Item); name != "" {
			latest[name] = at
		}
	}
	cuts := []int{0}
	linkedUntil := 0 // the last item that refers to any before this one
	for at := 1; at < len(view); at++ {
		linkedUntil = max(linkedUntil, lastReferrer[at-1])
		if linkedUntil < at && StartsStep(view[at-1].Item, view[at].Item) {
			cuts = append(cuts, at)
		}
	}
	return cuts
}

// StartsStep reports whether an item begins a new step. A step is one item of the
// client's or a run of the model's, with the outputs that follow. Checkpoints are
// stored at these places, so none may be taken away.
func StartsStep(previous, it *responses.Item) bool {
	continuesRun := previous.ByModel() && it.ByModel()
	return !it.IsOutput() && !continuesRun
}

// MayEndHead reports whether a head can end between two items, in this history or in one
// that shares only the first. There the user may have written where here the model goes on.
func MayEndHead(previous, it *responses.Item) bool {
	if StartsStep(previous, it) {
		return true
	}
	needsSequel := previous.IsCall() || previous.IsReasoning()
	return !it.IsOutput() && !needsSequel
}

// firstUnread returns the index of the first output that the model has not yet
// answered, or the view's length. The user may have written since it came.
func firstUnread(view View) int {
	first := len(view)
	for at, s := range slices.Backward(view) {
		if s.Item.ByModel() {
			break
		}
		if isOutput(s.Item) {
			first = at
		}
	}
	return first
}

// linkName returns the name by which later items refer to one, or "".
func linkName(it *responses.Item) string {
	switch {
	case isCall(it):
		return it.CallID
	case it.Type == responses.ApprovalRequest:
		return it.ID
	}
	return ""
}

// references returns the link names that an item refers to: its call, its
// approval request and its caller. Any may be "".
func references(it *responses.Item) [3]string {
	var names [3]string
	if it.Type == responses.Message || it.Type == responses.Reasoning {
		return names
	}
	if isOutput(it) {
		names[0] = it.CallID
	}
	names[1] = it.Get("approval_request_id").Str()
	names[2] = it.Get("caller").Get("caller_id").Str()
	return names
}
