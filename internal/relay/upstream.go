package relay

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// Timeouts bound the waits for an upstream. None covers a whole reply.
type Timeouts struct {
	Connect time.Duration // to connect and shake hands
	Header  time.Duration // from the request to the reply's headers
	Idle    time.Duration // between two reads of the reply
}

// An Upstream sends requests to one provider. It follows no redirect and never
// sends a request twice.
type Upstream struct {
	base      *url.URL
	basePath  string
	timeouts  Timeouts
	transport *http.Transport
}

// NewUpstream returns an upstream at a base URL. Nil roots are the system's.
func NewUpstream(base *url.URL, roots *x509.CertPool, timeouts Timeouts) *Upstream {
	return &Upstream{
		base: base, basePath: strings.TrimRight(base.EscapedPath(), "/"), timeouts: timeouts,
		transport: &http.Transport{
			Proxy:                  http.ProxyFromEnvironment,
			DialContext:            dialer(&net.Dialer{Timeout: timeouts.Connect}),
			TLSClientConfig:        &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12},
			TLSHandshakeTimeout:    timeouts.Connect,
			ForceAttemptHTTP2:      true,
			HTTP2:                  &http.HTTP2Config{SendPingTimeout: time.Minute}, // or a dead connection fails every stream put on it
			DisableCompression:     true,
			MaxIdleConnsPerHost:    256,
			IdleConnTimeout:        50 * time.Second,
			MaxResponseHeaderBytes: 4 * maxHeaderBytes,
		},
	}
}

// GivingUpAfter returns the upstream with a shorter wait for a reply's next byte. It shares the connections.
func (u *Upstream) GivingUpAfter(silence time.Duration) *Upstream {
	impatient := *u
	impatient.timeouts.Header = min(u.timeouts.Header, silence)
	impatient.timeouts.Idle = min(u.timeouts.Idle, silence)
	return &impatient
}

// Close closes the idle connections. Requests in flight go on.
func (u *Upstream) Close() { u.transport.CloseIdleConnections() }

// Post sends a JSON body that is given in pieces, and decodes the reply if it
// is compressed. If the pieces lie in a Body, holding it keeps that memory
// from being reused while the transport may still read it.
func (u *Upstream) Post(ctx context.Context, target *url.URL, header http.Header, pieces []string, holding *Body) (*http.Response, error) {
	body, length := newPieceReader(pieces, holding)
	request := &http.Request{Method: http.MethodPost, URL: target, Header: header, ContentLength: length, Close: listedInConnection(header, "close")}
	reply, err := u.send(ctx, request, body)
	if err != nil {
		return nil, err
	}
	if encoding := reply.Header.Get("Content-Encoding"); decodable(encoding) {
		reply.Body = newDecoder(encoding, reply.Body)
		reply.ContentLength = -1
		reply.Header.Del("Content-Encoding")
	}
	return reply, nil
}

// Pass sends a call on as it arrives.
func (u *Upstream) Pass(call *Call, target *url.URL) (*http.Response, error) {
	request := &http.Request{Method: call.Method, URL: target, Header: call.outboundHeader(), ContentLength: call.upload.length}
	if protocol := call.Upgrade(); protocol != "" {
		request.Header["Connection"] = []string{"Upgrade"}
		request.Header["Upgrade"] = []string{protocol}
	}
	if request.ContentLength == 0 {
		return u.send(call.ctx, request, nil)
	}
	return u.send(call.ctx, request, io.NopCloser(&call.upload))
}

var errUpstreamSilent = &Fault{Status: http.StatusGatewayTimeout, Code: "upstream_timeout", Message: "The upstream sent nothing for too long."}

// send leaves GetBody nil: with it, the transport would resend a request that has an Idempotency-Key.
func (u *Upstream) send(ctx context.Context, request *http.Request, body io.ReadCloser) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	watchdog := time.AfterFunc(u.timeouts.Header, func() { cancel(errUpstreamSilent) })
	request.Body = body
	if body != nil && request.ContentLength < 0 || request.ContentLength > maxPooled {
		request.Body = &watchedBody{body, ctx, watchdog, u.timeouts.Header, nil} // the header timeout starts again while the upload makes progress
	}
	reply, err := u.transport.RoundTrip(request.WithContext(ctx))
	if err != nil {
		watchdog.Stop()
		err = asFault(ctx, err)
		cancel(nil)
		return nil, err
	}
	watchdog.Reset(u.timeouts.Idle)
	watched := &watchedBody{reply.Body, ctx, watchdog, u.timeouts.Idle, cancel}
	if writer, switched := reply.Body.(io.Writer); switched {
		reply.Body = watchedTunnel{watched, writer}
	} else {
		reply.Body = watched
	}
	return reply, nil
}

// A watchedBody resets a watchdog timer after each successful read.
type watchedBody struct {
	io.ReadCloser
	ctx      context.Context
	watchdog *time.Timer
	timeout  time.Duration
	cancel   context.CancelCauseFunc // of the whole request, for a reply's body
}

func (b *watchedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err == nil {
		b.watchdog.Reset(b.timeout)
	} else if !errors.Is(err, io.EOF) {
		err = asFault(b.ctx, err)
	}
	return n, err
}

func (b *watchedBody) Close() error {
	err := b.ReadCloser.Close()
	if b.cancel != nil {
		b.watchdog.Stop()
		b.cancel(nil)
	}
	return err
}

type watchedTunnel struct {
	*watchedBody
	writer io.Writer
}

func (t watchedTunnel) Write(p []byte) (int, error) {
	t.watchdog.Reset(t.timeout)
	return t.writer.Write(p)
}

// asFault turns a transport's error into the context's cause or a Fault. The
// error's own text can quote the reply, and is left out.
func asFault(ctx context.Context, err error) error {
	if cause := context.Cause(ctx); cause != nil {
		return cause
	}
	if fault, ok := errors.AsType[*Fault](err); ok {
		return fault
	}
	if invalid, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return &Fault{Status: http.StatusBadGateway, Code: "upstream_tls", Message: "The upstream's certificate is not trusted: " + invalid.Err.Error() + "."}
	}
	if isTimeout(err) {
		return &Fault{Status: http.StatusGatewayTimeout, Code: "upstream_timeout", Message: "Connecting to the upstream timed out."}
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && (op.Op == "dial" || op.Op == "proxyconnect") {
		return &Fault{Status: http.StatusBadGateway, Code: "upstream_unreachable", Message: "The upstream cannot be reached: " + op.Err.Error() + "."}
	}
	return &Fault{Status: http.StatusBadGateway, Code: "upstream_dropped", Message: "The upstream dropped the call, or did not answer in HTTP."}
}
