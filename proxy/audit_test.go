package proxy_test

import (
	"net/http"
	"testing"

	"github.com/turnmend/turnmend/internal/simulator"
	"github.com/turnmend/turnmend/proxy"
)

func TestAFailedAuditIsCountedAndLogged(t *testing.T) {
	t.Parallel()
	r := start(t, play(accept()), upstream(func(u *proxy.Upstream) { u.RequireTools = []string{"query"} }))
	got := r.turn(request(nil, simulator.User("hi"))).refused(http.StatusBadRequest, "missing_required_tools")
	equal(t, "log", r.logOf(got).Get("audit_failures").Str, "required_tool=1")
	equal(t, "metric", r.metric("audit_failures_total", "required_tool"), 1)
}

func TestARevertThatWouldCostAToolIsNotSent(t *testing.T) {
	t.Parallel()
	provider := play(reject(newWording), accept())
	r := start(t, provider, profile("llamacpp"))
	r.turn(withRichTools())
	equal(t, "tools", sentAt(provider, "tools.#.type"), `["function","function"]`)
}
