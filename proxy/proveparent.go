package proxy

import (
	"context"
	"math"
	"slices"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/proxy/internal/kept"
	"github.com/turnmend/turnmend/proxy/internal/provider"
	"github.com/turnmend/turnmend/proxy/internal/reply"
	"github.com/turnmend/turnmend/responses"
)

// answerIfParentIsShown has an unknown server show that it has a parent which is
// left to it, since many would answer as if there were none.
func (k *keeping) answerIfParentIsShown(ctx context.Context, next handler) (*reply.Reply, error) {
	parent := k.request.Get("previous_response_id").Str()
	if parent == "" || k.trustsProvider() || !k.may.send || !k.may.intervene {
		return next(ctx, k.turn)
	}
	holding := k.route.client.Holds(ctx, k.target, k.header, parent)
	isWarmUp := k.socket != nil && k.request.Get("generate").IsFalse() // the turn that continues it is checked
	tokens, countable := k.lookup.TokensWithoutParent(k.request)
	k.counted = holding == provider.Unshown && !isWarmUp
	cannotShow := k.counted && (!countable || k.kind != diagnostics.KindTurn)
	if holding == provider.NotHeld || cannotShow {
		return nil, k.missed(k.lookup.MissingParent())
	}
	if !k.counted || k.lookup.ParentWasCounted() {
		return k.answerFromParent(ctx, next, tokens)
	}
	// Until a chain has been shown once, the client sees nothing that may stand on lost context.
	k.origin.unproven = true
	waiting := *k
	return k.keepingAlive(ctx, func(ctx context.Context, _ turn) (*reply.Reply, error) {
		return waiting.answerFromParent(ctx, next, tokens)
	})
}

// answerFromParent turns each sign that the provider has not read the parent into a miss.
func (k *keeping) answerFromParent(ctx context.Context, next handler, tokens int) (*reply.Reply, error) {
	miss := k.lookup.MissingParent()
	var stops func(rejection.Rejection) bool
	if slices.ContainsFunc(k.request.Items(), (*responses.Item).IsOutput) {
		stops = showsLostParent // a stand-in for an output's call would hide that the parent was not read
	}
	answer, stopped, err := k.tryProvider(ctx, next, stops)
	if err == nil && answer.Rejection != nil && showsLostParent(*answer.Rejection) {
		if !stopped && answer.Rejection.Code == apierror.PreviousResponseNotFound.Code {
			return answer, nil
		}
		return nil, k.missed(miss)
	}
	if err != nil || !k.counted {
		return answer, err
	}
	if err := answer.RequireParent(k.countToExceed(ctx, answer, tokens), miss); err != nil {
		return nil, k.missed(err)
	}
	return answer, nil
}

// showsLostParent reports whether a rejection shows that a provider has not read a parent.
func showsLostParent(r rejection.Rejection) bool {
	reasons := []rejection.Reason{rejection.OrphanToolOutput, rejection.PreviousResponseNotFound, rejection.PreviousResponseUnsupported}
	return slices.Contains(reasons, r.Reason)
}

// countToExceed returns what a reply's input count must be over. A count over tokens may also come
// from a hidden prompt, or be a constant. So a chain's first is compared with the count without the parent.
func (k *keeping) countToExceed(ctx context.Context, answer *reply.Reply, tokens int) int {
	failsAnyway := answer.Rejection != nil || answer.Settled && answer.Usage.Input <= tokens
	if !k.origin.unproven || failsAnyway {
		return tokens
	}
	alone := k.countWithoutParent(ctx)
	if alone <= 0 {
		return math.MaxInt // nothing can show the parent
	}
	return max(tokens, alone+kept.TemplateTokens)
}

// countWithoutParent sends the request alone, for the shortest reply that providers allow. It returns 0 if that gives no count.
func (k *keeping) countWithoutParent(ctx context.Context) int {
	alone := k.request.Without("previous_response_id").Without("reasoning")
	alone = alone.With("max_output_tokens", "16").With("store", "false").With("stream", "true")
	body, err := k.summarizer().Summarize(ctx, alone, false)
	if err != nil {
		return 0
	}
	return responses.ReadUsage([]byte(body)).Input
}
