package proxy

import (
	"context"
	"net/http"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/proxy/internal/reply"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

// A Checker shows what a proxy with no lessons, checkpoints or keys would do
// with a request. It runs the proxy's own stages, and sends nothing.
type Checker struct {
	route *route
}

// NewChecker returns a checker for an upstream, which needs no name or URL.
func NewChecker(upstream Upstream) *Checker {
	upstream.Report = true // so that a refusal does not hide the repairs
	return &Checker{&route{Upstream: upstream, metrics: NewMonitor("").Upstream(upstream.Name)}}
}

// A Verdict is what a Checker found.
type Verdict struct {
	Kind     diagnostics.Kind
	Refusals []Refusal
	Request  *responses.Request // with the repairs
	Repairs  []sanitize.Repair
}

// Check takes the body and the headers of a POST to /responses.
func (c *Checker) Check(request *responses.Request, header http.Header) Verdict {
	var verdict Verdict
	judge := func(_ context.Context, t turn) (*reply.Reply, error) {
		verdict = Verdict{Kind: t.kind, Refusals: t.record.refusals}
		verdict.Request, verdict.Repairs = sanitize.Mend(t.request, t.options)
		return nil, nil
	}
	t := turn{caller: &caller{route: c.route}, record: &record{route: c.route}, kind: diagnostics.KindTurn, request: request, clientHeader: header}
	_, _ = chain(classify, admit)(judge)(context.Background(), t) // in report mode, these stages never fail
	return verdict
}
