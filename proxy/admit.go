package proxy

import (
	"context"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/proxy/internal/audit"
	"github.com/turnmend/turnmend/proxy/internal/reply"
)

// admit refuses a request of which no form could pass the audit, before a summary
// is paid for or we answer it ourselves. Report mode only records that it would.
func admit(ctx context.Context, t turn, next handler) (*reply.Reply, error) {
	for _, loss := range audit.Unservable(t.request, t.auditTerms()) {
		refusal := refusalOf(loss)
		t.record.refused(refusal)
		if t.may.intervene {
			t.record.lost(loss.Kind)
			return nil, refusal.fault
		}
	}
	if t.route.speaksChat() && t.kind == diagnostics.KindInputTokens {
		return nil, apierror.NotInChat.With("a request to count tokens")
	}
	if t.route.speaksChat() && t.kind == diagnostics.KindCompact && !t.may.compact {
		return nil, apierror.NotInChat.With("a compaction request while turnmend's own compaction is off")
	}
	return next(ctx, t)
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
