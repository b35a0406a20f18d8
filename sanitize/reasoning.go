package sanitize

import (
	"github.com/turnmend/turnmend/internal/chat/thought"
	"github.com/turnmend/turnmend/responses"
)

// hasBlobOrText reports whether a reasoning item holds a blob, a signature or text.
func hasBlobOrText(reasoning *responses.Item) bool {
	return !reasoning.Get("encrypted_content").IsEmpty() || !reasoning.Get("signature").IsEmpty() ||
		responses.Text(reasoning.Get("summary")) != "" || responses.Text(reasoning.Get("content")) != ""
}

func dropEmptyReasoning(it *responses.Item) *responses.Item {
	if it.Type == responses.Reasoning && it.ID == "" && !hasBlobOrText(it) {
		return nil
	}
	return it
}

func dropIDLessReasoning(it *responses.Item) *responses.Item {
	if it.Type == responses.Reasoning && it.ID == "" {
		return nil
	}
	return it
}

func stripBlobs(p *pass) {
	unreadable := p.marked(func(r *Remedy) Marks { return r.Blobs })
	if len(unreadable) == 0 {
		return
	}
	p.edit(func(it *responses.Item) *responses.Item {
		if it.Type == responses.Reasoning && unreadable.claim(it.Blob(), &p.credit) {
			it = it.Edited(responses.Edit(it.Value).Delete("encrypted_content").Delete("id"))
		}
		if it.Type == responses.Reasoning && unreadable.claim(it.Get("signature").Str(), &p.credit) {
			it = it.Edited(responses.Edit(it.Value).Delete("signature").Delete("id"))
		}
		return it
	})
}

func stripChatBlobs(p *pass) {
	if !p.Profile.Has(responses.SpeaksChat) {
		each(stripChatBlob)(p)
	}
}

func stripChatBlob(it *responses.Item) *responses.Item {
	if it.Type == responses.Reasoning && thought.IsBlob(it.Get("encrypted_content")) {
		return it.Edited(responses.Edit(it.Value).Delete("encrypted_content").Delete("id"))
	}
	return it
}

func stripReasoningContent(it *responses.Item) *responses.Item {
	if it.Type == responses.Reasoning && !it.Get("content").IsEmpty() {
		return it.Without("content")
	}
	return it
}

func plainReasoning(it *responses.Item) *responses.Item {
	hasParts := it.Get("content").IsArray() && !it.Get("content").IsEmpty()
	if it.Type != responses.Reasoning || hasParts {
		return it
	}
	text := it.Get("content").Str() + responses.Text(it.Get("summary"))
	if text == "" {
		return nil
	}
	return it.With("content", responses.Array(responses.TextPart("reasoning_text", responses.Quote(text))))
}

const lostReasoning = `{"type":"reasoning","summary":[],"content":[{"type":"reasoning_text","text":"[turnmend: the reasoning of this step was not kept.]"}]}`

// addMissingReasoning puts a stand-in at the start of each of the model's replies
// that makes a call before any reasoning. Old replies get one too, so that the prefix stays as it was.
func addMissingReasoning(p *pass) {
	var standIns []insertion
	start := 0
	reasoned := false
	for at, it := range p.items {
		switch {
		case !it.ByModel():
			start = at + 1
			reasoned = false
		case it.IsReasoning():
			reasoned = true
		case it.IsCall() && !reasoned:
			p.recordRepair(it.Origin)
			standIns = append(standIns, insertion{start, responses.NewItem(lostReasoning)})
			reasoned = true
		}
	}
	p.insert(standIns)
}
