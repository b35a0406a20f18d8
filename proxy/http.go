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
	if route, target := routing.socketRoute(call); route != nil {
		p.serveSocket(call, route, target, routing.maxBody)
		return
	}
	rec := newRecord(newRequestID(), p.log)
	call.SetHeader("X-Turnmend-Request-Id", rec.id)
	call.Defer(rec.write)
	answer, err := p.answerHTTP(call, rec)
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

func (p *Proxy) answerHTTP(call *transport.Call, rec *record) (*reply.Reply, error) {
	routing := p.routing.Load()
	route, rest := routing.find(call.Target)
	if route == nil {
		return nil, apierror.NoUpstream
	}
	p.arrived(rec, route, call.Header)
	target, fault := route.client.Resolve(rest)
	if fault != nil {
		return nil, fault
	}
	rec.kind = kindOfCall(call, target)
	if rec.kind == diagnostics.KindOther && wantsDryRun(call.Header) {
		return nil, apierror.NoDryRun
	}
	if rec.kind == diagnostics.KindOther {
		return p.answerOther(call, target, rec)
	}
	if call.Method != http.MethodPost {
		rec.handshake = true
		return nil, apierror.WebSocketUnsupported
	}
	if route.Report && !wantsDryRun(call.Header) { // a dry run must never be sent
		return p.answerInReportMode(call, target, rec, routing.maxBody)
	}
	body, fault := call.ReadBody(&p.budget, routing.maxBody)
	if fault != nil {
		return nil, fault
	}
	defer body.Release() // no resend can follow the chain, so an open stream does without it
	rec.bodyRead()
	request, err := p.parse(body, ownerOf(route, target, call.Header))
	if err != nil {
		return nil, err
	}
	return p.startTurn(call, target, rec, turn{request: request, memory: body, maxBody: routing.maxBody})
}

// startTurn completes a turn that has its body, and runs the chain.
func (p *Proxy) startTurn(call *transport.Call, target *url.URL, rec *record, t turn) (*reply.Reply, error) {
	t.caller = p.identify(rec.route, target, call.Header, t.request)
	t.header = call.JSONHeader()
	t.clientHeader = call.Header
	t.record = rec
	t.kind = rec.kind
	return p.turns(call.Context(), t)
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

func (p *Proxy) answerOther(call *transport.Call, target *url.URL, rec *record) (*reply.Reply, error) {
	answer, err := p.serveKept(call, target, rec)
	if answer != nil || err != nil {
		return answer, err
	}
	return p.passThrough(call, target, rec)
}

// passThrough streams a request that we do not inspect. A small body is read
// first where HTTP/2 is possible, so that it can be sent again after a GOAWAY.
func (p *Proxy) passThrough(call *transport.Call, target *url.URL, rec *record) (*reply.Reply, error) {
	if target.Scheme != "https" || !call.IsSmall() {
		return passOn(call, target, rec, nil)
	}
	start, fault := call.ReadAsSent(&p.budget, DefaultMaxBody)
	defer start.Release()
	if fault != nil && !transport.OverLimit(fault) {
		return nil, fault
	}
	return passOn(call, target, rec, start)
}

// passOn sends a call as it came. Start is what was read of its body already, or nil.
func passOn(call *transport.Call, target *url.URL, rec *record, start *transport.Body) (*reply.Reply, error) {
	answer, err := rec.route.client.PassOn(call, target, start, rec.route.Report)
	if err != nil {
		return nil, err
	}
	if answer.Rejection != nil {
		rec.rejected(*answer.Rejection, answer.Header, nil, diagnostics.Relayed)
	}
	rec.follow(call.Context(), answer)
	return answer, nil
}

func deliver(call *transport.Call, answer *reply.Reply) {
	call.Defer(answer.Close)
	switch answer.Form {
	case reply.Whole:
		body := answer.Finish()
		call.Respond(answer.Status, answer.Header, body)
	case reply.Partial:
		answer.Forward(call.Forward)
	case reply.Stream:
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
