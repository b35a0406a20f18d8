package proxy

import (
	"slices"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/proxy/internal/reply"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

// hoistingRules move what items say into the request's own fields, which no later turn inherits.
var hoistingRules = []responses.Quirk{responses.NoUpdates, responses.NoAdditionalTools, responses.OneSystemMessage}

// takeOverChain marks a response's id as ours if the provider's copy of its history
// lacks something. A turn that names it is then expanded, or else is a miss.
func (s *sender) takeOverChain(answer *reply.Reply) {
	providerMayKeep := !s.route.Profile.Has(responses.KeepsNoHistory) && !s.request.Get("store").IsFalse()
	isFetchedLater := s.request.Get("background").IsTrue() // by the provider's id
	if s.kind == diagnostics.KindTurn && s.may.edit && providerMayKeep && !isFetchedLater && s.hoisted() {
		answer.Edit(reply.MarkedID())
	}
}

func (s *sender) hoisted() bool {
	sent := s.session.Next()
	hoists := func(r sanitize.Repair) bool { return slices.Contains(hoistingRules, responses.Quirk(r.Rule)) }
	return slices.ContainsFunc(sent.Repairs, hoists) || sent.Translated() && s.session.Base().ItemsDefineTools()
}
