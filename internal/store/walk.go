package store

// A nodeRequest asks for a node and its ancestors: the values of the first so
// many, and only the links of the rest.
type nodeRequest struct {
	id     tag
	values int
}

// walk calls visit for each node that the requests lead to. Visit returns the
// node's record, or nil to end the chain. A node is visited again only for a
// request that needs more values from it, so a circle ends too.
func walk(requests []nodeRequest, visit func(nodeRequest) record) {
	asked := map[tag]int{}
	for _, next := range requests {
		for next.id != noParent {
			if values, visited := asked[next.id]; visited && values >= next.values {
				break
			}
			asked[next.id] = next.values
			r := visit(next)
			if !r.present() {
				break
			}
			next = nodeRequest{r.parent(), max(next.values-1, 0)}
		}
	}
}

// fetched is what one Read has had from a backend. An absent node has an empty record.
type fetched map[tag]fetchedNode

type fetchedNode struct {
	record   record
	linkOnly bool // the record is cut short after its header
}

// missing returns where the requests' chains lead beyond what has been fetched.
func (f fetched) missing(requests []nodeRequest) []nodeRequest {
	var missing []nodeRequest
	walk(requests, func(request nodeRequest) record {
		node, known := f[request.id]
		lacksValue := node.linkOnly && request.values > 0
		if !known || lacksValue {
			missing = append(missing, request)
			return nil
		}
		return node.record
	})
	return missing
}

// answer puts the values in the order of each request's chain.
func (f fetched) answer(requests []nodeRequest, values map[tag]string) []Found {
	answers := make([]Found, len(requests))
	whole := map[tag]bool{noParent: true}
	for at, request := range requests {
		answers[at].Whole = f.isWhole(request.id, whole)
		id := request.id
		// No chain has more values than were fetched, unless its links make a circle.
		for range min(request.values, len(values)) {
			value, ok := values[id]
			if !ok {
				break
			}
			answers[at].Values = append(answers[at].Values, value)
			id = f[id].record.parent()
		}
	}
	return answers
}

// isWhole reports whether a node and all its ancestors are present. It notes
// the answer in known for each node that it passes.
func (f fetched) isWhole(id tag, known map[tag]bool) bool {
	var passed []tag
	for f[id].record.present() {
		if _, seen := known[id]; seen {
			break
		}
		known[id] = false // which is the answer if the chain comes back here
		passed = append(passed, id)
		id = f[id].record.parent()
	}
	whole := known[id]
	for _, id := range passed {
		known[id] = whole
	}
	return whole
}

// stamps returns those of a node and its ancestors, up to one that is absent.
func (f fetched) stamps(id tag) []Stamp {
	var stamps []Stamp
	for r := f[id].record; r.present() && len(stamps) < len(f); r = f[r.parent()].record {
		stamps = append(stamps, Stamp(r[sumOffset:parentOffset]))
	}
	return stamps
}
