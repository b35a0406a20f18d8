package proxy

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/internal/heal"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

// A summarizer makes summary requests in a caller's name, after its turn too.
type summarizer struct {
	caller
	refusal atomic.Pointer[answer] // of the last request, if the provider rejected it
}

// Summarize implements compaction.Summarizer. Its request is mended and healed like any other.
func (s *summarizer) Summarize(ctx context.Context, request *responses.Request, portable bool) (string, error) {
	n := &negotiation{caller: s.forSummary(), kind: diagnostics.KindOwnSummary, request: request, whole: true}
	n.options = sanitize.Options{Profile: s.route.Profile, IDs: s.route.IDs, Off: s.route.RulesOff}
	if portable {
		n.options.Purpose = sanitize.Summary
		if s.route.SummaryModel != "" {
			n.model = s.route.SummaryModel
		}
	}
	line := record{began: time.Now(), kind: n.kind}
	s.route.metrics.Begin()
	defer line.write(&n.caller)
	n.recall(ctx)
	a, err := n.negotiate(ctx)
	line.account = n.account
	s.refusal.Store(nil)
	if err != nil {
		line.failed(err)
		return "", compaction.Unreachable
	}
	a.close()
	line.answered(a)
	switch r := a.rejection; {
	case r == nil:
		return string(a.body), nil
	case a.overflows():
		return "", compaction.ErrTooLong
	case r.Status == 429 || r.Status >= 500 || r.Reason == diagnostics.RateLimit || r.Reason == diagnostics.Overloaded || r.Reason == diagnostics.ProviderError:
		s.refusal.Store(a)
		return "", compaction.Unreachable
	case !heal.Invalid(*r): // about the account, and so news for a client that waits
		s.refusal.Store(a)
	}
	return "", errors.New(string(a.rejection.Reason))
}

// forSummary returns the caller with /responses as its target, and without the
// headers that belong to the client's one request.
func (s *summarizer) forSummary() caller {
	c, target := s.caller, *s.target
	target.Path = strings.TrimSuffix(strings.TrimSuffix(target.Path, "/"), "/compact")
	target.RawPath = strings.TrimSuffix(strings.TrimSuffix(target.RawPath, "/"), "/compact")
	c.target, c.header = &target, s.header.Clone()
	for _, name := range [...]string{"Idempotency-Key", "X-Idempotency-Key", "X-Request-Id", "X-Codex-Turn-Metadata"} {
		c.header.Del(name)
	}
	c.header.Set("Accept", "text/event-stream")
	// Some servers close a connection after a stream, unannounced. The next request
	// follows at once and would be lost on it, and is never sent twice.
	c.header.Set("Connection", "close")
	return c
}

func (s *summarizer) observe(attempt compaction.Attempt) {
	c := diagnostics.Compaction{
		RequestID: s.id, Model: s.model,
		Trigger: string(attempt.Trigger), Method: string(attempt.Method), Outcome: string(attempt.Outcome),
	}
	s.route.metrics.Compaction(c)
	level := slog.LevelWarn
	switch attempt.Outcome {
	case compaction.Committed:
		level = slog.LevelInfo
	case compaction.ClaimHeld, compaction.Busy, compaction.NoGain, compaction.Shutdown, "reported":
		level = slog.LevelDebug
	}
	s.proxy.log.Log(context.Background(), level, "compaction",
		"request_id", s.id, "upstream", s.route.Name, "trigger", c.Trigger, "method", c.Method, "outcome", c.Outcome)
}
