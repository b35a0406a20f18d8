package compaction

import (
	"cmp"
	"slices"
	"unicode/utf8"

	"github.com/turnmend/turnmend/responses"
)

// readable returns the head as a portable request can carry it: with no
// reasoning and no tools' definitions, and with what depends on an id retold as
// text. Only a reference must stay as it is, and so must the reasoning before one.
func readable(head []piece) []piece {
	var out []piece
	referred := false // later in this run
	for _, p := range slices.Backward(head) {
		it := p.item
		switch {
		case it.IsReasoning():
			if referred {
				out = append(out, p)
			}
		case it.Type == responses.ItemReference || it.Type == responses.Compaction:
			out = append(out, p)
		case it.Kind.Name == "" || it.Kind.HoldsState:
		case it.Type == responses.ImageCall:
			out = append(out, retold(it.Without("result")))
		case !it.Detachable():
			out = append(out, retold(it))
		case it.Get("caller").Exists():
			out = append(out, ours(it.Without("caller")))
		default:
			out = append(out, p)
		}
		referred = it.ByModel() && !it.IsReasoning() && (referred || it.Type == responses.ItemReference)
	}
	slices.Reverse(out)
	return out
}

func retold(it *responses.Item) piece {
	if it.Kind.Call == responses.ComputerCall {
		it = it.Without("output") // a screenshot
	}
	it = editOutput(it.Without("id"), func(text string) string { return text }, true)
	return ours(responses.NewMessage("assistant", "[turnmend: the record of a tool's use]\n"+it.Raw()))
}

// splitProse turns each message or call that is over a size into several
// messages or a shorter call, so that no prose is dropped unread.
func splitProse(pieces []piece, size int) []piece {
	var split []piece
	for _, p := range pieces {
		text := responses.Text(p.item.Get("content"))
		switch {
		case p.tokens > size && p.item.IsCall():
			split = append(split, ours((&masker{listed: map[string]bool{}}).maskArguments(p.item)))
		case p.tokens <= size || p.item.Type != responses.Message || text == "":
			split = append(split, p)
		default:
			for text != "" {
				end := min(len(text), max(size-itemTokens, 1)*bytesPerToken)
				for end < len(text) && !utf8.RuneStart(text[end]) {
					end++
				}
				split, text = append(split, ours(responses.NewMessage(p.item.Role, text[:end]))), text[end:]
			}
		}
	}
	return split
}

// pieceLength returns how many of the pieces go into one request: whole steps
// if one fits, and at least one item.
func pieceLength(unread []piece, size int) int {
	length := 1
	for size -= unread[0].tokens; length < len(unread) && unread[length].tokens <= size; length++ {
		size -= unread[length].tokens
	}
	for length < len(unread) && unread[length].item.Type == responses.ItemReference && !unread[length].item.IsReasoning() {
		length++ // it may need the reasoning before it
	}
	if length == len(unread) {
		return length
	}
	cuts := cutPoints(unread[:length+1])
	return cmp.Or(cuts[len(cuts)-1], length)
}

// standingAlone retells the calls and outputs whose partners are in another request.
func standingAlone(part []piece) []*responses.Item {
	calls, outputs := map[string]bool{}, map[string]bool{}
	for _, p := range part {
		calls[p.item.CallID] = calls[p.item.CallID] || p.item.IsCall()
		outputs[p.item.CallID] = outputs[p.item.CallID] || p.item.IsOutput()
	}
	items := itemsOf(part)
	for at, it := range items {
		if it.CallID != "" && calls[it.CallID] != outputs[it.CallID] {
			items[at] = retold(it).item
		}
	}
	return items
}
