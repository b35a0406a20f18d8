package proxy

import (
	"context"
	"slices"
	"strings"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/proxy/internal/reply"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

// A Refusal is why the proxy does not send a request at all.
type Refusal struct {
	Rule        string // require_tools, or the reason that a provider would give
	Explanation string // a sentence for an operator

	fault *apierror.Error
}

// admit refuses a request that the provider would answer, and answer wrongly.
// Report mode only records that it would.
func admit(ctx context.Context, t turn, next handler) (*reply.Reply, error) {
	for _, refusal := range refusalsOf(t) {
		t.record.refused(refusal)
		if t.may.intervene {
			return nil, refusal.fault
		}
	}
	return next(ctx, t)
}

func refusalsOf(t turn) []Refusal {
	var refusals []Refusal
	if missing := missingTools(t); len(missing) > 0 && t.kind == diagnostics.KindTurn {
		names := strings.Join(missing, ", ")
		refusals = append(refusals, Refusal{
			Rule: repairRequireTools, Explanation: "Refuses a turn that does not offer " + names + ".",
			fault: apierror.MissingRequiredTools.With(names),
		})
	}
	if namesIgnoredHistory(t) {
		const reason = string(rejection.PreviousResponseUnsupported)
		refusals = append(refusals, Refusal{
			Rule: reason, Explanation: "Refuses a request whose history is on the server, since this provider keeps none, unless the proxy has kept the response that it names.",
			fault: apierror.PreviousResponseUnsupported,
		})
	}
	if t.options.Profile.Has(responses.NoAgentMessages) && slices.ContainsFunc(t.request.Items(), sanitize.IsEncryptedAgentMessage) {
		const reason = string(rejection.UnsupportedItemType)
		refusals = append(refusals, Refusal{
			Rule: reason, Explanation: "Refuses a sub-agent's message that only OpenAI can read.",
			fault: apierror.EncryptedAgentMessage,
		})
	}
	return refusals
}

func namesIgnoredHistory(t turn) bool {
	if t.options.Has(responses.IgnoresServerHistory) {
		return t.request.HistoryOnServer()
	}
	return t.options.Has(responses.KeepsNoHistory) && !t.request.Get("conversation").IsEmpty()
}

// missingTools counts a tool as missing if it would not reach the model.
func missingTools(t turn) []string {
	request := t.request
	if len(t.route.RequireTools) > 0 && t.options.Has(responses.NoHostedTools) {
		request = sanitize.WithoutHostedTools(request)
	}
	return sanitize.MissingTools(request, t.route.RequireTools)
}

// refused counts require_tools like a rule. Any other refusal is named like the rejection that it stands for.
func (r *record) refused(refusal Refusal) {
	if refusal.Rule == repairRequireTools {
		r.repaired(refusal.Rule, repairState(r.route.Report), 1)
	} else if !r.route.Report {
		r.refusedAs(rejection.Reason(refusal.Rule))
	}
}

func repairState(report bool) diagnostics.RepairState {
	if report {
		return diagnostics.Reported
	}
	return diagnostics.Applied
}
