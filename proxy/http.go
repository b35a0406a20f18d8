package proxy

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/internal/relay"
	"github.com/turnmend/turnmend/internal/reply"
	"github.com/turnmend/turnmend/responses"
)

var (
	errNoRoute = &relay.Fault{Status: http.StatusNotFound, Code: "no_upstream", Message: "No upstream has a prefix that matches this path."}
	// Codex falls back to HTTP at once on a 426, and only after seven attempts on a 404.
	errNoWebSocket = &relay.Fault{Status: http.StatusUpgradeRequired, Code: "websocket_unsupported", Message: "Responses are served over HTTP only. Send a POST."}
)

// serveHTTP is the front door: it turns a call into a turn, and delivers the reply.
func (p *Proxy) serveHTTP(call *relay.Call) {
	rec := newRecord(newRequestID(), p.log)
	call.SetHeader("X-Turnmend-Request-Id", rec.id)
	call.Defer(rec.write)
	answer, err := p.answerHTTP(call, rec)
	for name, value := range rec.headers() {
		call.SetHeader(name, value)
	}
	if err != nil {
		rec.failed(causeOf(call.Context(), err))
		call.Refuse(reply.FaultOf(err))
		return
	}
	deliver(call, answer)
}

func (p *Proxy) answerHTTP(call *relay.Call, rec *record) (*reply.Reply, error) {
	routing := p.routing.Load()
	route, rest := routing.find(call.Target)
	if route == nil {
		return nil, errNoRoute
	}
	rec.routed(route)
	target, fault := route.client.Resolve(rest)
	if fault != nil {
		return nil, fault
	}
	rec.kind = kindOfCall(call, target)
	if rec.kind == diagnostics.KindOther && wantsDryRun(call.Header) {
		return nil, errNoDryRun
	}
	if rec.kind == diagnostics.KindOther {
		return passThrough(call, target, rec)
	}
	if call.Method != http.MethodPost {
		return nil, errNoWebSocket
	}
	body, fault := call.ReadBody(&p.budget, routing.maxBody)
	if fault != nil {
		return nil, fault
	}
	defer body.Release() // no resend can follow the chain, so an open stream does without it
	rec.bodyRead()
	request, err := p.parse(body)
	if err != nil {
		return nil, err
	}
	who := p.identify(route, target, call.Header, request)
	who.header = call.JSONHeader()
	return p.turns(call.Context(), turn{
		caller: who, record: rec, kind: rec.kind,
		request: request, memory: body, maxBody: routing.maxBody, clientHeader: call.Header,
	})
}

func kindOfCall(call *relay.Call, target *url.URL) diagnostics.Kind {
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

// parse indexes a body, and counts the index against the budget.
func (p *Proxy) parse(body *relay.Body) (*responses.Request, error) {
	p.parsing <- struct{}{}
	defer func() { <-p.parsing }()
	request, err := responses.Parse(body.String())
	if errors.Is(err, responses.ErrTooLarge) {
		return nil, &relay.Fault{Status: http.StatusRequestEntityTooLarge, Code: "request_too_large", Message: "The request is " + err.Error() + "."}
	}
	if err != nil {
		return nil, relay.BadRequest("invalid_json", "The request cannot be read: "+err.Error()+".")
	}
	if fault := body.Charge(request.IndexSize()); fault != nil {
		return nil, fault
	}
	return request, nil
}

// passThrough streams a request that we do not inspect.
func passThrough(call *relay.Call, target *url.URL, rec *record) (*reply.Reply, error) {
	response, err := rec.route.client.Pass(call, target)
	if err != nil {
		return nil, err
	}
	answer, err := reply.PassThrough(response, call.Method)
	if err != nil {
		return nil, err
	}
	if answer.Rejection != nil {
		rec.rejected(*answer.Rejection, answer.Header, nil, diagnostics.Relayed)
	}
	rec.follow(call.Context(), answer)
	return answer, nil
}

func deliver(call *relay.Call, answer *reply.Reply) {
	call.Defer(answer.Close)
	switch answer.Form {
	case reply.Whole:
		body := answer.Finish()
		call.Respond(answer.Status, answer.Header, body)
	case reply.Partial:
		answer.Forward(call.Forward)
	case reply.Stream:
		if !answer.HasEvents() {
			call.FlushHeaders()
		}
		call.Stream(answer.Status, answer.Header, answer.WriteEvents)
	}
}

// causeOf prefers the client's leaving to the errors that follow from it.
func causeOf(ctx context.Context, err error) error {
	if cause := context.Cause(ctx); errors.Is(cause, relay.ErrClientLeft) {
		return cause
	}
	return err
}
