package compaction

import (
	"slices"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

// keep returns the part of a head that stays beside a summary: instructions,
// state, what still waits for an answer, and the user's messages within a budget.
func keep(head, view []sizedItem, userBudget estimatedTokens) []sizedItem {
	answered := map[string]bool{}
	for _, s := range view {
		if s.item.IsOutput() || s.item.Type == responses.ApprovalResponse {
			names := references(s.item)
			answered[names[0]] = true
			answered[names[1]] = true
		}
	}
	users := keptUsers(head, userBudget)
	var kept []sizedItem
	needsReasoning := false // a later item of this run stays and must keep its id, which needs the run's reasoning
	for at, s := range slices.Backward(head) {
		it := s.item
		waits := expectsLateAnswer(it) && !answered[linkName(it)]
		stays := users[at] || it.IsInstruction() || holdsState(it) || waits
		keepsID := stays && it.ID != "" && !it.Detachable()
		needsReasoning = it.ByModel() && (needsReasoning || keepsID)
		if needsReasoning && it.IsReasoning() {
			kept = append(kept, s)
			needsReasoning = false
			continue
		}
		if !stays {
			continue
		}
		if !needsReasoning && it.ByModel() && it.Detachable() && it.HasID {
			s = synthetic(it.Without("id")) // a provider rejects the id without its reasoning
		}
		kept = append(kept, s)
	}
	slices.Reverse(kept)
	return kept
}

// expectsLateAnswer reports whether an item's answer may come many steps after it.
func expectsLateAnswer(it *responses.Item) bool {
	return it.Type == responses.Program || it.Type == responses.ApprovalRequest || it.Get("async").IsTrue()
}

// keptUsers marks the user's messages that fit a budget: the first, and then the newest first.
func keptUsers(head []sizedItem, budget estimatedTokens) []bool {
	stays := make([]bool, len(head))
	take := func(at int) {
		if at >= 0 && !stays[at] && head[at].item.IsUser() && head[at].tokens <= budget {
			stays[at] = true
			budget -= head[at].tokens
		}
	}
	take(slices.IndexFunc(head, func(s sizedItem) bool { return s.item.IsUser() }))
	for at := range slices.Backward(head) {
		take(at)
	}
	return stays
}

// holdsState reports whether an item carries something that a summary cannot
// replace. An unknown type is assumed to, and a reference goes by its id's prefix.
func holdsState(it *responses.Item) bool {
	if it.Type == responses.ItemReference {
		prefix, _, _ := strings.Cut(it.ID, "_")
		return slices.Contains([]string{"cmp", "mcpl", "tsc", "tso", "at"}, prefix)
	}
	return it.Kind.HoldsState || it.Kind.Name == ""
}
