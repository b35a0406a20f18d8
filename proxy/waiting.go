package proxy

import (
	"net/http"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/proxy/internal/reply"
	"github.com/turnmend/turnmend/responses"
)

// await shows the request as waiting for the provider, until it is answered or written.
func (r *record) await() {
	r.route.metrics.Await(&r.wait, r.client, r.model, r.labels, r.posted)
}

// awaitRest goes on waiting for a stream, since that can stall after any event.
func (r *record) awaitRest(answer *reply.Reply) {
	if answer.Origin == nil {
		r.wait.End()
		return
	}
	answer.Origin = &awaitedOrigin{Origin: answer.Origin, wait: &r.wait}
}

// answeredWith notes the provider's id of the last send.
func (r *record) answeredWith(header http.Header) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.providerID = providerRequestID(header)
}

func (r *record) lastProviderID() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.providerID
}

// An awaitedOrigin reads the clock once for each flush, and not for each event.
type awaitedOrigin struct {
	reply.Origin
	wait  *diagnostics.Wait
	heard bool // since the last flush, and more than a keepalive
}

func (o *awaitedOrigin) Next() (*responses.Event, error) {
	event, err := o.Origin.Next()
	switch {
	case event != nil:
		o.heard = o.heard || len(event.Data) > 0 && event.Type != responses.EventKeepalive
	case o.heard:
		o.heard = false
		o.wait.Heard()
	}
	return event, err
}
