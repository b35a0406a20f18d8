package proxy

import (
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/turnmend/turnmend/diagnostics"
)

// passThrough streams a request that we do not inspect, and its reply.
func (x *exchange) passThrough() error {
	reply, err := x.route.client.Pass(x.call, x.target)
	if err != nil {
		return err
	}
	a := &answer{Response: reply, partial: true}
	if reply.StatusCode >= http.StatusBadRequest && x.call.Method != http.MethodHead {
		if a.partial = false; a.readError() != nil {
			a.close()
			return errStreamCut
		}
		x.lateRejection(a)
	}
	x.relay(a, sequel{})
	return nil
}

// relay gives the client a provider's answer.
func (x *exchange) relay(a *answer, then sequel) {
	x.call.Defer(a.close)
	x.record.answered(a)
	if a.rejection != nil {
		x.call.SetHeader("X-Turnmend-Rejection", string(a.rejection.Reason))
	}
	switch {
	case a.stream != nil:
		x.relayStream(a, then)
	case a.partial:
		x.call.Forward(a.Response, a.body, func(err error) { x.broke(x.cause(err)) })
	case a.overflows() && x.record.kind != diagnostics.KindOther:
		a.Header.Set("Content-Type", "application/json")
		x.call.Respond(a.StatusCode, a.Header, overflowBody(a.body, *a.rejection, x.record.uncompacted))
	default:
		then.conclude(a)
		x.call.Respond(a.StatusCode, a.Header, a.body)
	}
}

func (x *exchange) relayStream(a *answer, then sequel) {
	s := a.stream
	if len(s.out) == 0 {
		x.call.FlushHeaders()
	}
	x.header, x.record.outcome = nil, "" // an open stream keeps little, and has not ended yet
	x.call.Stream(a.StatusCode, a.Header, func(w io.Writer) error {
		err := s.copyTo(w, func() {
			if a.usage, a.firstAt = s.usage, s.firstAt; a.rejection == nil && s.rejection != nil {
				a.rejection = s.rejection
				x.lateRejection(a)
			}
			x.record.answered(a)
			then.conclude(a)
		})
		if a.rejection == nil && !s.ended { // a client need not wait for the end of the body
			x.broke(err) // a client that leaves on hearing of the break did not cause it
		}
		return err
	})
}

// lateRejection records a rejection that no negotiation has seen.
func (x *exchange) lateRejection(a *answer) {
	d := x.diagnostic(x.record.kind, a, nil)
	x.route.metrics.Rejected(d)
	x.record.rejections = append(x.record.rejections, d)
}

// broke records how a reply that had begun failed, if it did.
func (x *exchange) broke(err error) {
	if err == nil {
		return
	}
	status := x.record.status
	if x.record.failed(err); x.record.outcome != diagnostics.Cancelled {
		x.record.outcome = diagnostics.Broken
	}
	x.record.status = status
}

// fail answers with an error of our own.
func (x *exchange) fail(err error) {
	x.record.failed(x.cause(err))
	x.call.Refuse(faultOf(err))
}

// report names every edit in the reply's headers.
func (x *exchange) report(n *negotiation) {
	x.record.account = n.account
	if len(n.repairs) > 0 {
		x.call.SetHeader("X-Turnmend-Repairs", formatRepairs(n.repairs))
	}
	if healed := n.healed(); healed != "" {
		x.call.SetHeader("X-Turnmend-Healed", healed)
	}
	if c := n.compaction; c.Method != "" {
		x.call.SetHeader("X-Turnmend-Compaction", string(c.Method)+"; before="+strconv.Itoa(c.Before)+"; after="+strconv.Itoa(c.After))
	}
}

func formatRepairs(repairs []repair) string {
	counts := make([]string, len(repairs))
	for at, r := range repairs {
		counts[at] = r.rule + "=" + strconv.Itoa(r.count)
	}
	return strings.Join(counts, ", ")
}
