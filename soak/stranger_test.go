//go:build linux && soak

package soak

import (
	"bytes"
	"context"
	"net/http"

	"github.com/turnmend/turnmend/internal/simulator"
)

const (
	// statelessPrefix leads to the upstream that stores nothing.
	statelessPrefix = "/stateless"
	pryEvery        = 4 // of turns
)

// continued names the count of a style's turns that built on a kept response.
func continued(s style) string {
	return "client: continued " + map[style]string{chained: "by previous_response_id", referring: "by item_reference", onSocket: "on a socket"}[s]
}

// pry names a thread's last response under another tenant's credential, in every
// way that there is. The thread's next turn then shows that nothing was deleted.
func (a *agent) pry(th *thread) {
	stranger := newThread(chained, a.random.IntN(tenants), th.number)
	if stranger.tenant == th.tenant {
		return
	}
	question := simulator.User(stranger.text(50))
	responsePath := statelessPrefix + turnPath + "/" + th.parent
	for _, way := range []struct {
		method, path string
		body         []byte
	}{
		{http.MethodPost, statelessPrefix + turnPath, simulator.Body(simulator.Object{"previous_response_id": th.parent}, question)},
		{http.MethodPost, statelessPrefix + turnPath, simulator.Body(nil, simulator.Reference(th.answer.ID()), question)},
		{http.MethodGet, responsePath, nil},
		{http.MethodGet, responsePath + "/input_items", nil},
		{http.MethodDelete, responsePath, nil},
	} {
		c := call{thread: stranger, mark: mark("call", a.count("client: calls")), path: way.path, body: way.body}
		ctx, cancel := context.WithTimeout(context.Background(), c.limit())
		request := c.request(a.anyReplica()).WithContext(ctx)
		request.Method = way.method
		r := resultOf(a.client.Do(request))
		cancel()
		switch {
		case r.status == http.StatusOK, bytes.Contains(r.body, []byte(markPrefix)):
			a.violation("%s %s of %s reached %s: %v", way.method, way.path, th.tenant, stranger.tenant, r)
		case bytes.Contains(r.body, []byte("_not_found")):
			a.count("stranger: found nothing")
		}
	}
}
