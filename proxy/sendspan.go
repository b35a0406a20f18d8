package proxy

import (
	"context"

	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/proxy/internal/reply"
	"github.com/turnmend/turnmend/responses"
)

// sendInSpan sends once, under a span that lasts until the provider's reply has ended.
func (s *sender) sendInSpan(ctx context.Context) (*reply.Reply, error) {
	if !s.asker.span.On() {
		return s.send(ctx, s.header)
	}
	span := s.asker.span.Send(s.route.Profile.Name, s.asker.model, s.target)
	header := s.header
	if s.may.edit { // a signature may cover the client's traceparent
		header = span.AsParent(header)
	}
	answer, err := s.send(ctx, header)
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
