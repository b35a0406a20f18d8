package proxy_test

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"crypto/x509"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/turnmend/turnmend/proxy"
)

func TestRequestThatNeedsNothingGoesByteForByte(t *testing.T) {
	t.Parallel()
	const body = " {\r\n\t\"new_field\" : [1e2, -0.0, \"\\u00e9\\/\"], \"model\":\"m\",\n" +
		`"input":[ {"content":"<hi>","role":"user","x":null} , {"type":"from_the_future","id":"!"} ] }` + "\n"
	const answered = "{ \"status\" : \"completed\",\n\"new\":1.50 }\n"
	provider := play(answer(http.StatusOK, answered))
	r := start(t, provider)
	for _, path := range []string{"/v1/responses", "/v1/responses/input_tokens", "/v1/chat/completions"} {
		got := r.post(path, body).is(http.StatusOK).says("Repairs", "").says("Healed", "").says("Rejection", "").says("Compaction", "")
		equal(t, "request to "+path, provider.last().body, body)
		equal(t, "reply from "+path, got.body, answered)
	}
	r.turn("\ufeff" + body).ok()
	equal(t, "request with a byte-order mark", provider.last().body, body)
}

func TestHeadersPassButForThoseOfOneConnection(t *testing.T) {
	each(t, map[string]string{"inspected": "/v1/responses", "passed": "/v1/files"}, func(t *testing.T, path string) {
		provider := play(func(w http.ResponseWriter, r *http.Request) {
			w.Header()["Set-Cookie"] = []string{"a=1; Path=/x", "a=2; Path=/y"}
			answer(http.StatusOK, completedJSON, "X-Codex-Turn-State", "abc", "Connection", "X-Hop", "X-Hop", "1", "X-Turnmend-Healed", "forged")(w, r)
		})
		r := start(t, provider)
		got := r.dial(head("POST "+path, contentLength(len(hello)), "authorization: Bearer sk-1", "X-New: 1", "X-New: 2", "X-Empty:",
			"Cookie: a=b;c", "Connection: keep-alive, x-hop", "X-Hop: 1", "Keep-Alive: 5", "Proxy-Authorization: p", "x-turnmend-other: 1") + hello).reply().ok()

		sent := provider.last()
		for name, want := range map[string]string{
			"Authorization": `["Bearer sk-1"]`, "X-New": `["1" "2"]`, "X-Empty": `[""]`, "Cookie": `["a=b;c"]`,
			"X-Hop": "[]", "Keep-Alive": "[]", "Proxy-Authorization": "[]", "X-Turnmend-Other": "[]", "User-Agent": "[]", "X-Forwarded-For": "[]",
		} {
			equal(t, "request's "+name, fmt.Sprintf("%q", sent.Header[name]), want)
		}
		equal(t, "host", sent.Host, r.config.Upstreams[0].URL.Host)
		for name, want := range map[string]string{
			"X-Codex-Turn-State": `["abc"]`, "Set-Cookie": `["a=1; Path=/x" "a=2; Path=/y"]`, "X-Hop": "[]", "X-Turnmend-Healed": "[]", "Server": "[]",
		} {
			equal(t, "reply's "+name, fmt.Sprintf("%q", got.Header[name]), want)
		}
		equal(t, "logged outcome", r.logOf(got).Get("outcome").Str, "ok")
	})
}

func TestProvidersErrorReachesTheClientUnchanged(t *testing.T) {
	type failure struct {
		status       int
		body, reason string
	}
	each(t, map[string]failure{
		"rate limit": {429, `{"error": {"message":"Rate limit reached for gpt-sim on tokens per min.","code":"rate_limit_exceeded"}}`, "rate_limit"},
		"key":        {401, `{"error":{"message":"Incorrect API key provided: sk-1.","code":"invalid_api_key"}}`, "authentication"},
		"html":       {502, "<html><h1>502 Bad Gateway</h1></html>", "provider_error"},
		"empty":      {500, "", "provider_error"},
		"unknown":    {400, `{"detail":"The moon is in the wrong phase."}`, "unknown"},
		"deep":       {400, strings.Repeat("[", 200_000), "unknown"},
		"long":       {400, strings.Repeat("zz ", 400_000), "unknown"},
	}, func(t *testing.T, f failure) {
		provider := play(answer(f.status, f.body, "Retry-After", "7"))
		r := start(t, provider)
		got := r.turn(hello).is(f.status).says("Rejection", f.reason)
		equal(t, "body", got.body, f.body)
		equal(t, "Retry-After", got.Header.Get("Retry-After"), "7")
		equal(t, "sends", len(provider.requests()), 1)
		equal(t, "rejections", r.metric("rejections_total", "main", f.reason), 1)
	})
}

func TestRedirectIsNotFollowed(t *testing.T) {
	t.Parallel()
	provider := play(answer(http.StatusTemporaryRedirect, "", "Location", "/elsewhere"))
	got := start(t, provider).turn(hello).is(http.StatusTemporaryRedirect)
	equal(t, "location", got.Header.Get("Location"), "/elsewhere")
	equal(t, "sends", len(provider.requests()), 1)
}

func compress(encoding, text string) string {
	var out bytes.Buffer
	var w io.WriteCloser
	switch encoding {
	case "gzip":
		w = gzip.NewWriter(&out)
	case "deflate":
		w = zlib.NewWriter(&out)
	default:
		w = must(zstd.NewWriter(&out, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest)))
	}
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return out.String()
}

func TestCompressedBodiesAreRead(t *testing.T) {
	each(t, map[string]string{"gzip": "gzip", "zstd": "zstd", "deflate": "deflate"}, func(t *testing.T, encoding string) {
		const refusal = `{"error":{"message":"Rate limit reached.","code":"rate_limit_exceeded"}}`
		encoded := func(status int, body, contentType string) http.HandlerFunc {
			return answer(status, compress(encoding, body), "Content-Encoding", encoding, "Content-Type", contentType)
		}
		provider := play(encoded(200, created+delta+completed, "text/event-stream"), encoded(429, refusal, "application/json"))
		r := start(t, provider)
		packed := compress(encoding, helloStreaming)

		got := r.turn(packed, "Content-Encoding", encoding, "Accept-Encoding", "zstd,gzip").ok()
		equal(t, "request", provider.last().body, helloStreaming)
		equal(t, "its encoding", provider.last().Header.Get("Content-Encoding"), "")
		equal(t, "encoding asked for", provider.last().Header.Get("Accept-Encoding"), "identity")
		equal(t, "the stream's encoding", got.whole().Header.Get("Content-Encoding"), "")
		equal(t, "error", r.turn(hello).is(429).says("Rejection", "rate_limit").body, refusal)

		got = r.post("/v1/files", packed, "Content-Encoding", encoding, "Accept-Encoding", encoding).says("Rejection", "rate_limit")
		equal(t, "request on another route", provider.last().body, packed)
		equal(t, "reply on another route", got.body, compress(encoding, refusal))

		r.turn(packed[:len(packed)-6], "Content-Encoding", encoding).refused(400, "invalid_encoding")
		r.turn(hello, "Content-Encoding", encoding).refused(400, "invalid_encoding")
		equal(t, "sends", len(provider.requests()), 3)
	})
}

func TestUpstreamWithPrivateCA(t *testing.T) {
	each(t, map[string]int{"HTTP 1": 1, "HTTP 2": 2}, func(t *testing.T, version int) {
		provider := play(emit(created, delta, completed), inTurn(emit(created, delta), abort))
		server := httptest.NewUnstartedServer(provider)
		server.EnableHTTP2, server.Config.ErrorLog = version == 2, log.New(io.Discard, "", 0)
		server.StartTLS()
		t.Cleanup(server.Close)
		roots := x509.NewCertPool()
		roots.AddCert(server.Certificate())

		startAt(t, server.URL).turn(hello).refused(http.StatusBadGateway, "upstream_tls")
		r := startAt(t, server.URL, upstream(func(u *proxy.Upstream) { u.RootCAs = roots }))
		r.turn(helloStreaming).whole()
		equal(t, "version", provider.last().ProtoMajor, version)
		r.turn(helloStreaming).broken()
	})
}
