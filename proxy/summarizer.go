package proxy

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/proxy/internal/reply"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

// outcomeReported is a compaction that was due, in report mode.
const outcomeReported compaction.Outcome = "reported"

// A summarizer makes summary requests in a caller's name, after its turn too.
type summarizer struct {
	caller       *caller
	maxSilence   time.Duration
	conversation string // its id, for the log
}

func (t *turn) summarizer() *summarizer {
	return &summarizer{caller: t.caller, conversation: t.record.conversationID()}
}

// WithMaxSilence implements compaction.TimedSummarizer.
func (s *summarizer) WithMaxSilence(limit time.Duration) compaction.Summarizer {
	timed := *s
	timed.maxSilence = limit
	return &timed
}

// summaryRefused is a rejection that is about the account or the service, and
// so is news for a client that waits for the summary.
type summaryRefused struct {
	answer  *reply.Reply
	outcome compaction.Outcome
}

func (e *summaryRefused) Error() string { return string(e.answer.Rejection.Reason) }

func (e *summaryRefused) Unwrap() error { return e.outcome }

// RetryAfter returns the wait that the provider asked for, or 0.
func (e *summaryRefused) RetryAfter() time.Duration {
	if e.outcome != compaction.Unreachable {
		return 0
	}
	value := e.answer.Header.Get("Retry-After")
	if date, err := http.ParseTime(value); err == nil {
		return max(time.Until(date), 0)
	}
	wait, _ := time.ParseDuration(value + "s") // what is no number asks for none
	return max(wait, 0)
}

// Summarize implements compaction.Summarizer. Its request is repaired and healed like any other.
func (s *summarizer) Summarize(ctx context.Context, request *responses.Request, portable bool) (string, error) {
	t := s.newTurn(ctx, request, portable)
	defer t.record.write()
	answer, err := summaryChain()(ctx, t)
	if err != nil {
		t.record.failed(err)
		return "", compaction.Unreachable
	}
	body := answer.Finish()
	answer.Close()
	switch r := answer.Rejection; {
	case r == nil:
		return string(body), nil
	case answer.Overflowed():
		return "", compaction.ErrTooLong
	case r.Temporary():
		return "", &summaryRefused{answer, compaction.Unreachable}
	case !r.Invalid():
		return "", &summaryRefused{answer, compaction.Rejected}
	}
	return "", compaction.Rejected
}

func (s *summarizer) newTurn(ctx context.Context, request *responses.Request, portable bool) turn {
	t := turn{caller: s.forSummary(), kind: diagnostics.KindOwnSummary, request: request, options: s.caller.route.repairOptions()}
	if portable {
		t.options.Purpose = sanitize.Summary
	}
	if t.route.SummaryModel != "" && request.Get("model").Str() == t.route.SummaryModel {
		t.model = t.route.SummaryModel
		t.nameModel()
		_, t.listing = t.proxy.discover(ctx, arrival{route: t.route, target: t.target}, request, t.header, t.header)
		t.modelWindow = cmp.Or(t.route.WindowOf(t.model), t.listing.Window)
	}
	t.record = newRecord(s.caller.asker.requestID, t.proxy.log)
	t.record.kind = t.kind
	t.record.belongsTo(place{id: s.conversation})
	t.record.routed(t.route, t.asker)
	return t
}

// forSummary returns a copy of the caller with /responses as its target, and
// without the headers that belong to the client's one request.
func (s *summarizer) forSummary() *caller {
	c := *s.caller
	target := *c.target
	target.Path = strings.TrimSuffix(strings.TrimSuffix(target.Path, "/"), "/compact")
	target.RawPath = strings.TrimSuffix(strings.TrimSuffix(target.RawPath, "/"), "/compact")
	c.target = &target
	c.may = c.may.forSummary()
	c.asker.span = c.asker.span.Summary()
	c.maxSilence = s.maxSilence
	c.header = c.header.Clone()
	for _, name := range [...]string{"Idempotency-Key", "X-Idempotency-Key", "X-Request-Id", "X-Codex-Turn-Metadata"} {
		c.header.Del(name)
	}
	c.header.Set("Accept", "text/event-stream")
	// llama-server closes a connection after a stream, unannounced. On another
	// profile than llamacpp, learning that would cost the request that follows.
	c.header.Set("Connection", "close")
	return &c
}

func (s *summarizer) observe(attempt compaction.Attempt) {
	c := diagnostics.Compaction{
		RequestID: s.caller.asker.requestID, Model: s.caller.asker.model, Client: s.caller.asker.client, TraceID: s.caller.asker.span.TraceID(),
		Trigger: string(attempt.Trigger), Method: string(attempt.Method), Outcome: string(attempt.Outcome),
	}
	route := s.caller.route
	route.metrics.Compaction(c)
	s.caller.proxy.log.Log(context.Background(), levelOf(attempt.Outcome), "compaction",
		"request_id", s.caller.asker.requestID, "upstream", route.Name, "trigger", c.Trigger, "method", c.Method, "outcome", c.Outcome)
}

func (s *summarizer) panicked(stack []byte) {
	s.caller.proxy.log.Error("panic", "request_id", s.caller.asker.requestID, "stack", string(stack))
}

func levelOf(outcome compaction.Outcome) slog.Level {
	switch outcome {
	case compaction.Committed:
		return slog.LevelInfo
	case compaction.ClaimHeld, compaction.Busy, compaction.NoGain, compaction.Shutdown, outcomeReported:
		return slog.LevelDebug
	}
	return slog.LevelWarn
}
