package store

// A nodeRequest asks for a node and its ancestors: the values of the first so
// many, and only the links of the rest.
type nodeRequest struct {
	id     tag
	values int
}

// fetched is what one Read has had from a backend. Its nodes point to their
// parents, so that only the first walk of a chain looks each one up.
type fetched struct {
	nodes map[tag]*fetchedNode
	walks int
}

type fetchedNode struct {
	id       tag
	record   record       // empty if the node is absent
	parent   *fetchedNode // nil if it is absent, or first in its chain
	answered bool
	linkOnly bool // the record is cut short after its header

	walk   int // the last that passed it
	values int // the most that were asked of it in that walk

	value  string
	opened bool

	judged, whole bool
}

func newFetched() *fetched { return &fetched{nodes: map[tag]*fetchedNode{}} }

func (f *fetched) node(id tag) *fetchedNode {
	n := f.nodes[id]
	if n == nil {
		n = &fetchedNode{id: id}
		f.nodes[id] = n
	}
	return n
}

// set takes in a backend's answer.
func (f *fetched) set(n *fetchedNode, r record, linkOnly bool) {
	n.record = r
	n.answered = true
	n.linkOnly = linkOnly
	n.parent = nil
	if r.present() && r.parent() != noParent {
		n.parent = f.node(r.parent())
	}
}

// lacks reports whether the backend must be asked, for a request that needs so many values.
func (n *fetchedNode) lacks(values int) bool { return !n.answered || n.linkOnly && values > 0 }

// walk calls visit for each node that the requests lead to, with the number of
// values that are needed from there on. Visit returns false to end the chain. A node is
// visited again only for a request that needs more values from it, so a circle ends too.
func (f *fetched) walk(requests []nodeRequest, visit func(n *fetchedNode, values int) bool) {
	f.walks++
	for _, request := range requests {
		values := request.values
		for n := f.node(request.id); n != nil; n = n.parent {
			if n.walk == f.walks && n.values >= values {
				break
			}
			n.walk = f.walks
			n.values = values
			if !visit(n, values) {
				break
			}
			values = max(values-1, 0)
		}
	}
}

// missing returns where the requests' chains lead beyond what has been fetched.
func (f *fetched) missing(requests []nodeRequest) []nodeRequest {
	var missing []nodeRequest
	f.walk(requests, func(n *fetchedNode, values int) bool {
		if n.lacks(values) {
			missing = append(missing, nodeRequest{n.id, values})
			return false
		}
		return true
	})
	return missing
}

// answer returns what is known of a node's chain. No chain is longer than what was fetched, unless it is a circle.
func (f *fetched) answer(id tag, want Want) Found {
	first := f.node(id)
	found := Found{Whole: first.isWhole()}
	count := min(want.Values, len(f.nodes))
	for n := first; n != nil && n.opened && len(found.Values) < count; n = n.parent {
		found.Values = append(found.Values, n.value)
	}
	if !want.Stamps {
		return found
	}
	for n := first; n != nil && n.record.present() && len(found.Stamps) < len(f.nodes); n = n.parent {
		found.Stamps = append(found.Stamps, Stamp(n.record[sumOffset:parentOffset]))
	}
	return found
}

// isWhole reports whether a node and all its ancestors are present. It notes the answer in each node that it passes.
func (n *fetchedNode) isWhole() bool {
	end := n
	for ; end != nil && end.record.present() && !end.judged; end = end.parent {
		end.judged = true // as not whole, which is the answer if the chain comes back here
	}
	if end != nil && !end.whole {
		return false
	}
	for ; n != end; n = n.parent {
		n.whole = true
	}
	return true
}
