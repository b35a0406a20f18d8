package proxy

import (
	"slices"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/proxy/internal/heal"
	"github.com/turnmend/turnmend/proxy/internal/reply"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

// hoistingRules move what items say into the request's own fields, which no later turn inherits.
var hoistingRules = []responses.Quirk{responses.NoUpdates, responses.NoAdditionalTools, responses.OneSystemMessage}

// takeOverChain marks a response's id as ours if the provider's copy of its history
// lacks something. A turn that names it is then expanded, or else is a miss.
func (s *sender) takeOverChain(answer *reply.Reply) {
	if s.may.edit && s.providerMayKeep() && hoists(s.session.Next(), s.session.Base()) {
		answer.Edit(reply.MarkedID())
	}
}

func (t *turn) providerMayKeep() bool {
	return t.kind == diagnostics.KindTurn && !t.route.Profile.Has(responses.KeepsNoHistory) && !t.request.Get("store").IsFalse()
}

// staysWithProvider reports whether later turns will read the provider's copy of the history,
// whatever we do. A background response is fetched by the provider's id, and a conversation names none.
func (t *turn) staysWithProvider() bool {
	return t.providerMayKeep() && (t.request.Get("background").IsTrue() || !t.request.Get("conversation").IsEmpty())
}

// hoists reports whether a send holds in its fields what a request held in its items.
func hoists(send heal.Send, from *responses.Request) bool {
	isHoisting := func(r sanitize.Repair) bool { return slices.Contains(hoistingRules, responses.Quirk(r.Rule)) }
	return slices.ContainsFunc(send.Repairs, isHoisting) || send.Translated() && from.ItemsDefineTools()
}
