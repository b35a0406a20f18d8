package compaction

import (
	"slices"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

// keep returns the part of a head that stays beside a summary: instructions,
// state, what still waits for an answer, and the user's messages within a budget.
func keep(head, view []piece, userBudget int) []piece {
	answered := map[string]bool{}
	for _, p := range view {
		if names := references(p.item); p.item.IsOutput() || p.item.Type == responses.ApprovalResponse {
			answered[names[0]], answered[names[1]] = true, true
		}
	}
	users := keptUsers(head, userBudget)
	var kept []piece
	pinned := false // a later item of this run stays and must keep its id, which needs the run's reasoning
	for at, p := range slices.Backward(head) {
		it := p.item
		waits := (it.Type == responses.Program || it.Type == responses.ApprovalRequest || it.Get("async").IsTrue()) && !answered[linkName(it)]
		stays := users[at] || it.IsInstruction() || holdsState(it) || waits
		pinned = it.ByModel() && (pinned || stays && it.ID != "" && !it.Detachable())
		switch {
		case pinned && it.IsReasoning():
			kept, pinned = append(kept, p), false
		case stays && !pinned && it.ByModel() && it.Detachable() && it.HasID:
			kept = append(kept, ours(it.Without("id"))) // its reasoning is gone
		case stays:
			kept = append(kept, p)
		}
	}
	slices.Reverse(kept)
	return kept
}

// keptUsers marks the user's messages that fit a budget: the first, and then the newest first.
func keptUsers(head []piece, budget int) []bool {
	stays := make([]bool, len(head))
	take := func(at int) {
		if at >= 0 && !stays[at] && head[at].item.IsUser() && head[at].tokens <= budget {
			stays[at], budget = true, budget-head[at].tokens
		}
	}
	take(slices.IndexFunc(head, func(p piece) bool { return p.item.IsUser() }))
	for at := range slices.Backward(head) {
		take(at)
	}
	return stays
}

// holdsState takes an unknown type to hold some, since a summary may not stand for it.
func holdsState(it *responses.Item) bool {
	if it.Type == responses.ItemReference {
		prefix, _, _ := strings.Cut(it.ID, "_")
		return slices.Contains([]string{"cmp", "mcpl", "tsc", "tso", "at"}, prefix)
	}
	return it.Kind.HoldsState || it.Kind.Name == ""
}
