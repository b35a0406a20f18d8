package compaction

import (
	"regexp"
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

	maxUserTokens estimatedTokens = 20_000
	// maxOpening is how many messages can be the first: Codex sends two of its own before the task.
	maxOpening = 4
)

// A keeper chooses what stays of a head beside its summary.
type keeper struct {
	head  []sizedItem
	stays []bool
	room  estimatedTokens
}

// keep returns the part of the head that a summary does not replace. The first
// message and what holds state always stay. The rest shares what room is left:
// the newest message, then spared tool results, then developer messages, and
// last the user's older messages.
func (p *plan) keep() []sizedItem {
	k := keeper{head: slices.Clone(p.head), stays: make([]bool, len(p.head))}
	k.room = p.window.share(startShare*p.turn.options.Start) - p.turn.fixedTokens - total(p.tail) - p.summaryTokens() - p.ledgerTokens()
	k.keepState(p.turn.view)
	k.keepOpening(p.turn.whole, p.window.share(openingShare))
	k.room = max(k.room, p.window.share(minKeptShare))

	users := min(p.window.share(userShare), maxUserTokens)
	if newest := p.currentTurn - 1; newest >= 0 && newest < len(k.head) && !k.stays[newest] {
		k.head[newest] = cutMessage(k.head[newest], users)
		k.take(newest)
		users -= k.head[newest].tokens
	}
	for _, pair := range p.spared {
		if pair.tokens <= k.room && standsAlone(k.head[pair.call].item) {
			k.take(pair.call)
			k.take(pair.result)
		}
	}
	k.keepNewest((*responses.Item).IsInstruction, p.window.share(developerShare))
	k.keepNewest(isFromUser, users)
	return k.kept(p.cuts, p.currentTurn)
}

func (k *keeper) take(at int) {
	if !k.stays[at] {
		k.stays[at] = true
		k.room -= k.head[at].tokens
	}
}

// keepState keeps what later turns depend on, and what still waits for an answer.
func (k *keeper) keepState(view []sizedItem) {
	answered := map[string]bool{}
	for _, s := range view {
		if s.item.IsOutput() || s.item.Type == responses.ApprovalResponse {
			names := references(s.item)
			answered[names[0]] = true
			answered[names[1]] = true
		}
	}
	for at, s := range k.head {
		if holdsState(s.item) || expectsLateAnswer(s.item) && !answered[linkName(s.item)] {
			k.take(at)
		}
	}
}

// keepOpening keeps the user's messages that came before the model's first item.
// They hold the task. Beyond a budget, the longest keep their start and end.
func (k *keeper) keepOpening(whole []sizedItem, budget estimatedTokens) {
	count := 0
	for at := 0; at < len(whole) && count < maxOpening && (count == 0 || !whole[at].item.ByModel()); at++ {
		if isFromUser(whole[at].item) {
			count++
		}
	}
	// Each earlier checkpoint has kept them, so they are the head's first.
	var opening []int
	var sizes []estimatedTokens
	var sum estimatedTokens
	for at, s := range k.head {
		if isFromUser(s.item) && len(opening) < count {
			opening = append(opening, at)
			sizes = append(sizes, s.tokens)
			sum += s.tokens
		}
	}
	limit := sum
	if sum > budget {
		limit = commonLimit(sizes, sum-budget)
	}
	for _, at := range opening {
		k.head[at] = cutMessage(k.head[at], limit)
		k.take(at)
	}
}

// keepNewest keeps items of one kind, newest first, as far as they fit a budget and the room.
func (k *keeper) keepNewest(is func(*responses.Item) bool, budget estimatedTokens) {
	for at, s := range slices.Backward(k.head) {
		if !k.stays[at] && is(s.item) && s.tokens <= min(budget, k.room) {
			k.take(at)
			budget -= s.tokens
		}
	}
}

// kept returns the items that stay, each with the reasoning that it needs.
func (k *keeper) kept(cuts []int, currentTurn int) []sizedItem {
	var kept []sizedItem
	for at := 1; at < len(cuts); at++ {
		var step, reasoning []sizedItem
		for i := cuts[at-1]; i < cuts[at]; i++ {
			s := k.head[i]
			if !s.item.ByModel() {
				reasoning = nil
			}
			if s.item.IsReasoning() {
				reasoning = []sizedItem{s}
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

// cutMessage returns a message that is over a size with the middle of its text
// cut out. Its attachments stay while they fit half of that size.
func cutMessage(s sizedItem, size estimatedTokens) sizedItem {
	if s.tokens <= size {
		return s
	}
	content := s.item.Get("content")
	room := size - itemTokens
	var attachments []string
	left := 0
	for part := range content.All() {
		var m measure
		m.add(part)
		if m.content != 0 && room-estimateBytes(m.bytes) >= size/2 {
			attachments = append(attachments, part.Raw())
			room -= estimateBytes(m.bytes)
		} else if m.content != 0 {
			left++
		}
	}
	text := responses.CutMiddle(responses.Text(content), max(room, minTrimmedOutput).bytes())
	if left > 0 {
		text += attachmentsLeftOut
	}
	parts := append([]string{`{"type":"input_text","text":` + responses.Quote(text) + `}`}, attachments...)
	return synthetic(s.item.With("content", responses.Array(parts...)))
}

const attachmentsLeftOut = "\n[turnmend: attachments were left out here to fit]"

// cutNote matches what responses.CutMiddle puts in the place of a text's middle.
var cutNote = regexp.MustCompile(`\n\[turnmend: \d+ bytes were cut here to fit\]\n`)

// uncutCopy returns the index of the item that cutMessage made a message from, or -1.
func uncutCopy(message *responses.Item, items []*responses.Item) int {
	if !isFromUser(message) {
		return -1
	}
	text, lostAttachments := strings.CutSuffix(responses.Text(message.Get("content")), attachmentsLeftOut)
	pieces := cutNote.Split(text, -1)
	if len(pieces) == 1 && !lostAttachments {
		return -1
	}
	start, end := pieces[0], pieces[len(pieces)-1]
	return slices.IndexFunc(items, func(it *responses.Item) bool {
		if it.Type != message.Type || it.Role != message.Role {
			return false
		}
		whole := responses.Text(it.Get("content"))
		if len(pieces) == 1 {
			return whole == text
		}
		return len(whole) > len(start)+len(end) && strings.HasPrefix(whole, start) && strings.HasSuffix(whole, end)
	})
}

// isFromUser counts another agent's message as a user's.
func isFromUser(it *responses.Item) bool { return it.IsUser() || it.Type == responses.AgentMessage }

// standsAlone reports whether a call is valid without the program or the approval that led to it.
func standsAlone(call *responses.Item) bool {
	names := references(call)
	return names[1] == "" && names[2] == ""
}

// expectsLateAnswer reports whether an item's answer may come many steps after it.
func expectsLateAnswer(it *responses.Item) bool {
	return it.Type == responses.Program || it.Type == responses.ApprovalRequest || it.Get("async").IsTrue()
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
