package proxy

import (
	"context"

	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/proxy/internal/reply"
	"github.com/turnmend/turnmend/responses"
)

// sendInSpan sends once, under a span that lasts until the provider's reply has ended.
func (t *turn) sendInSpan(ctx context.Context) (*reply.Reply, error) {
	if !t.record.span.On() {
		return t.send(ctx, t.header)
	}
	span := t.record.span.Send(t.route.Profile.Name, t.record.model, t.target)
	header := t.header
	if !t.report { // a signature may cover the client's traceparent
		header = span.AsParent(header)
	}
	answer, err := t.send(ctx, header)
	switch {
	case err != nil:
		span.EndSend(0, responses.Usage{}, failureOf(reply.End{Progress: reply.Progress{Err: err}}))
	case answer.Rejection != nil:
		span.EndSend(answer.Status, answer.Usage, string(answer.Rejection.Reason))
	default:
		answer.OnEnd(func(end reply.End) { span.EndSend(end.Status, end.Usage, failureOf(end)) })
	}
	return answer, err
}

// failureOf returns the reason or the error code that a reply ended with. A client that leaves is no failure.
func failureOf(end reply.End) string {
	if end.Rejection != nil {
		return string(end.Rejection.Reason)
	}
	if end.Err == nil || clientLeft(end.Err) {
		return ""
	}
	return apierror.Of(end.Err).Code
}
