package transport

import (
	"crypto/tls"
	"crypto/x509"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"
)

const (
	// Many servers close an idle HTTP/1.1 connection after 5 s, and a request
	// that crosses the close is lost. HTTP/2 says which requests it did not read.
	maxIdleHTTP1 = 4 * time.Second
	maxIdleHTTP2 = 50 * time.Second

	// One close may be a restart. Another, soon after reuse began again, is a habit.
	firstReusePause    = 10 * time.Minute
	repeatedReusePause = 24 * time.Hour
)

// Reuse says how an upstream's HTTP/1.1 connections are reused.
type Reuse struct {
	Never bool         // the server is known to close them unannounced
	Log   *slog.Logger // is told when that is learnt; may be nil
}

// A pool holds one upstream's connections. A transport has one idle timeout
// for both protocols, so there is a transport for each way of keeping them.
type pool struct {
	reuse                   Reuse
	http1, http2, singleUse *http.Transport

	mu          sync.Mutex
	speaksHTTP2 bool // as of the last reply
	pausedUntil time.Time
}

func newPool(encrypted bool, roots *x509.CertPool, connectTimeout time.Duration, reuse Reuse) *pool {
	newTransport := func(maxIdle time.Duration) *http.Transport {
		return &http.Transport{
			Proxy:                  http.ProxyFromEnvironment,
			DialContext:            dialer(&net.Dialer{Timeout: connectTimeout}),
			TLSClientConfig:        &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12},
			TLSHandshakeTimeout:    connectTimeout,
			ForceAttemptHTTP2:      true,
			HTTP2:                  &http.HTTP2Config{SendPingTimeout: time.Minute}, // or a dead connection fails every stream put on it
			DisableCompression:     true,
			DisableKeepAlives:      maxIdle == 0,
			MaxIdleConnsPerHost:    256,
			IdleConnTimeout:        maxIdle,
			MaxResponseHeaderBytes: 4 * maxHeaderBytes,
			ReadBufferSize:         connBuffer,
			WriteBufferSize:        connBuffer,
		}
	}
	return &pool{
		reuse: reuse, speaksHTTP2: encrypted && !reuse.Never,
		http1: newTransport(maxIdleHTTP1), http2: newTransport(maxIdleHTTP2), singleUse: newTransport(0),
	}
}

// transport returns the transport for a request that is sent now.
func (p *pool) transport(now time.Time) *http.Transport {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.speaksHTTP2:
		return p.http2
	case p.reuse.Never || now.Before(p.pausedUntil):
		return p.singleUse
	}
	return p.http1
}

// answeredIn notes the protocol of a reply.
func (p *pool) answeredIn(http2 bool) {
	p.mu.Lock()
	fellBack := p.speaksHTTP2 && !http2
	p.speaksHTTP2 = http2
	p.mu.Unlock()
	if fellBack {
		p.http2.CloseIdleConnections() // and those that become idle from now on
	}
}

// closedUnannounced pauses reuse, since the server has closed a connection that it let us keep.
func (p *pool) closedUnannounced(now time.Time) {
	p.mu.Lock()
	if now.Before(p.pausedUntil) {
		p.mu.Unlock()
		return
	}
	pause := firstReusePause
	if now.Before(p.pausedUntil.Add(firstReusePause)) {
		pause = repeatedReusePause
	}
	p.pausedUntil = now.Add(pause)
	p.mu.Unlock()
	p.http1.CloseIdleConnections()
	if p.reuse.Log != nil {
		p.reuse.Log.Warn("connection reuse paused", "cause", "the upstream closed a connection unannounced", "for", pause.String())
	}
}

func (p *pool) closeIdle() {
	p.http1.CloseIdleConnections()
	p.http2.CloseIdleConnections()
}
