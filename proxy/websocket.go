package proxy

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/proxy/internal/reply"
	"github.com/turnmend/turnmend/proxy/internal/transport"
	"github.com/turnmend/turnmend/proxy/internal/websocket"
	"github.com/turnmend/turnmend/responses"
)

// A socketDoor is the second front door: it turns each message of one WebSocket into a turn.
type socketDoor struct {
	proxy  *Proxy
	call   *transport.Call // the handshake
	owner  string
	memory *websocket.Memory
}

// socketRoute returns where a handshake leads, or nil if the call is none that we accept.
// A signature would cover only the handshake, and a dry run's answer is no response.
func (r *routing) socketRoute(call *transport.Call) (*route, *url.URL) {
	if r.noWebSocket || call.Method != http.MethodGet || call.Upgrade() == "" {
		return nil, nil
	}
	route, rest := r.find(call.Target)
	if route == nil {
		return nil, nil
	}
	if route.Report || wantsDryRun(call.Header) || isSigned(call.Header) {
		return nil, nil
	}
	target, fault := route.client.Resolve(rest)
	if fault != nil || kindOfCall(call, target) != diagnostics.KindTurn {
		return nil, nil
	}
	return route, target
}

// serveSocket returns when the socket is closed.
func (p *Proxy) serveSocket(call *transport.Call, route *route, target *url.URL, maxBody int) {
	conn := p.acceptSocket(call, route, maxBody)
	if conn == nil {
		return
	}
	// A history may be as large as a body, and a shelf adds to each item.
	door := &socketDoor{proxy: p, call: call, owner: ownerOf(route, target, call.Header), memory: websocket.NewMemory(&p.budget, 2*int64(maxBody))}
	defer door.memory.Clear()
	defer p.shelves.parsed.Forget(door.memory)
	websocket.Serve(call, conn, door, websocket.Options{Budget: &p.budget, MaxMessage: maxBody, Idle: websocket.DefaultIdle, KeepAlive: websocket.DefaultKeepAlive})
}

// acceptSocket answers the handshake, which is a request of its own in the log.
func (p *Proxy) acceptSocket(call *transport.Call, route *route, maxBody int) *transport.WebSocket {
	id := newRequestID()
	rec := p.newSocketRecord(id, diagnostics.KindOther)
	defer rec.write()
	p.arrive(rec, id, route, call.Header)
	header := rec.frameHeaders()
	header.Set("X-Codex-Websocket-Max-Message-Bytes", strconv.Itoa(maxBody))
	conn, fault := call.AcceptWebSocket(header)
	if fault != nil {
		rec.failed(fault)
		call.SetHeader("X-Turnmend-Request-Id", id)
		call.Refuse(fault)
		return nil
	}
	rec.answered(reply.End{Status: http.StatusSwitchingProtocols})
	return conn
}

func (p *Proxy) newSocketRecord(id string, kind diagnostics.Kind) *record {
	rec := newRecord(id, p.log)
	rec.kind = kind
	rec.onSocket = true
	return rec
}

// frameHeaders returns the headers that a reply over HTTP would have from us.
func (r *record) frameHeaders() http.Header {
	header := http.Header{"X-Turnmend-Request-Id": {r.requestID}}
	for name, value := range r.headers() {
		header.Set(name, value)
	}
	return header
}

// Parse implements websocket.Handler.
func (d *socketDoor) Parse(body *transport.Body) (*responses.Request, error) {
	return d.proxy.parse(body, d.owner)
}

// Refuse implements websocket.Handler.
func (d *socketDoor) Refuse(fault *apierror.Error, out *websocket.Response) {
	id := newRequestID()
	rec := d.proxy.newSocketRecord(id, diagnostics.KindTurn)
	defer rec.write()
	if route, _ := d.proxy.routing.Load().find(d.call.Target); route != nil {
		d.proxy.arrive(rec, id, route, d.call.Header)
	}
	rec.failed(fault)
	out.Fail(fault, rec.frameHeaders())
}

// Respond implements websocket.Handler.
func (d *socketDoor) Respond(ctx context.Context, m *websocket.Message, out *websocket.Response) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	id := newRequestID()
	rec := d.proxy.newSocketRecord(id, diagnostics.KindTurn)
	defer rec.write()
	answer, err := d.runTurn(ctx, m, id, rec)
	if err != nil {
		rec.failed(causeOf(ctx, err))
		out.Fail(apierror.Of(err), rec.frameHeaders())
		return
	}
	defer answer.Close()
	out.Deliver(answer, rec.frameHeaders())
}

// runTurn goes by the config that is in force now, since a socket may outlive many.
func (d *socketDoor) runTurn(ctx context.Context, m *websocket.Message, requestID string, rec *record) (*reply.Reply, error) {
	defer m.Release() // no resend can follow the chain, so an open stream does without it
	routing := d.proxy.routing.Load()
	route, target := routing.socketRoute(d.call)
	if route == nil {
		return nil, apierror.WebSocketUnsupported
	}
	header := m.Header(d.call.Header)
	a := d.proxy.arrive(rec, requestID, route, header)
	a.target = target
	a.kind = diagnostics.KindTurn
	rec.bodyRead()
	if err := context.Cause(ctx); err != nil { // it has waited in its lane
		return nil, err
	}
	in := inbound{clientHeader: header, memory: m.Body, maxBody: routing.maxBody, socket: d.memory}
	return d.proxy.runTurn(ctx, a, m.Request, in, m.Header(d.call.JSONHeader()))
}
