package proxy

import (
	"slices"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/proxy/internal/audit"
	"github.com/turnmend/turnmend/proxy/internal/heal"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

// A Refusal is why the proxy does not send a request at all.
type Refusal struct {
	Rule        string // require_tools, context_would_be_lost, or the reason that a provider would give
	Explanation string // a sentence for an operator

	fault *apierror.Error
}

func refusalOf(loss audit.Loss) Refusal {
	switch loss.Kind {
	case audit.RequiredTool:
		return Refusal{repairRequireTools, "Refuses a turn that does not offer " + loss.Name + ".", apierror.MissingRequiredTools.With(loss.Name)}
	case audit.History:
		const why = "Refuses a request whose history is on the server, since this provider keeps none, unless the proxy has kept the response that it names."
		return Refusal{string(rejection.PreviousResponseUnsupported), why, apierror.PreviousResponseUnsupported}
	case audit.EncryptedMessage:
		return Refusal{string(rejection.UnsupportedItemType), "Refuses a sub-agent's message that only OpenAI can read.", apierror.EncryptedAgentMessage}
	}
	fault := apierror.ContextWouldBeLost.With(loss)
	return Refusal{fault.Code, "Refuses a request that the model would answer without " + loss.String() + ".", fault}
}

// auditor returns what stands before each send of the turn, or nil if the request goes as it came.
func (t *turn) auditor() func(heal.Send) error {
	if !t.may.edit {
		return nil
	}
	asked, terms, record := t.request, t.auditTerms(), t.record
	if !t.may.findRepairs {
		terms.Profile = responses.Profile{} // the client has chosen its form, so only a checkpoint is judged
	}
	staysWithProvider := t.staysWithProvider()
	return func(send heal.Send) error {
		if staysWithProvider && hoists(send, asked) {
			record.lost(audit.History)
			return apierror.ContextWouldBeLost.With("this request's added tools or system messages in later turns, which read the provider's copy")
		}
		terms.EffortRefused = refusesEffort(asked, terms.Profile, send.Repairs)
		losses := audit.Check(asked, send.Request, terms)
		if len(losses) == 0 {
			return nil
		}
		record.lost(losses[0].Kind)
		return refusalOf(losses[0]).fault
	}
}

func (t *turn) auditTerms() audit.Terms {
	terms := audit.Terms{
		Profile: t.options.Profile, DropTools: t.options.DropTools,
		Summary: t.kind == diagnostics.KindSummary || t.kind == diagnostics.KindOwnSummary,
	}
	if t.kind == diagnostics.KindTurn {
		terms.RequireTools = t.route.RequireTools
	}
	// An operator who switches off the rule for a form says that this server reads that form.
	for _, quirk := range audit.FormQuirks() {
		if slices.Contains(t.route.RulesOff, string(quirk)) {
			terms.Profile.Quirks = slices.DeleteFunc(slices.Clone(terms.Profile.Quirks), func(q responses.Quirk) bool { return q == quirk })
		}
	}
	return terms
}

// refusesEffort reports whether a rejection has called for an edit where the effort is set.
// A rule that serves the profile only gives a request another form, so its edits are no such sign.
func refusesEffort(asked *responses.Request, server responses.Profile, repairs []sanitize.Repair) bool {
	ofItem := false
	for _, repair := range repairs {
		if server.Has(responses.Quirk(repair.Rule)) {
			continue
		}
		if repair.Param == "reasoning" || repair.Param == "reasoning.effort" {
			return true
		}
		ofItem = ofItem || repair.Param == ""
	}
	return ofItem && asked.Has(responses.ConfigurationUpdate)
}

// failedAudit is the state under which a record lists what its turn's forms would have lost.
const failedAudit diagnostics.RepairState = "failed_audit"

func (r *record) lost(kind audit.Kind) {
	r.route.metrics.AuditFailed(string(kind))
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.repairs == nil {
		r.repairs = map[diagnostics.RepairState][]repairCount{}
	}
	counts := r.repairs[failedAudit]
	if at := slices.IndexFunc(counts, func(c repairCount) bool { return c.rule == string(kind) }); at >= 0 {
		counts[at].count++
		return
	}
	r.repairs[failedAudit] = append(counts, repairCount{string(kind), 1})
}
