package transport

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

	"github.com/turnmend/turnmend/internal/apierror"
)

// Timeouts bound the waits for an upstream. None covers a whole reply.
type Timeouts struct {
	Connect time.Duration // to connect and shake hands
	Header  time.Duration // from the request to the reply's headers
	Idle    time.Duration // between two reads of the reply
}

// An Upstream sends requests to one provider. It follows no redirect, and sends
// a request again only if the provider provably never read it.
type Upstream struct {
	base     *url.URL
	basePath string
	timeouts Timeouts
	pool     *pool
}

// NewUpstream returns an upstream at a base URL. Nil roots are the system's.
func NewUpstream(base *url.URL, roots *x509.CertPool, timeouts Timeouts, reuse Reuse) *Upstream {
	return &Upstream{
		base: base, basePath: strings.TrimRight(base.EscapedPath(), "/"), timeouts: timeouts,
		pool: newPool(base.Scheme == "https", roots, timeouts.Connect, reuse),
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
func (u *Upstream) Close() { u.pool.closeIdle() }

// Post sends a JSON body that is given in pieces, and decodes the reply if it
// is compressed. If the pieces lie in a Body, holding it keeps that memory
// from being reused while the transport may still read it.
func (u *Upstream) Post(ctx context.Context, target *url.URL, header http.Header, pieces []string, holding *Body) (*http.Response, error) {
	request := &http.Request{Method: http.MethodPost, URL: target, Header: header, Close: listedInConnection(header, "close")}
	for _, piece := range pieces {
		request.ContentLength += int64(len(piece))
	}
	reply, err := u.send(ctx, request, &payload{pieces: pieces, holding: holding})
	if err != nil {
		return nil, err
	}
	if encoding := reply.Header.Get("Content-Encoding"); decodable(encoding) {
		reply.Body = decodedBody{newDecoder(encoding, reply.Body), reply.Body.(Aborter)}
		reply.ContentLength = -1
		reply.Header.Del("Content-Encoding")
	}
	return reply, nil
}

// An Aborter is the body of a reply from Post.
type Aborter interface {
	// Abort makes a read that is waiting fail. It may be called from any goroutine.
	Abort()
}

type decodedBody struct {
	io.ReadCloser
	Aborter
}

// Pass sends a call on as it arrives. Start is what ReadAsSent has read of its body, or nil.
func (u *Upstream) Pass(call *Call, target *url.URL, start *Body) (*http.Response, error) {
	request := &http.Request{Method: call.Method, URL: target, Header: call.outboundHeader(), ContentLength: call.upload.length}
	if protocol := call.Upgrade(); protocol != "" {
		request.Header["Connection"] = []string{"Upgrade"}
		request.Header["Upgrade"] = []string{protocol}
	}
	if request.ContentLength == 0 {
		hideIdempotencyKeys(request.Header)
		return u.send(call.ctx, request, nil)
	}
	content := &payload{holding: start}
	if start != nil {
		content.pieces = []string{start.String()}
	}
	if !call.upload.whole.Load() {
		content.rest = &call.upload
	}
	return u.send(call.ctx, request, content)
}

// send puts a request and its reply under the timeouts. Content is nil if there is no body.
func (u *Upstream) send(ctx context.Context, request *http.Request, content *payload) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	watchdog := time.AfterFunc(u.timeouts.Header, func() { cancel(apierror.UpstreamTimeout) })
	reply, err := u.roundTrip(ctx, request, content, watchdog)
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

func (b *watchedBody) Abort() { b.cancel(nil) }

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
	if fault, ok := errors.AsType[*apierror.Error](err); ok {
		return fault
	}
	if invalid, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return apierror.UpstreamTLS.With(invalid.Err)
	}
	if isTimeout(err) {
		return apierror.ConnectTimeout
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && (op.Op == "dial" || op.Op == "proxyconnect") {
		return apierror.UpstreamUnreachable.With(op.Err)
	}
	return apierror.UpstreamDropped
}
