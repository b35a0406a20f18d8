package proxy

import (
	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/proxy/internal/reply"
	"github.com/turnmend/turnmend/proxy/internal/transport"
)

func (p *Proxy) answerOther(call *transport.Call, a arrival) (*reply.Reply, error) {
	answer, err := p.serveKept(call, a)
	if answer != nil || err != nil {
		return answer, err
	}
	return p.passThrough(call, a)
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
	answer, err := a.route.client.PassOn(call, a.target, start, a.route.Report)
	if err != nil {
		return nil, err
	}
	if answer.Rejection != nil {
		a.record.rejected(*answer.Rejection, answer.Header, nil, diagnostics.Relayed)
	}
	a.record.follow(call.Context(), answer)
	return answer, nil
}
