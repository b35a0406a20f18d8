package proxy

import (
	"errors"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/internal/relay"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

var (
	errNoRoute = &relay.Fault{Status: http.StatusNotFound, Code: "no_upstream", Message: "No upstream has a prefix that matches this path."}
	// Codex falls back to HTTP at once on a 426, and only after seven attempts on a 404.
	errNoWebSocket = &relay.Fault{Status: http.StatusUpgradeRequired, Code: "websocket_unsupported", Message: "Responses are served over HTTP only. Send a POST."}
)

// open routes a call, and sees to its log line and metrics.
func (p *Proxy) open(call *relay.Call) (*exchange, error) {
	routing := p.routing.Load()
	x := &exchange{call: call, maxBody: routing.maxBody, record: record{began: time.Now(), kind: diagnostics.KindOther}}
	x.proxy, x.id = p, "tm_"+strconv.FormatUint(rand.Uint64()|1<<63, 36)
	call.SetHeader("X-Turnmend-Request-Id", x.id)
	call.Defer(x.finish)
	var target string
	if x.route, target = routing.find(call.Target); x.route == nil {
		return x, errNoRoute
	}
	x.route.metrics.Begin()
	var fault *relay.Fault
	if x.target, fault = x.route.client.Resolve(target); fault != nil {
		return x, fault
	}
	switch path := strings.TrimSuffix(x.target.Path, "/"); {
	case strings.HasSuffix(path, "/responses") && (call.Method == http.MethodPost || strings.EqualFold(call.Upgrade(), "websocket")):
		x.record.kind = diagnostics.KindTurn
	case call.Method != http.MethodPost:
	case strings.HasSuffix(path, "/responses/compact"):
		x.record.kind = diagnostics.KindCompact
	case strings.HasSuffix(path, "/responses/input_tokens"):
		x.record.kind = diagnostics.KindInputTokens
	}
	return x, nil
}

// read takes in the request, and opens our compaction items in it.
func (x *exchange) read() (_ *negotiation, err error) {
	body, fault := x.call.ReadBody(&x.proxy.budget, x.maxBody)
	if fault != nil {
		return nil, fault
	}
	x.record.read = time.Now()
	n := &negotiation{body: body}
	defer func() {
		if n.request == nil {
			body.Release()
		}
	}()
	given, request, err := x.index(body)
	if err != nil {
		return nil, err
	}
	x.identify(x.call, request)
	n.caller, n.request, n.unsealed = x.caller, request, request != given
	n.options = sanitize.Options{Profile: x.route.Profile, IDs: x.route.IDs, Off: x.route.RulesOff}
	switch {
	case x.record.kind != diagnostics.KindTurn:
		n.options.Purpose = sanitize.Auxiliary
	case request.EndsInTrigger():
		x.record.kind = diagnostics.KindCompact
	case sanitize.IsSummary(request, x.call.Header, x.route.SummaryPatterns):
		x.record.kind, n.options.Purpose = diagnostics.KindSummary, sanitize.Summary
	}
	if n.kind = x.record.kind; n.unsealed {
		n.count(repairUnseal, diagnostics.Applied)
	}
	return n, nil
}

func (x *exchange) index(body *relay.Body) (given, unsealed *responses.Request, err error) {
	x.proxy.parsing <- struct{}{}
	defer func() { <-x.proxy.parsing }()
	given, err = responses.Parse(body.String())
	if errors.Is(err, responses.ErrTooLarge) {
		return nil, nil, &relay.Fault{Status: http.StatusRequestEntityTooLarge, Code: "request_too_large", Message: "The request is " + err.Error() + "."}
	}
	if err != nil {
		return nil, nil, relay.BadRequest("invalid_json", "The request cannot be read: "+err.Error()+".")
	}
	if unsealed, err = x.proxy.sealer.Unseal(given); err != nil {
		return nil, nil, relay.BadRequest("invalid_compaction_item", "The history cannot be restored: "+err.Error()+".")
	}
	size := given.IndexSize()
	if unsealed != given {
		for _, it := range unsealed.Items() {
			if it.Origin < 0 {
				size += 2 * len(it.Raw())
			}
		}
	}
	if fault := body.Charge(size); fault != nil {
		return nil, nil, fault
	}
	return given, unsealed, nil
}

// admit refuses a request that the provider would answer, and answer wrongly.
func (x *exchange) admit(n *negotiation) error {
	var missing []string
	if n.kind == diagnostics.KindTurn {
		missing = sanitize.MissingTools(n.request, x.route.RequireTools)
	}
	switch {
	case len(missing) > 0 && x.route.Report:
		n.count(repairRequireTools, diagnostics.Reported)
	case x.route.Report:
	case len(missing) > 0:
		n.count(repairRequireTools, diagnostics.Applied)
		return relay.BadRequest("missing_required_tools", "This upstream requires tools that the request does not offer: "+strings.Join(missing, ", ")+".")
	case n.request.HistoryOnServer() && n.options.Has(responses.IgnoresServerHistory):
		x.call.SetHeader("X-Turnmend-Rejection", string(diagnostics.PreviousResponseUnsupported))
		return relay.BadRequest(string(diagnostics.PreviousResponseUnsupported),
			"This provider keeps no history, and would answer without it. Send the whole history in `input`.")
	default:
		return x.limitGrowth(n)
	}
	return nil
}
