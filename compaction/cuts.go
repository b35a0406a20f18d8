package compaction

import "github.com/turnmend/turnmend/responses"

// cutPoints returns where a view can be cut, starting with 0: between steps,
// and where nothing after refers to anything before.
func cutPoints(view []piece) []int {
	reach := make([]int, len(view)) // the last item that refers to each
	latest := map[string]int{}
	for at, p := range view {
		for _, name := range references(p.item) {
			if from, ok := latest[name]; ok {
				reach[from] = at
			}
		}
		if name := linkName(p.item); name != "" {
			latest[name] = at
		}
	}
	cuts, open := []int{0}, 0
	for at := 1; at < len(view); at++ {
		open = max(open, reach[at-1])
		if it := view[at].item; open < at && !it.IsOutput() && (!it.ByModel() || !view[at-1].item.ByModel()) {
			cuts = append(cuts, at)
		}
	}
	return cuts
}

// linkName returns the name by which later items refer to one, or "".
func linkName(it *responses.Item) string {
	switch {
	case it.IsCall():
		return it.CallID
	case it.Type == responses.ApprovalRequest:
		return it.ID
	}
	return ""
}

// references returns the link names that an item refers to; some may be "".
func references(it *responses.Item) [3]string {
	var names [3]string
	if it.Type == responses.Message || it.Type == responses.Reasoning {
		return names
	}
	if it.IsOutput() {
		names[0] = it.CallID
	}
	names[1], names[2] = it.Get("approval_request_id").Str(), it.Get("caller").Get("caller_id").Str()
	return names
}
