package heal

import (
	"slices"

	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/internal/chat"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

// speaksChat reports whether the sends go as Chat Completions.
func (s *Setup) speaksChat() bool { return s.Options.Profile.Has(responses.SpeaksChat) }

// Chat returns [Session.Next] as a server of Chat Completions gets it, or nil for any other server.
// It fails if that form cannot say the request.
func (s *Session) Chat() (*chat.Request, error) { return s.translate(s.next) }

func (s *Session) translate(send Send) (*chat.Request, error) {
	if !s.setup.speaksChat() {
		return nil, nil
	}
	options := s.setup.Options
	options.Remedies = send.remedies
	return chat.Translate(send.Request, chat.Dialect{Has: options.Has, Owner: s.setup.Owner})
}

func shapesChat(quirk responses.Quirk) bool { return slices.Contains(responses.ChatQuirks(), quirk) }

// chatRemedies puts the remedies for Chat's own form first. Of the others, it keeps those that suit that form.
func (f fault) chatRemedies(others []sanitize.Remedy) []sanitize.Remedy {
	if !f.Invalid() {
		return others
	}
	var remedies []sanitize.Remedy
	if shown := f.ChatQuirks(); shown != nil {
		remedies = quirks(shown...)
	}
	if f.Kind == rejection.UnknownKey && f.names(chat.IsHint) {
		// A server that checks its keys knows few of them, and a turn has only three sends.
		remedies = append(remedies, quirks(responses.NoChatHints)...)
	}
	if f.Kind == rejection.UnknownKey && f.names(holdsReasoning) {
		remedies = append(remedies, quirks(responses.NoReasoningItems)...)
	}
	if f.RefusesSignature() {
		remedies = append(remedies, sanitize.Remedy{Blobs: marks(f.sent, blobOrSignature), Quirks: []responses.Quirk{responses.NeedsCallSignature}})
	}
	for _, remedy := range others {
		remedy.Quirks = slices.DeleteFunc(slices.Clone(remedy.Quirks), func(q responses.Quirk) bool { return !q.SuitsChat() })
		remedies = append(remedies, remedy)
	}
	return remedies
}

func holdsReasoning(key string) bool {
	return key == "reasoning_content" || key == "reasoning_details" || key == "extra_content"
}

// names reports whether the rejection names a key that matches, alone or at the end of a path.
func (f fault) names(matches func(key string) bool) bool {
	endsInKey := func(path []string) bool { return len(path) > 0 && matches(path[len(path)-1]) }
	nameEndsInKey := func(name string) bool { return endsInKey(rejection.ParsePath(name)) }
	return slices.ContainsFunc(f.Paths, endsInKey) || slices.ContainsFunc(f.Names, nameEndsInKey) || nameEndsInKey(f.Path)
}
