package transport

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func upstreamOf(t *testing.T, server *httptest.Server, reuse Reuse) *Upstream {
	t.Helper()
	base, err := url.Parse(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	roots := x509.NewCertPool()
	if server.TLS != nil {
		roots.AddCert(server.Certificate())
	}
	u := NewUpstream(base, roots, Timeouts{Connect: time.Minute, Header: time.Minute, Idle: time.Minute}, reuse)
	t.Cleanup(server.Close)
	t.Cleanup(u.Close)
	return u
}

func postKeyed(t *testing.T, u *Upstream) (string, error) {
	reply, err := u.Post(t.Context(), u.base, http.Header{"Idempotency-Key": {"k"}}, []string{"{", "}"}, nil)
	if err != nil {
		return "", err
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	return string(body), err
}

// HTTP/2's frame types.
const frameData, frameHeaders, frameReset, frameSettings, frameGoAway = 0, 1, 3, 4, 7

func frame(kind, flags byte, stream uint32, content ...byte) []byte {
	return append(binary.BigEndian.AppendUint32([]byte{0, 0, byte(len(content)), kind, flags}, stream), content...)
}

// serveFrames answers each whole request on an HTTP/2 connection with the frames that answer returns.
func serveFrames(conn net.Conn, answer func(stream uint32, body string) []byte) {
	_, _ = io.CopyN(io.Discard, conn, 24) // the client's preface
	_, _ = conn.Write(frame(frameSettings, 0, 0))
	var body strings.Builder
	for head := make([]byte, 9); ; {
		if _, err := io.ReadFull(conn, head); err != nil {
			return
		}
		to := io.Discard
		if head[3] == frameData {
			to = &body
		}
		_, _ = io.CopyN(to, conn, int64(binary.BigEndian.Uint32(head)>>8))
		if head[3] == frameData && head[4]&1 != 0 {
			_, _ = conn.Write(answer(binary.BigEndian.Uint32(head[5:]), body.String()))
			body.Reset()
		}
	}
}

func TestOnlyWhatHTTP2CallsUnreadIsSentAgain(t *testing.T) {
	for name, c := range map[string]struct {
		first []byte
		sends int32
	}{
		"GOAWAY":                 {frame(frameGoAway, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0), 2},
		"GOAWAY with an error":   {frame(frameGoAway, 0, 0, 0, 0, 0, 0, 0, 0, 0, 11), 2},
		"REFUSED_STREAM":         {frame(frameReset, 0, 1, 0, 0, 0, 7), 2},
		"PROTOCOL_ERROR":         {frame(frameReset, 0, 1, 0, 0, 0, 1), 1},
		"GOAWAY after it's read": {slices.Concat(frame(frameGoAway, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0), frame(frameReset, 0, 1, 0, 0, 0, 2)), 1},
	} {
		t.Run(name, func(t *testing.T) {
			var sends atomic.Int32
			answer := func(stream uint32, body string) []byte {
				if sends.Add(1) == 1 {
					return c.first
				}
				const endHeaders, endStream, status200 = 4, 1, 0x88
				return slices.Concat(frame(frameHeaders, endHeaders, stream, status200), frame(frameData, endStream, stream, []byte(body)...))
			}
			server := httptest.NewUnstartedServer(nil)
			server.EnableHTTP2 = true
			server.Config.TLSNextProto = map[string]func(*http.Server, *tls.Conn, http.Handler){
				"h2": func(_ *http.Server, conn *tls.Conn, _ http.Handler) { serveFrames(conn, answer) },
			}
			server.StartTLS()
			echo, err := postKeyed(t, upstreamOf(t, server, Reuse{}))
			if sends.Load() != c.sends || (echo == "{}") != (c.sends == 2) {
				t.Errorf("got %q (%v) after %d sends, want %d", echo, err, sends.Load(), c.sends)
			}
		})
	}
}

// An unwritable is a connection that was closed before the first write.
type unwritable struct{ net.Conn }

func (unwritable) Write([]byte) (int, error) { return 0, net.ErrClosed }

func echoPeer(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.RemoteAddr) }

func TestARequestThatWasNotWrittenIsSentAgain(t *testing.T) {
	u := upstreamOf(t, httptest.NewServer(http.HandlerFunc(echoPeer)), Reuse{})
	var dials atomic.Int32
	u.pool.http1.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		switch dials.Add(1) {
		case 1:
			return unwritable{conn}, nil
		case 2: // its head waits for the body
			return &upstreamConn{Conn: unwritable{conn}}, nil
		}
		return conn, nil
	}
	if _, err := postKeyed(t, u); err != nil || dials.Load() != 3 {
		t.Errorf("got %v after %d connections", err, dials.Load())
	}
}

func TestARequestArrivesWholeWhateverTheSizeOfItsHeadAndBody(t *testing.T) {
	u := upstreamOf(t, httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = io.WriteString(w, r.Header.Get("X-Long")+string(body))
	})), Reuse{})
	for _, headSize := range []int{1, connBuffer, 10 * connBuffer} {
		for _, bodySize := range []int{0, 1, 64 << 10, maxPooled + 1} {
			long := strings.Repeat("h", headSize)
			body := strings.Repeat("b", bodySize)
			reply, err := u.Post(t.Context(), u.base, http.Header{"X-Long": {long}}, []string{body[:bodySize/2], body[bodySize/2:]}, nil)
			if err != nil {
				t.Fatal(err)
			}
			if echo, err := io.ReadAll(reply.Body); err != nil || string(echo) != long+body {
				t.Errorf("a head of %d and a body of %d came back as %d bytes: %v", headSize, bodySize, len(echo), err)
			}
			reply.Body.Close()
		}
	}
}

func TestAnOpenStreamOverHTTP2HoldsNoneOfItsRequest(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}))
	server.EnableHTTP2 = true
	server.StartTLS()
	u := upstreamOf(t, server, Reuse{})
	var budget Budget
	budget.SetLimit(1 << 20)
	body := newBody(&budget)
	if err := body.fill(strings.NewReader("{}"), 2, 2); err != nil {
		t.Fatal(err)
	}
	reply, err := u.Post(t.Context(), u.base, http.Header{}, []string{body.String()}, body)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	body.Release()
	if reply.ProtoMajor != 2 || budget.Used() != 0 {
		t.Errorf("over %s, %d bytes are still taken", reply.Proto, budget.Used())
	}
}

func reuses(t *testing.T, u *Upstream) bool {
	t.Helper()
	peers := map[string]bool{}
	for range 5 {
		peer, err := postKeyed(t, u)
		if err != nil {
			t.Fatal(err)
		}
		peers[peer] = true
	}
	return len(peers) < 5
}

func TestReusePausesForAnUpstreamThatClosesUnannounced(t *testing.T) {
	var drop atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if drop.Swap(false) {
			panic(http.ErrAbortHandler)
		}
		echoPeer(w, r)
	}))
	var log strings.Builder
	u := upstreamOf(t, server, Reuse{Log: slog.New(slog.NewTextHandler(&log, nil))})
	other := upstreamOf(t, server, Reuse{})
	if !reuses(t, u) || reuses(t, upstreamOf(t, server, Reuse{Never: true})) {
		t.Fatal("reuse does not follow the setting")
	}
	drop.Store(true)
	if _, err := postKeyed(t, u); err == nil {
		t.Error("a request that may have been read was sent again")
	}
	if reuses(t, u) || !reuses(t, other) || strings.Count(log.String(), "connection reuse paused") != 1 {
		t.Errorf("want one logged pause, for one upstream: %s", &log)
	}
	lapsed := time.Now().Add(firstReusePause)
	if u.pool.transport(lapsed) != u.pool.http1 {
		t.Error("the pause does not end")
	}
	u.pool.closedUnannounced(lapsed)
	if u.pool.transport(lapsed.Add(time.Hour)) != u.pool.singleUse || u.pool.transport(lapsed.Add(repeatedReusePause)) != u.pool.http1 {
		t.Error("a repeated pause does not last a day")
	}
}

func TestOnlyHTTP2StaysIdleForLong(t *testing.T) {
	for http2, want := range map[bool]time.Duration{false: 4 * time.Second, true: 50 * time.Second} {
		server := httptest.NewUnstartedServer(http.HandlerFunc(echoPeer))
		server.EnableHTTP2 = http2
		server.StartTLS()
		u := upstreamOf(t, server, Reuse{})
		if !reuses(t, u) || u.pool.transport(time.Now()).IdleConnTimeout != want {
			t.Errorf("with HTTP/2 %v, connections are not kept for %v", http2, want)
		}
	}
}
