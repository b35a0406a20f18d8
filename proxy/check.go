package proxy

import (
	"net/http"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/internal/chat"
	"github.com/turnmend/turnmend/proxy/internal/audit"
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
	upstream.Profile = upstream.profileInForce()
	return &Checker{&route{Upstream: upstream}}
}

// A Verdict is what a Checker found.
type Verdict struct {
	Kind     diagnostics.Kind
	Refusals []Refusal
	Request  *responses.Request // with the repairs
	Repairs  []sanitize.Repair
	// Chat is the body that an upstream which speaks Chat Completions would get, or "".
	Chat string
}

// Check takes the body and the headers of a POST to /responses.
func (c *Checker) Check(request *responses.Request, header http.Header) Verdict {
	may, _ := permissionsOf(&c.route.Upstream, nil) // only a header can be refused
	t := turn{caller: &caller{route: c.route, may: may}, inbound: inbound{clientHeader: header}, kind: diagnostics.KindTurn, request: request}
	t.kind, t.options = classified(t)
	verdict := Verdict{Kind: t.kind}
	verdict.Request, verdict.Repairs = sanitize.Mend(t.request, t.options)
	for _, loss := range audit.Check(t.request, verdict.Request, t.auditTerms()) {
		verdict.Refusals = append(verdict.Refusals, refusalOf(loss))
	}
	if c.route.speaksChat() && len(verdict.Refusals) == 0 {
		verdict.translate(t.options)
	}
	return verdict
}

func (v *Verdict) translate(options sanitize.Options) {
	translated, err := chat.Translate(v.Request, chat.Dialect{Has: options.Has})
	if err != nil {
		fault := apierror.Of(err)
		v.Refusals = append(v.Refusals, Refusal{fault.Code, fault.Message, fault})
		return
	}
	v.Chat = translated.String()
}
