package proxy

import (
	"cmp"
	"context"
	"iter"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/responses"
)

// headers yields the reply headers that name what was done to the request.
func (r *record) headers() iter.Seq2[string, string] {
	r.mu.Lock()
	defer r.mu.Unlock()
	checkpoint := ""
	if c := r.checkpoint; c.Method != "" {
		checkpoint = string(c.Method) + "; before=" + strconv.Itoa(c.Before) + "; after=" + strconv.Itoa(c.After)
	}
	headers := [...][2]string{
		{"X-Turnmend-Conversation", r.place.id},
		{"X-Turnmend-Repairs", r.formatRepairs(diagnostics.Applied)},
		{"X-Turnmend-Healed", r.healedLocked()},
		{"X-Turnmend-Compaction", checkpoint},
		{"X-Turnmend-Rejection", string(r.reason)},
	}
	return func(yield func(name, value string) bool) {
		for _, h := range headers {
			if h[1] != "" && !yield(h[0], h[1]) {
				return
			}
		}
	}
}

func (r *record) formatRepairs(state diagnostics.RepairState) string {
	var counts []string
	for _, repair := range r.repairs[state] {
		counts = append(counts, repair.rule+"="+strconv.Itoa(repair.count))
	}
	return strings.Join(counts, ", ")
}

// healed lists the reasons of the rejections that the client was spared.
func (r *record) healed() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.healedLocked()
}

func (r *record) healedLocked() string {
	var reasons []string
	for _, d := range r.rejections {
		if r.accepted && d.Action != diagnostics.Relayed && !slices.Contains(reasons, string(d.Reason)) {
			reasons = append(reasons, string(d.Reason))
		}
	}
	return strings.Join(reasons, ", ")
}

// write ends the record with the turn's metrics, its span and its log line.
func (r *record) write() {
	r.wait.End()
	e := r.exchange()
	r.span.EndRequest(e)
	if r.route != nil {
		r.keepTurn(&e)
		r.count(e)
	}
	level := slog.LevelWarn
	if e.Outcome == diagnostics.OK || e.Outcome == diagnostics.Healed || e.Outcome == diagnostics.Cancelled {
		level = slog.LevelInfo
	}
	// Calling the handler skips the Logger's search for the caller's line.
	if handler := r.log.Handler(); handler.Enabled(context.Background(), level) {
		line := slog.NewRecord(time.Now(), level, "request", 0)
		line.AddAttrs(r.logFields(e)...)
		_ = handler.Handle(context.Background(), line) // there is nowhere to report a log that fails
	}
}

func (r *record) exchange() diagnostics.Exchange {
	e := diagnostics.Exchange{
		RequestID: r.requestID, TraceID: r.span.TraceID(), Kind: r.kind, Client: r.client, Model: r.model, Duration: time.Since(r.began),
		Status: r.ending.status, Outcome: cmp.Or(r.ending.outcome, diagnostics.Cancelled), Error: r.ending.fault, Reason: cmp.Or(r.ending.reason, r.reason),
		Repairs: r.formatRepairs(diagnostics.Applied), WouldRepair: r.formatRepairs(diagnostics.Reported),
		ReplyRepairs: r.replyRepairs.String(), Healed: r.healed(), Compaction: string(r.checkpoint.Method), Conversation: r.conversationID(),
	}
	if r.route != nil {
		e.Upstream = r.route.Name
	}
	e.Route, e.ProviderID = r.posted, r.lastProviderID()
	if r.isClientsTurn() || r.posted != "" {
		e.Labels = r.labels
	}
	if !r.ending.firstAt.IsZero() {
		e.FirstEvent = r.ending.firstAt.Sub(r.began)
	}
	if !r.read.IsZero() && r.sends > 0 {
		e.Overhead = r.firstSent.Sub(r.read)
	}
	return e
}

// isClientsTurn leaves out what may fail while a client works well: a request for
// another route, such as /models, and a socket that it will replace with HTTP.
func (r *record) isClientsTurn() bool {
	return r.kind != diagnostics.KindOwnSummary && r.kind != diagnostics.KindOther && !r.handshake
}

// count takes the request out of flight last, so that a scrape that finds none in flight misses nothing later.
func (r *record) count(e diagnostics.Exchange) {
	metrics := r.route.metrics
	for rule, count := range r.replyRepairs {
		metrics.ReplyRepair(rule, count)
	}
	usage := r.ending.usage
	if r.kind == diagnostics.KindOwnSummary {
		metrics.SummaryTokens(usage.Input, usage.Cached, usage.Output)
	} else if usage != (responses.Usage{}) {
		metrics.Tokens(usage.Input, usage.Cached, usage.Output)
		metrics.ClientTokens(r.labels, usage.Input, usage.Cached, usage.Output)
	}
	metrics.End(e)
}

// logFields leave out the path, the query and all else that a client chooses, but for its name and the model's.
func (r *record) logFields(e diagnostics.Exchange) []slog.Attr {
	fields := append(make([]slog.Attr, 0, 24),
		slog.String("request_id", r.requestID), slog.String("upstream", e.Upstream), slog.String("kind", string(r.kind)),
		slog.Int("status", e.Status), slog.String("outcome", string(e.Outcome)), slog.Int64("duration_ms", e.Duration.Milliseconds()))
	text := func(key, value string) {
		if value != "" {
			fields = append(fields, slog.String(key, value))
		}
	}
	number := func(key string, value int) {
		if value != 0 {
			fields = append(fields, slog.Int(key, value))
		}
	}
	text("client", e.Client)
	text("model", e.Model)
	text("tenant", r.tenant)
	text("conversation", e.Conversation)
	text("trace_id", e.TraceID)
	text("error", e.Error)
	if r.dryRun {
		fields = append(fields, slog.Bool("dry_run", true))
	}
	if r.onSocket {
		fields = append(fields, slog.Bool("websocket", true))
	}
	if r.warmUp {
		fields = append(fields, slog.Bool("warm_up", true))
	}
	number("sends", r.sends)
	text("repairs", e.Repairs)
	if len(r.edits) > 0 {
		fields = append(fields, slog.Any("edits", r.edits))
	}
	text("would_repair", e.WouldRepair)
	text("reverted", r.formatRepairs(diagnostics.RevertedRepair))
	text("audit_failures", r.formatRepairs(failedAudit))
	text("reply_repairs", e.ReplyRepairs)
	text("healed", e.Healed)
	number("window", r.window)
	text("window_source", r.windowSource)
	if c := r.checkpoint; c.Method != "" {
		text("compaction", string(c.Method))
		number("tokens_before", c.Before)
		number("tokens_after", c.After)
	}
	number("stalled_ms", int(r.stalled.Milliseconds()))
	number("input_tokens", r.ending.usage.Input)
	number("cached_tokens", r.ending.usage.Cached)
	number("output_tokens", r.ending.usage.Output)
	if len(r.rejections) > 0 {
		fields = append(fields, slog.Any("rejections", r.rejections))
	}
	return fields
}
