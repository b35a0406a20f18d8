package proxy

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/internal/store"
	"github.com/turnmend/turnmend/internal/tracing"
	"github.com/turnmend/turnmend/proxy/internal/reply"
	"github.com/turnmend/turnmend/proxy/internal/transport"
	"github.com/turnmend/turnmend/responses"
)

// An arrival is what a front door knows of a request before it has read the body.
type arrival struct {
	route  *route
	target *url.URL
	kind   diagnostics.Kind
	asker  asker
	record *record
}

// An asker is who a request is from. Its names are printable and short.
type asker struct {
	requestID             string
	client, model, tenant string
	labels                diagnostics.Labels
	span                  tracing.Span
}

// arrive names the client of a request that has a route, and begins its span.
func (p *Proxy) arrive(rec *record, requestID string, route *route, header http.Header) arrival {
	client, label := route.names.Client(header)
	from := asker{
		requestID: requestID, client: diagnostics.Printable(client),
		labels: diagnostics.Labels{Client: label, Model: diagnostics.Other}, span: p.tracer.Request(header, time.Now()),
	}
	rec.routed(route, from)
	return arrival{route: route, asker: from, record: rec}
}

// An inbound is how a client's request came. A request of ours has the zero one.
type inbound struct {
	clientHeader http.Header     // with the X-Turnmend headers
	memory       *transport.Body // lies under the request
	maxBody      int
	socket       store.Shelf // the responses of the client's WebSocket; nil over HTTP
}

// runTurn takes a request through the stages. The upstream gets the headers in outbound.
func (p *Proxy) runTurn(ctx context.Context, a arrival, request *responses.Request, in inbound, outbound http.Header) (*reply.Reply, error) {
	var listed listing
	a.route, listed = p.discover(ctx, a, request, in.clientHeader, outbound)
	c := p.identify(ctx, a, in.clientHeader, outbound, request)
	c.listing = listed
	a.record.identified(c.asker)
	var err error
	if c.may, err = permissionsOf(&a.route.Upstream, in.clientHeader); err != nil {
		return nil, err
	}
	answer, err := p.turns(ctx, turn{caller: c, inbound: in, record: a.record, kind: a.kind, request: request})
	if errors.Is(err, apierror.UpstreamUnreachable) || errors.Is(err, apierror.ConnectTimeout) {
		p.lookUps.Forget(listed.key)
	}
	return answer, err
}
