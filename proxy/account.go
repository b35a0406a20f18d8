package proxy

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/internal/heal"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

// An account is what a negotiation did. It holds nothing of the conversation.
type account struct {
	sends       int
	firstSent   time.Time // less any wait for a compaction
	stalled     time.Duration
	accepted    bool
	repairs     []repair
	wouldRepair []repair // in report mode
	takenBack   []repair
	rejections  []diagnostics.Diagnostic
	compaction  compaction.Result
	uncompacted error // why an overflow could not be healed
}

type repair struct {
	rule  string
	count int
}

// tally counts findings by rule. Those of one rule are next to each other.
func tally(findings []sanitize.Finding) []repair {
	var repairs []repair
	for _, f := range findings {
		if len(repairs) == 0 || repairs[len(repairs)-1].rule != f.Rule {
			repairs = append(repairs, repair{rule: f.Rule})
		}
		repairs[len(repairs)-1].count++
	}
	return repairs
}

// healed lists the reasons of the rejections that the client was spared.
func (a *account) healed() string {
	var reasons []string
	for _, d := range a.rejections {
		if a.accepted && d.Action != diagnostics.Relayed && !slices.Contains(reasons, string(d.Reason)) {
			reasons = append(reasons, string(d.Reason))
		}
	}
	return strings.Join(reasons, ", ")
}

func (n *negotiation) count(rule string, state diagnostics.RepairState) {
	n.countMany(repair{rule, 1}, state)
}

func (n *negotiation) countMany(r repair, state diagnostics.RepairState) {
	n.route.metrics.Repair(r.rule, state, r.count)
	switch state {
	case diagnostics.Applied:
		n.repairs = append(n.repairs, r)
	case diagnostics.Reported:
		n.wouldRepair = append(n.wouldRepair, r)
	case diagnostics.RevertedRepair:
		n.takenBack = append(n.takenBack, r)
	}
}

// settle closes the account, with the final answer if there is one.
func (n *negotiation) settle(final *answer) {
	metrics, state := n.route.metrics, diagnostics.Applied
	if n.report {
		state = diagnostics.Reported
	}
	n.accepted, n.compaction = final != nil && final.rejection == nil, n.compacted()
	for _, r := range tally(n.findings) {
		n.countMany(r, state)
	}
	if n.reverted && n.accepted {
		for _, r := range tally(n.undone) {
			n.countMany(r, diagnostics.RevertedRepair)
		}
	}
	for _, d := range n.rejections {
		if d.Action != diagnostics.Relayed && d.Action != diagnostics.AnsweredItself {
			metrics.Heal(d.Reason, n.accepted)
		}
	}
	if c := n.compaction; n.accepted && c.Before > c.After && n.kind != diagnostics.KindInputTokens {
		metrics.Removed(c.Before - c.After)
	}
	n.remember(n.accepted)
}

func (n *negotiation) diagnose(a *answer) diagnostics.Diagnostic {
	return n.diagnostic(n.kind, a, heal.Blamed(*a.rejection, n.sent))
}

func (n *negotiation) rejected(d diagnostics.Diagnostic) {
	n.route.metrics.Rejected(d)
	n.rejections = append(n.rejections, d)
}

func (c *caller) diagnostic(kind diagnostics.Kind, a *answer, blamed *responses.Item) diagnostics.Diagnostic {
	about := diagnostics.Context{
		RequestID: c.id, Upstream: c.route.Name, Kind: kind, Model: c.model, ItemIndex: -1, Action: diagnostics.Relayed,
		ProviderRequestID: providerRequestID(a),
	}
	if blamed != nil {
		// An unknown type is the client's text.
		about.ItemType = cmp.Or(blamed.Kind.Name, "unknown")
		if kind != diagnostics.KindOwnSummary {
			about.ItemIndex = blamed.Origin
		}
	}
	return diagnostics.NewDiagnostic(*a.rejection, about)
}

func providerRequestID(a *answer) string {
	for _, name := range [...]string{"X-Request-Id", "Apim-Request-Id", "X-Oai-Request-Id", "X-Amzn-Requestid", "X-Github-Request-Id", "Request-Id", "Cf-Ray"} {
		if id := a.Header.Get(name); id != "" {
			return id
		}
	}
	return ""
}
