package proxy

import (
	"context"
	"slices"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/proxy/internal/reply"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

const contextManagement = "context_management"

// classify finds what a request is for, and so how it is repaired. The path has
// told the front door only whether it went to /responses.
func classify(ctx context.Context, t turn, next handler) (*reply.Reply, error) {
	t.kind, t.options = classified(t)
	t.record.kind = t.kind
	return next(ctx, t)
}

func classified(t turn) (kind diagnostics.Kind, options sanitize.Options) {
	options = t.route.repairOptions()
	kind, options.Purpose = purposeOf(t)
	options.KeepsChain = kind == diagnostics.KindTurn // see takeOverChain
	lacksManagement := t.route.Profile.ContextManagement == responses.Unsupported
	if lacksManagement && t.usesCheckpoints() && t.request.Get(contextManagement).Exists() {
		options.Remedies = []sanitize.Remedy{{Params: []string{contextManagement}}} // our checkpoints serve it
	}
	return kind, options
}

func (u *Upstream) repairOptions() sanitize.Options {
	options := sanitize.Options{Profile: u.Profile, IDs: u.IDs, Off: u.RulesOff}
	for _, toolType := range u.DropTools {
		if !slices.Contains(u.RequireTools, toolType) { // what is required must reach the model
			options.DropTools = append(options.DropTools, toolType)
		}
	}
	return options
}

func purposeOf(t turn) (diagnostics.Kind, sanitize.Purpose) {
	switch {
	case t.kind != diagnostics.KindTurn:
		return t.kind, sanitize.Auxiliary
	case t.request.EndsInTrigger():
		return diagnostics.KindCompact, sanitize.Turn
	case sanitize.IsSummary(t.request, t.clientHeader, t.route.SummaryPatterns):
		return diagnostics.KindSummary, sanitize.Summary
	}
	return diagnostics.KindTurn, sanitize.Turn
}
