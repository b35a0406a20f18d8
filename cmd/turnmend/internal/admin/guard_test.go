package admin

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/turnmend/turnmend/proxy"
)

func TestWhoMayReadAndChange(t *testing.T) {
	const here, elsewhere, passed = "127.0.0.1:1", "192.0.2.1:1", http.StatusNotFound
	for _, c := range []struct {
		listener, from, method, host, token string
		want                                int
	}{
		{here, here, "DELETE", "localhost", "", passed},
		{here, here, "GET", "theirs.test", "", 403},
		{"[::]:1", elsewhere, "GET", "turnmend", "", passed},
		{"[::]:1", elsewhere, "DELETE", "localhost", "", 403},
		{"[::]:1", here, "DELETE", "theirs.test", "", 403},
		{"[::]:1", elsewhere, "DELETE", "turnmend", "secret", passed},
	} {
		request := httptest.NewRequest(c.method, "http://"+c.host+"/", nil)
		request.RemoteAddr = c.from
		request.SetBasicAuth("", c.token)
		o := Options{Address: c.listener, Token: func() string { return c.token }, Config: func() proxy.Config { return proxy.Config{} }}
		got := httptest.NewRecorder()
		o.guard(http.NotFoundHandler()).ServeHTTP(got, request)
		if got.Code != c.want {
			t.Errorf("%+v: got %d", c, got.Code)
		}
	}
}
