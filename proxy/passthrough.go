package proxy

import (
	"net/http"
	"strings"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/proxy/internal/reply"
	"github.com/turnmend/turnmend/proxy/internal/transport"
)

func (p *Proxy) answerOther(call *transport.Call, a arrival) (*reply.Reply, error) {
	if call.Method == http.MethodPost {
		a.record.posted = diagnostics.RouteOf(a.target.Path)
	}
	answer, err := p.serveKept(call, a)
	if answer != nil || err != nil {
		return answer, err
	}
	return p.passThrough(call, a)
}

// noteUnrouted shows a POST that no upstream takes as its client's failure.
func (p *Proxy) noteUnrouted(call *transport.Call, routing *routing, rec *record) {
	if call.Method != http.MethodPost {
		return
	}
	var names diagnostics.Names
	for _, route := range routing.routes {
		if call.Header.Get(route.names.Header) != "" {
			names = route.names
		}
	}
	client, label := names.Client(call.Header)
	path, _, _ := strings.Cut(call.Target, "?")
	p.monitor.Unrouted(diagnostics.Exchange{
		RequestID: rec.requestID, Kind: diagnostics.KindOther, Route: diagnostics.RouteOf(path),
		Client: diagnostics.Printable(client), Labels: diagnostics.Labels{Client: label, Model: diagnostics.Other},
		Outcome: diagnostics.Refused, Status: apierror.NoUpstream.Status, Error: apierror.NoUpstream.Code,
	})
}

// passThrough streams a request that we do not inspect. A small body is read
// first where HTTP/2 is possible, so that it can be sent again after a GOAWAY.
func (p *Proxy) passThrough(call *transport.Call, a arrival) (*reply.Reply, error) {
	if a.target.Scheme != "https" || !call.IsSmall() {
		return passOn(call, a, nil)
	}
	start, fault := call.ReadAsSent(&p.budget, DefaultMaxBody)
	defer start.Release()
	if fault != nil && !transport.OverLimit(fault) {
		return nil, fault
	}
	return passOn(call, a, start)
}

// passOn sends a call as it came. Start is what was read of its body already, or nil.
func passOn(call *transport.Call, a arrival, start *transport.Body) (*reply.Reply, error) {
	if a.kind != diagnostics.KindOther || a.record.posted != "" {
		a.record.await()
	}
	answer, err := a.route.client.PassOn(call, a.target, start, a.route.Report)
	if err != nil {
		return nil, err
	}
	a.record.answeredWith(answer.Header)
	if answer.Rejection != nil {
		a.record.rejected(*answer.Rejection, answer.Header, nil, diagnostics.Relayed)
	}
	a.record.follow(call.Context(), answer)
	return answer, nil
}
