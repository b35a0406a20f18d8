package transport

import (
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"
	"time"

	"github.com/turnmend/turnmend/internal/apierror"
)

// A request that the provider never read is tried this often, with pauses that add up to 2.5 s.
const (
	maxAttempts = 10
	resendPause = 5 * time.Millisecond // doubles with each attempt
)

// An attempt is what the transport did with one try of a request.
type attempt struct {
	bodyInMemory bool

	connected   atomic.Bool
	reusedHTTP1 atomic.Bool
	wroteHead   atomic.Bool
	answered    atomic.Bool
}

func (a *attempt) trace(ctx context.Context) context.Context {
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(info httptrace.GotConnInfo) {
			encrypted, ok := info.Conn.(*tls.Conn)
			http2 := ok && encrypted.ConnectionState().NegotiatedProtocol == "h2"
			if plain, ok := info.Conn.(*upstreamConn); ok {
				plain.bodyFollows.Store(a.bodyInMemory)
			}
			a.connected.Store(true)
			a.reusedHTTP1.Store(info.Reused && !http2)
		},
		WroteHeaders:         func() { a.wroteHead.Store(true) },
		GotFirstResponseByte: func() { a.answered.Store(true) },
	})
}

// canResend reports whether the provider provably never read a request that
// failed, and we still have all of it. The body is nil if there is none.
func (a *attempt) canResend(body *pieceReader, err error) bool {
	switch {
	case !a.connected.Load() || a.answered.Load():
		return false
	case body == nil:
		return !a.wroteHead.Load() || refusedUnread(err)
	case body.withdraw():
		return true
	}
	return body.rest == nil && refusedUnread(err)
}

// refusedUnread reports whether an HTTP/2 server has said that it did not
// process a request (RFC 9113, section 8.7). net/http exports none of these errors.
func refusedUnread(err error) bool {
	text := strings.TrimPrefix(err.Error(), "http2: Transport: cannot retry err [")
	return strings.HasPrefix(text, "http2: Transport received Server's graceful shutdown GOAWAY") ||
		strings.HasPrefix(text, "http2: Transport received GOAWAY from server") ||
		strings.HasPrefix(text, "stream error: ") && strings.Contains(text, "; REFUSED_STREAM")
}

// roundTrip sends a request until the provider may have read it. GetBody stays
// nil: with it, the transport would also resend after an HTTP/2 PROTOCOL_ERROR,
// and after any drop if there is an Idempotency-Key.
func (u *Upstream) roundTrip(ctx context.Context, request *http.Request, content *payload, watchdog *time.Timer) (*http.Response, error) {
	for number := 1; ; number++ {
		try := attempt{bodyInMemory: content != nil && content.rest == nil && request.ContentLength > 0}
		var body *pieceReader
		outbound := request.WithContext(try.trace(ctx))
		if content != nil {
			body = content.open()
			outbound.Body = body
		}
		if request.ContentLength < 0 || request.ContentLength > maxPooled {
			outbound.Body = &watchedBody{body, ctx, watchdog, u.timeouts.Header, nil} // the header timeout starts again while the upload makes progress
		}
		reply, err := u.pool.transport(time.Now()).RoundTrip(outbound)
		if err == nil {
			if request.Header.Get("Upgrade") == "" { // an upgrade is always HTTP/1.1
				u.pool.answeredIn(reply.ProtoMajor == 2)
			}
			return reply, nil
		}
		if try.reusedHTTP1.Load() && !try.answered.Load() && errors.Is(asFault(ctx, err), apierror.UpstreamDropped) {
			u.pool.closedUnannounced(time.Now())
		}
		if number == maxAttempts || !try.canResend(body, err) {
			return nil, err
		}
		select {
		case <-time.After(resendPause << (number - 1)):
		case <-ctx.Done():
			return nil, err
		}
	}
}
