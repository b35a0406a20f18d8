package heal

import (
	"slices"

	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

// lackedAttachments are the quirks of a server that lacks a type of part with no words in it.
var lackedAttachments = map[string]responses.Quirk{
	"input_file": responses.NoFiles, "input_audio": responses.NoAudio, "input_video": responses.NoVideo,
}

func (t target) isPartType() bool {
	return t.item != nil && (t.dotted() == "content.type" || t.dotted() == "output.type")
}

// wordsAsText answers a rejection of a part's type in the way that loses nothing.
func (f fault) wordsAsText(targets []target) []sanitize.Remedy {
	quotesType := slices.ContainsFunc(targets, func(t target) bool { return t.isPartType() && t.byValue })
	if f.Reason != rejection.InvalidContentPart && !quotesType {
		return nil
	}
	return quirks(responses.OnlyPlainParts)
}

// lackedParts puts notes in the place of a type of attachment that the server says it does not know.
func (f fault) lackedParts() []sanitize.Remedy {
	if f.Reason != rejection.InvalidContentPart {
		return nil
	}
	var lacked []responses.Quirk
	for _, it := range f.sent.Items() {
		if !it.IsUser() {
			continue // a type that another role may not have can still be known
		}
		for part := range it.Get("content").All() {
			partType := part.Get("type").Str()
			quirk, isAttachment := lackedAttachments[partType]
			refused := isAttachment && f.Quotes(partType) && !slices.Contains(f.Allowed, partType)
			if refused && !slices.Contains(lacked, quirk) {
				lacked = append(lacked, quirk)
			}
		}
	}
	if lacked == nil {
		return nil
	}
	return []sanitize.Remedy{{Quirks: lacked, Guess: true}}
}
