package proxy

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/proxy/internal/reply"
	"github.com/turnmend/turnmend/proxy/internal/transport"
	"github.com/turnmend/turnmend/responses"
)

// statusClientLeft is nginx's. It is only logged.
const statusClientLeft = 499

// An ending is how a turn ended for its client.
type ending struct {
	status  int
	outcome diagnostics.Outcome
	fault   string           // the code of our own error
	reason  rejection.Reason // of a rejection, in a stream too
	firstAt time.Time
	usage   responses.Usage

	historyTokens int // the provider's count of the input, or 0 if that holds more than the history
}

// recordReply has the record follow the reply to its end. An error is left for
// the front door to record, together with its own.
func recordReply(ctx context.Context, t turn, next handler) (*reply.Reply, error) {
	answer, err := next(ctx, t)
	if err != nil {
		return nil, err
	}
	t.record.follow(ctx, answer)
	return answer, nil
}

func (r *record) follow(ctx context.Context, answer *reply.Reply) {
	if answer.Rejection != nil {
		r.refusedAs(answer.Rejection.Reason)
	}
	r.awaitRest(answer)
	answer.OnEnd(func(end reply.End) {
		if end.Late {
			r.rejected(*end.Rejection, answer.Header, nil, diagnostics.Relayed)
		}
		r.answered(end)
		if end.Broken {
			r.broke(causeOf(ctx, end.Err))
		} else if end.Err != nil {
			r.failed(end.Err)
		}
	})
}

func (r *record) answered(end reply.End) {
	r.ending.status = end.Status
	r.ending.firstAt = end.FirstAt
	r.ending.usage = end.Usage
	r.ending.historyTokens = countOfHistory(end.Progress)
	switch {
	case end.Rejection != nil:
		r.ending.reason = end.Rejection.Reason
		r.ending.outcome = diagnostics.Rejected
	case r.healed() != "":
		r.ending.outcome = diagnostics.Healed
	default:
		r.ending.outcome = diagnostics.OK
	}
}

// failed records an error of ours that took the place of a reply.
func (r *record) failed(err error) {
	if clientLeft(err) {
		r.ending.status = statusClientLeft
		r.ending.outcome = diagnostics.Cancelled
		return
	}
	fault := apierror.Of(err)
	r.ending.status = fault.Status
	r.ending.fault = fault.Code
	r.ending.outcome = diagnostics.Refused
	if fault.Status == http.StatusBadGateway || fault.Status == http.StatusGatewayTimeout {
		r.ending.outcome = diagnostics.UpstreamFailed
	}
}

// broke records an error in a reply whose status was sent already.
func (r *record) broke(err error) {
	if clientLeft(err) {
		r.ending.outcome = diagnostics.Cancelled
		return
	}
	if errors.Is(err, apierror.UpstreamDropped) {
		err = apierror.StreamCut // of a reply that was passed through
	}
	r.ending.outcome = diagnostics.Broken
	r.ending.fault = apierror.Of(err).Code
}

func clientLeft(err error) bool {
	return errors.Is(err, transport.ErrClientLeft) || errors.Is(err, context.Canceled)
}
