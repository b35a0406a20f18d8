package cut

import (
	"slices"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

// Shares of the window for what stays beside a summary. They are ceilings.
const (
	openingShare   = 1.0 / 3
	developerShare = 1.0 / 6
	userShare      = 1.0 / 6
	// startShare is how much of the start all of it may fill, with the summary and the tail.
	startShare = 0.8
	// minKeptShare is left for it even if the opening and the tools fill that.
	minKeptShare = 0.05

	// proposalShare is for the assistant's message that a short one of the user's answers.
	proposalShare = 1.0 / 32

	maxUserTokens     Tokens = 20_000
	maxProposalTokens Tokens = 2000
	// A user's message under this size is often an order that still holds, and costs little to keep.
	shortMessage Tokens = 200
	// minShortTokens is left for such messages even if a small window has no other room.
	minShortTokens Tokens = 1000
	// maxOpening is how many messages can be the first: Codex sends two of its own before the task.
	maxOpening = 4
)

// A keeper chooses what stays of a head beside its summary.
type keeper struct {
	head  View
	stays []bool
	room  Tokens
}

// keep returns the part of the head that a summary does not replace, and the size
// that is left for the ledger. The first message and what holds state always stay.
// The rest shares what room is left: the newest message with what it answers, the
// user's short messages, spared tool results, developer messages, and last the
// user's other messages. What the model has asked for again may go beyond that room.
func (p *Plan) keep() (_ View, ledgerSize Tokens) {
	k := keeper{head: slices.Clone(p.Head), stays: make([]bool, len(p.Head))}
	k.room = p.roomWithin(startShare * p.goal.Start)
	k.keepState(p.view)
	k.keepOpening(p.whole, p.goal.Window.Share(openingShare))
	k.room = max(k.room, p.goal.Window.Share(minKeptShare))

	users := min(p.goal.Window.Share(userShare), maxUserTokens)
	users -= k.keepWithin(k.newestTasks(p.view), users)
	k.keepProposal(p.view[:p.currentTurn], min(p.goal.Window.Share(proposalShare), maxProposalTokens))

	room := max(k.room, 0)
	forShort := min(max(room+p.ledgerSize, p.goal.Window.Share(minKeptShare), minShortTokens), p.goal.Window.Share(userShare), maxUserTokens)
	short := k.keepNewest(isShortTask, forShort)
	ledgerSize = max(p.ledgerSize-max(short-room, 0), 0)

	k.keepSpared(p.spared, p.goal.Window.Share(recentShare))
	k.keepNewest(isInstruction, min(p.goal.Window.Share(developerShare), k.room))
	k.keepNewest(isTask, min(users-short, k.room))

	k.room = p.roomWithin(rereadShare) - k.total()
	k.keepSpared(p.rereads, k.room)
	return k.kept(p.cuts, p.currentTurn), ledgerSize
}

func isTask(s Entry) bool        { return s.Item.IsTask() }
func isShortTask(s Entry) bool   { return s.Tokens < shortMessage && s.Item.IsTask() }
func isInstruction(s Entry) bool { return s.Item.IsInstruction() }

// total returns the size of what stays so far.
func (k *keeper) total() (sum Tokens) {
	for at, s := range k.head {
		if k.stays[at] {
			sum += s.Tokens
		}
	}
	return sum
}

// keepProposal takes a view that ends with the user's newest message. If that is short, as
// "Do that" is, the assistant's message before it stays. Beyond a size it keeps its start and end.
func (k *keeper) keepProposal(view View, size Tokens) {
	if len(view) == 0 || !isShortTask(view[len(view)-1]) {
		return
	}
	at := len(view) - 1
	for at >= 0 && (isTask(view[at]) || isInstruction(view[at])) {
		at--
	}
	if at < 0 || at >= len(k.head) || size < minShortened {
		return
	}
	proposal := k.head[at]
	if proposal.Item.Role != "assistant" || IsSummary(proposal.Item) {
		return
	}
	if proposal.Tokens > size {
		text := responses.CutMiddle(responses.Text(proposal.Item.Get("content")), (size - cutNoteTokens).bytes())
		k.head[at] = Synthetic(responses.NewMessage("assistant", text))
	}
	k.take(at)
}

func (k *keeper) take(at int) {
	if !k.stays[at] {
		k.stays[at] = true
		k.room -= k.head[at].Tokens
	}
}

// keepState keeps what later turns depend on, and what still waits for an answer.
func (k *keeper) keepState(view View) {
	answered := map[string]bool{}
	for _, s := range view {
		if isOutput(s.Item) || s.Item.Type == responses.ApprovalResponse {
			names := references(s.Item)
			answered[names[0]] = true
			answered[names[1]] = true
		}
	}
	superseded := supersededUpdates(k.head)
	for at, s := range k.head {
		waiting := expectsLateAnswer(s.Item) && !answered[linkName(s.Item)]
		needed := holdsState(s.Item) && !superseded[at]
		if needed || waiting {
			k.take(at)
		}
	}
}

// keepOpening keeps the tasks that came before the model's first item.
func (k *keeper) keepOpening(whole View, budget Tokens) {
	count := 0
	for _, s := range whole {
		answered := count > 0 && s.Item.ByModel()
		if answered || count == maxOpening {
			break
		}
		if s.Item.IsTask() {
			count++
		}
	}
	// Each earlier checkpoint has kept them, so they are the head's first.
	var opening []int
	for at, s := range k.head {
		if s.Item.IsTask() && len(opening) < count {
			opening = append(opening, at)
		}
	}
	k.keepWithin(opening, budget)
}

// newestTasks returns where the head has the view's newest task and the user's
// newest message, which are most often one item, unless they stay already.
func (k *keeper) newestTasks(view View) []int {
	var newest []int
	isNewest := true
	for at, s := range slices.Backward(view) {
		if !s.Item.IsTask() {
			continue
		}
		mayGo := at < len(k.head) && !k.stays[at]
		if mayGo && (isNewest || s.Item.IsUser()) {
			newest = append(newest, at)
		}
		if s.Item.IsUser() {
			break
		}
		isNewest = false
	}
	return newest
}

// keepWithin keeps the tasks at some indexes, and returns their size. Beyond a
// budget, the longest keep their start and end.
func (k *keeper) keepWithin(tasks []int, budget Tokens) (kept Tokens) {
	var sizes []Tokens
	var sum Tokens
	for _, at := range tasks {
		sizes = append(sizes, k.head[at].Tokens)
		sum += k.head[at].Tokens
	}
	limit := sum
	if sum > budget {
		limit = commonLimit(sizes, sum-budget)
	}
	for _, at := range tasks {
		k.head[at] = cutTask(k.head[at], limit)
		k.take(at)
		kept += k.head[at].Tokens
	}
	return kept
}

// keepSpared keeps pairs as far as they fit the room. A call whose id cannot be
// removed brings its reasoning along, for which there is a budget.
func (k *keeper) keepSpared(pairs []pair, reasoningBudget Tokens) {
	for _, pair := range pairs {
		reasoning := k.reasoningNeededBy(pair.call)
		fits := pair.tokens+reasoning <= k.room && reasoning <= reasoningBudget
		if fits && standsAlone(k.head[pair.call].Item) {
			k.take(pair.call)
			k.take(pair.result)
			k.room -= reasoning
			reasoningBudget -= reasoning
		}
	}
}

// reasoningNeededBy returns the size of the reasoning that must stay with a call for the sake of its id.
func (k *keeper) reasoningNeededBy(call int) Tokens {
	if !keepsReasoning(k.head[call:call+1], false) {
		return 0
	}
	for at := call - 1; at >= 0 && k.head[at].Item.ByModel(); at-- {
		if k.head[at].Item.IsReasoning() {
			return k.head[at].Tokens
		}
	}
	return 0
}

// keepNewest keeps items of one kind, newest first, as far as they fit a budget. It returns their size.
func (k *keeper) keepNewest(is func(Entry) bool, budget Tokens) (kept Tokens) {
	for at, s := range slices.Backward(k.head) {
		if kept+s.Tokens <= budget && !k.stays[at] && is(s) {
			k.take(at)
			kept += s.Tokens
		}
	}
	return kept
}

// kept returns the items that stay, each with the reasoning that it needs.
func (k *keeper) kept(cuts []int, currentTurn int) View {
	var kept View
	for at := 1; at < len(cuts); at++ {
		var step, reasoning View
		for i := cuts[at-1]; i < cuts[at]; i++ {
			s := k.head[i]
			if !s.Item.ByModel() {
				reasoning = nil
			}
			if s.Item.IsReasoning() {
				reasoning = View{s}
				continue
			}
			if k.stays[i] {
				step = append(append(step, reasoning...), s)
				reasoning = nil
			}
		}
		kept = append(kept, withoutReasoning(step, cuts[at-1] >= currentTurn)...)
	}
	return kept
}

// standsAlone reports whether a call is valid without the program or the approval that led to it.
func standsAlone(call *responses.Item) bool {
	names := references(call)
	return names[1] == "" && names[2] == ""
}

// expectsLateAnswer reports whether an item's answer may come many steps after it.
func expectsLateAnswer(it *responses.Item) bool {
	waitsByType := it.Type == responses.Program || it.Type == responses.ApprovalRequest
	return waitsByType || isUnknownCall(it) || it.Get("async").IsTrue()
}

// holdsState reports whether an item carries something that a summary cannot
// replace. An unknown type is assumed to, unless it is a call or an output.
// A reference goes by its id's prefix.
func holdsState(it *responses.Item) bool {
	if it.Type == responses.ItemReference {
		prefix, _, _ := strings.Cut(it.ID, "_")
		return slices.Contains([]string{"cmp", "mcpl", "tsc", "tso", "at"}, prefix)
	}
	if isCall(it) || isOutput(it) {
		return it.Kind.HoldsState
	}
	return it.Kind.HoldsState || it.Kind.Name == ""
}
