package proxy

import (
	"context"
	"net/http"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/proxy/internal/reply"
	"github.com/turnmend/turnmend/responses"
)

// checkReply holds a reply against its request, where servers get that wrong.
func checkReply(ctx context.Context, t turn, next handler) (*reply.Reply, error) {
	answer, err := next(ctx, t)
	if err != nil || answer.Status != http.StatusOK || !t.checksReplies() {
		return answer, err
	}
	if limit := t.outputCap(t.session.Next().Request); limit > 0 {
		answer.Edit(reply.TokenLimit{Tokens: limit, Repairs: t.record.repairsOfReply()})
	}
	if t.route.Profile.Has(responses.IgnoresToolChoice) && t.session.Next().Request.Settings().DemandsCall() {
		answer.Edit(reply.RequiredCall{Repairs: t.record.repairsOfReply()})
	}
	if answer.Form == reply.Whole && t.request.Get("stream").IsTrue() && t.kind != diagnostics.KindOwnSummary {
		answer.AsStream(t.record.repairsOfReply())
	}
	return answer, nil
}

// checksReplies is false where the client is to get the provider's bytes as they came.
func (t *turn) checksReplies() bool {
	isResponse := !t.atCompactEndpoint()
	return isResponse && t.may.repair && !t.route.Profile.Has(responses.CompleteReplies)
}

func (r *record) repairsOfReply() reply.Repairs {
	if r.replyRepairs == nil {
		r.replyRepairs = reply.Repairs{}
	}
	return r.replyRepairs
}
