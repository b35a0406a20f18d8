package proxy

import (
	"net/http"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/internal/relay"
)

// An exchange is one client's request, from its first byte to our last.
type exchange struct {
	caller
	call    *relay.Call
	maxBody int
	record  record
}

func (p *Proxy) handle(call *relay.Call) {
	x, err := p.open(call)
	if err == nil {
		err = x.serve()
	}
	if err != nil {
		x.fail(err)
	}
}

// serve answers the call, or returns why it cannot.
//
//	read -> index -> unseal -> apply checkpoint -> sanitize -> send -> classify
//	                                                  ^                   |-- accepted: relay, record
//	                                                  '--- remedy --------'   at most 3 sends
func (x *exchange) serve() error {
	if x.record.kind == diagnostics.KindOther {
		return x.passThrough()
	}
	if x.call.Method != http.MethodPost {
		return errNoWebSocket
	}
	n, err := x.read() // index and unseal
	if err != nil {
		return err
	}
	defer n.body.Release() // once no retry can follow; a stream goes on without it
	n.recall(x.call.Context())
	n.applyCheckpoint(x.call.Context())
	if err := x.admit(n); err != nil {
		x.report(n)
		return err
	}
	if x.record.kind == diagnostics.KindCompact && n.compacts() {
		return x.compact(n)
	}
	answer, err := n.negotiate(x.call.Context()) // sanitize, send, classify, heal
	x.report(n)
	if err != nil {
		return err
	}
	x.relay(answer, n.advance(answer))
	return nil
}
