package proxy

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/internal/relay"
	"github.com/turnmend/turnmend/responses"
)

// statusClientLeft is nginx's. It is only logged.
const statusClientLeft = 499

// A record is one request's log line and metrics.
type record struct {
	account
	kind                 diagnostics.Kind
	began, read, firstAt time.Time
	status               int
	outcome              diagnostics.Outcome
	fault                string // the code of our own error
	usage                responses.Usage
}

func (r *record) ended(status int) {
	if r.status, r.outcome = status, diagnostics.OK; r.healed() != "" {
		r.outcome = diagnostics.Healed
	}
}

func (r *record) answered(a *answer) {
	r.usage, r.firstAt = a.usage, a.firstAt
	if r.ended(a.StatusCode); a.rejection != nil {
		r.outcome = diagnostics.Rejected
	}
}

func (r *record) failed(err error) {
	fault := faultOf(err)
	r.status, r.fault = fault.Status, fault.Code
	switch {
	case errors.Is(err, relay.ErrClientLeft), errors.Is(err, context.Canceled):
		r.status, r.fault, r.outcome = statusClientLeft, "", diagnostics.Cancelled
	case fault.Status == http.StatusBadGateway || fault.Status == http.StatusGatewayTimeout:
		r.outcome = diagnostics.UpstreamFailed
	default:
		r.outcome = diagnostics.Refused
	}
}

// cause prefers the client's leaving to the errors that follow from it.
func (x *exchange) cause(err error) error {
	if left := context.Cause(x.call.Context()); err != nil && errors.Is(left, relay.ErrClientLeft) {
		return left
	}
	return err
}

func (x *exchange) finish() { x.record.write(&x.caller) }

func (r *record) write(c *caller) {
	e := diagnostics.Exchange{RequestID: c.id, Kind: r.kind, Outcome: cmp.Or(r.outcome, diagnostics.Cancelled), Duration: time.Since(r.began)}
	if !r.firstAt.IsZero() {
		e.FirstEvent = r.firstAt.Sub(r.began)
	}
	if !r.read.IsZero() && r.sends > 0 {
		e.Overhead = r.firstSent.Sub(r.read)
	}
	upstream := ""
	if c.route != nil {
		upstream = c.route.Name
		c.route.metrics.End(e)
		if r.kind == diagnostics.KindOwnSummary {
			c.route.metrics.SummaryTokens(r.usage.Input, r.usage.Cached, r.usage.Output)
		} else {
			c.route.metrics.Tokens(r.usage.Input, r.usage.Cached, r.usage.Output)
		}
	}
	level := slog.LevelWarn
	if e.Outcome == diagnostics.OK || e.Outcome == diagnostics.Healed || e.Outcome == diagnostics.Cancelled {
		level = slog.LevelInfo
	}
	if handler := c.proxy.log.Handler(); handler.Enabled(context.Background(), level) {
		line := slog.NewRecord(time.Now(), level, "request", 0)
		line.AddAttrs(r.attributes(e, upstream)...)
		_ = handler.Handle(context.Background(), line) // there is nowhere to report a log that fails
	}
}

// attributes leave out the path, the query and all else that a client chooses.
func (r *record) attributes(e diagnostics.Exchange, upstream string) []slog.Attr {
	attrs := append(make([]slog.Attr, 0, 16),
		slog.String("request_id", e.RequestID), slog.String("upstream", upstream), slog.String("kind", string(e.Kind)),
		slog.Int("status", r.status), slog.String("outcome", string(e.Outcome)), slog.Int64("duration_ms", e.Duration.Milliseconds()))
	text := func(key, value string) {
		if value != "" {
			attrs = append(attrs, slog.String(key, value))
		}
	}
	number := func(key string, value int) {
		if value != 0 {
			attrs = append(attrs, slog.Int(key, value))
		}
	}
	text("error", r.fault)
	number("sends", r.sends)
	text("repairs", formatRepairs(r.repairs))
	text("would_repair", formatRepairs(r.wouldRepair))
	text("reverted", formatRepairs(r.takenBack))
	text("healed", r.healed())
	if c := r.compaction; c.Method != "" {
		text("compaction", string(c.Method))
		number("tokens_before", c.Before)
		number("tokens_after", c.After)
	}
	number("stalled_ms", int(r.stalled.Milliseconds()))
	number("input_tokens", r.usage.Input)
	number("cached_tokens", r.usage.Cached)
	number("output_tokens", r.usage.Output)
	if len(r.rejections) > 0 {
		attrs = append(attrs, slog.Any("rejections", r.rejections))
	}
	return attrs
}
