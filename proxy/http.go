package proxy

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/proxy/internal/reply"
	"github.com/turnmend/turnmend/proxy/internal/transport"
	"github.com/turnmend/turnmend/responses"
)

// indexCacheSize bounds what is remembered of resent histories. An index is about a tenth of its text.
const indexCacheSize = 32 << 20

// serveHTTP is the front door: it turns a call into a turn, and delivers the reply.
func (p *Proxy) serveHTTP(call *transport.Call) {
	routing := p.routing.Load()
	if route, target := routing.socketRoute(call); route != nil && routing.guard(call) == nil {
		p.serveSocket(call, route, target, routing.maxBody)
		return
	}
	id := newRequestID()
	rec := newRecord(id, p.log)
	call.SetHeader("X-Turnmend-Request-Id", id)
	call.Defer(rec.write)
	answer, err := p.answerHTTP(call, id, rec)
	for name, value := range rec.headers() {
		call.SetHeader(name, value)
	}
	if err != nil {
		rec.failed(causeOf(call.Context(), err))
		call.Refuse(apierror.Of(err))
		return
	}
	deliver(call, answer)
}

func (p *Proxy) answerHTTP(call *transport.Call, requestID string, rec *record) (*reply.Reply, error) {
	routing := p.routing.Load()
	if fault := routing.guard(call); fault != nil {
		return nil, fault
	}
	route, rest := routing.find(call.Target)
	if route == nil {
		p.noteUnrouted(call, routing, rec)
		return nil, apierror.NoUpstream
	}
	a := p.arrive(rec, requestID, route, call.Header)
	var fault *apierror.Error
	if a.target, fault = route.client.Resolve(rest); fault != nil {
		return nil, fault
	}
	a.kind = kindOfCall(call, a.target)
	rec.kind = a.kind
	dryRun := wantsDryRun(call.Header)
	switch {
	case a.kind == diagnostics.KindOther && dryRun:
		return nil, apierror.NoDryRun
	case a.kind == diagnostics.KindOther:
		return p.answerOther(call, a)
	case call.Method != http.MethodPost:
		rec.handshake = true
		return nil, apierror.WebSocketUnsupported // Codex falls back to HTTP at once on a 426, and only after seven attempts on a 404
	case route.Report && !dryRun: // a dry run must never be sent
		return p.answerInReportMode(call, a, routing.maxBody)
	}
	body, fault := call.ReadBody(&p.budget, routing.maxBody)
	if fault != nil {
		return nil, fault
	}
	defer body.Release() // no resend can follow the chain, so an open stream does without it
	rec.bodyRead()
	request, err := p.parse(body, ownerOf(route, a.target, call.Header))
	if err != nil {
		return nil, err
	}
	return p.runTurn(call.Context(), a, request, inbound{clientHeader: call.Header, memory: body, maxBody: routing.maxBody}, call.JSONHeader())
}

func kindOfCall(call *transport.Call, target *url.URL) diagnostics.Kind {
	path := strings.TrimSuffix(target.Path, "/")
	posted := call.Method == http.MethodPost
	switch {
	case strings.HasSuffix(path, "/responses") && (posted || strings.EqualFold(call.Upgrade(), "websocket")):
		return diagnostics.KindTurn
	case posted && strings.HasSuffix(path, "/responses/compact"):
		return diagnostics.KindCompact
	case posted && strings.HasSuffix(path, "/responses/input_tokens"):
		return diagnostics.KindInputTokens
	}
	return diagnostics.KindOther
}

// parse indexes a body, and counts the index against the budget. Only the
// owner's own earlier requests can spare it work.
func (p *Proxy) parse(body *transport.Body, owner string) (*responses.Request, error) {
	p.parsing <- struct{}{}
	defer func() { <-p.parsing }()
	request, err := p.indexes.Parse(owner, body.String())
	if errors.Is(err, responses.ErrTooLarge) {
		return nil, apierror.TooManyValues.With(err)
	}
	if err != nil {
		return nil, apierror.InvalidJSON.With(err)
	}
	if fault := body.Charge(request.IndexSize()); fault != nil {
		return nil, fault
	}
	return request, nil
}

func deliver(call *transport.Call, answer *reply.Reply) {
	call.Defer(answer.Close)
	switch {
	case answer.Form == reply.Whole && !answer.WantsEvents:
		body := answer.Finish()
		call.Respond(answer.Status, answer.Header, body)
	case answer.Form == reply.Partial:
		answer.Forward(call.Forward)
	default:
		if answer.Undecided && answer.FirstAt.IsZero() {
			call.FlushHeaders()
		}
		call.Stream(answer.Status, answer.Header, answer.WriteSSE)
	}
}

// causeOf prefers the client's leaving to the errors that follow from it.
func causeOf(ctx context.Context, err error) error {
	if cause := context.Cause(ctx); errors.Is(cause, transport.ErrClientLeft) {
		return cause
	}
	return err
}
