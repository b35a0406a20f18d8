package cut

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

	maxUserTokens Tokens = 20_000
	// maxOpening is how many messages can be the first: Codex sends two of its own before the task.
	maxOpening = 4
)

// A keeper chooses what stays of a head beside its summary.
type keeper struct {
	head  View
	stays []bool
	room  Tokens
}

// keep returns the part of the head that a summary does not replace. The first
// message and what holds state always stay. The rest shares what room is left:
// the newest message, then spared tool results, then developer messages, and
// last the user's older messages.
func (p *Plan) keep() View {
	k := keeper{head: slices.Clone(p.Head), stays: make([]bool, len(p.Head))}
	k.room = p.goal.Window.Share(startShare*p.goal.Start) - p.goal.Fixed - p.Tail.Total() - p.SummaryTokens() - p.ledgerTokens()
	k.keepState(p.view)
	k.keepOpening(p.whole, p.goal.Window.Share(openingShare))
	k.room = max(k.room, p.goal.Window.Share(minKeptShare))

	users := min(p.goal.Window.Share(userShare), maxUserTokens)
	newest := p.currentTurn - 1
	newestInHead := newest >= 0 && newest < len(k.head)
	if newestInHead && !k.stays[newest] {
		k.head[newest] = cutMessage(k.head[newest], users)
		k.take(newest)
		users -= k.head[newest].Tokens
	}
	for _, pair := range p.spared {
		if pair.tokens <= k.room && standsAlone(k.head[pair.call].Item) {
			k.take(pair.call)
			k.take(pair.result)
		}
	}
	k.keepNewest((*responses.Item).IsInstruction, p.goal.Window.Share(developerShare))
	k.keepNewest(isFromUser, users)
	return k.kept(p.cuts, p.currentTurn)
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
		if s.Item.IsOutput() || s.Item.Type == responses.ApprovalResponse {
			names := references(s.Item)
			answered[names[0]] = true
			answered[names[1]] = true
		}
	}
	for at, s := range k.head {
		waiting := expectsLateAnswer(s.Item) && !answered[linkName(s.Item)]
		if holdsState(s.Item) || waiting {
			k.take(at)
		}
	}
}

// keepOpening keeps the user's messages that came before the model's first item.
// They hold the task. Beyond a budget, the longest keep their start and end.
func (k *keeper) keepOpening(whole View, budget Tokens) {
	count := 0
	for _, s := range whole {
		answered := count > 0 && s.Item.ByModel()
		if answered || count == maxOpening {
			break
		}
		if isFromUser(s.Item) {
			count++
		}
	}
	// Each earlier checkpoint has kept them, so they are the head's first.
	var opening []int
	var sizes []Tokens
	var sum Tokens
	for at, s := range k.head {
		if isFromUser(s.Item) && len(opening) < count {
			opening = append(opening, at)
			sizes = append(sizes, s.Tokens)
			sum += s.Tokens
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
func (k *keeper) keepNewest(is func(*responses.Item) bool, budget Tokens) {
	for at, s := range slices.Backward(k.head) {
		fits := s.Tokens <= min(budget, k.room)
		if fits && !k.stays[at] && is(s.Item) {
			k.take(at)
			budget -= s.Tokens
		}
	}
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

// cutMessage returns a message that is over a size with the middle of its text
// cut out. Its attachments stay while they fit half of that size.
func cutMessage(s Entry, size Tokens) Entry {
	if s.Tokens <= size {
		return s
	}
	content := s.Item.Get("content")
	room := size - itemTokens
	var attachments []string
	left := 0
	for part := range content.All() {
		var m measure
		m.add(part)
		if m.content != 0 && room-EstimateBytes(m.bytes) >= size/2 {
			attachments = append(attachments, part.Raw())
			room -= EstimateBytes(m.bytes)
		} else if m.content != 0 {
			left++
		}
	}
	text := responses.CutMiddle(responses.Text(content), max(room, minTrimmedOutput).bytes())
	if left > 0 {
		text += attachmentsLeftOut
	}
	parts := append([]string{inputText(text)}, attachments...)
	return Synthetic(s.Item.With("content", responses.Array(parts...)))
}

const attachmentsLeftOut = "\n[turnmend: attachments were left out here to fit]"

// cutNote matches what responses.CutMiddle puts in the place of a text's middle.
var cutNote = regexp.MustCompile(`\n\[turnmend: \d+ bytes were cut here to fit\]\n`)

// UncutCopy returns the index of the item that cutMessage made a message from, or -1.
func UncutCopy(message *responses.Item, items []*responses.Item) int {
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
