package transport

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/valyala/fasthttp"
)

// A Call is one client's request and the means to answer it. A handler answers
// once, with Respond, Refuse, Stream or Forward.
type Call struct {
	Method string
	Target string // the path and query, as they were sent
	Header http.Header

	ctx       context.Context
	server    *Server
	reply     *fasthttp.Response
	upload    upload
	streaming bool
	deferred  []func()
}

func newCall(s *Server, fast *fasthttp.RequestCtx) (*Call, *apierror.Error) {
	c := &Call{
		Method: string(fast.Method()), Target: string(fast.RequestURI()), Header: make(http.Header, 8),
		server: s, reply: &fast.Response,
	}
	for key, value := range fast.Request.Header.AllInOrder() {
		name := string(key)
		c.Header[name] = append(c.Header[name], string(value))
	}
	c.ctx, c.upload.cancel = context.WithCancelCause(s.ctx)
	c.upload.conn = fast.Conn().(*conn)
	if !wellFormed(c.Header) {
		return c, apierror.ForbiddenCharacter
	}
	return c, c.upload.frame(c.Header)
}

// Context ends when the client leaves, a drain runs out, or the exchange is over.
func (c *Call) Context() context.Context { return c.ctx }

// Upgrade returns the protocol that the client asks to switch to, if any. An
// offer of h2c is no such request: clients send it with ordinary ones.
func (c *Call) Upgrade() string {
	protocol := c.Header.Get("Upgrade")
	if protocol == "" || strings.EqualFold(protocol, "h2c") || !listedInConnection(c.Header, "Upgrade") {
		return ""
	}
	return protocol
}

// OnPlainLoopback reports whether the listener is bound to loopback, and has no certificate to prove its name.
func (c *Call) OnPlainLoopback() bool { return c.upload.conn.plainLoopback }

// Screen shows check each piece of the body that is read from now on. Its error
// breaks the upload off before that piece. Call it before Pass.
func (c *Call) Screen(check func(piece []byte) error) { c.upload.screen = check }

// Defer runs f when the exchange is over, which for a stream is after the
// handler has returned. The last to be deferred runs first.
func (c *Call) Defer(f func()) { c.deferred = append(c.deferred, f) }

// Go runs f in a goroutine whose panic, like the handler's, is only logged.
func (c *Call) Go(f func()) {
	go func() {
		defer c.server.recoverPanic(func() {})
		f()
	}()
}

// SetHeader sets a header of ours on the reply.
func (c *Call) SetHeader(name, value string) { c.reply.Header.Set(name, value) }

func (c *Call) begin(status int, header http.Header) {
	c.reply.SetStatusCode(status)
	for name, values := range header {
		if !endToEnd(header, name) {
			continue
		}
		for _, value := range values {
			c.reply.Header.Add(name, value)
		}
	}
}

// Respond answers with a whole body, which it keeps.
func (c *Call) Respond(status int, header http.Header, body []byte) {
	c.begin(status, header)
	c.reply.SetBodyRaw(body)
}

// Refuse answers with an error of our own.
func (c *Call) Refuse(fault *apierror.Error) { writeError(c.reply, fault) }

// Stream answers with a body that write produces after the handler has
// returned. Each write reaches the client at once, the headers with the first.
// If write returns an error, the connection is aborted with no clean end.
func (c *Call) Stream(status int, header http.Header, write func(io.Writer) error) {
	c.stream(status, header, -1, write)
}

func (c *Call) stream(status int, header http.Header, length int64, write func(io.Writer) error) {
	c.begin(status, header)
	c.streaming = true
	c.reply.SetBodyStream(&streamBody{c, write, length >= 0}, int(length))
}

// FlushHeaders sends a stream's headers without waiting for its first write.
func (c *Call) FlushHeaders() { c.reply.ImmediateHeaderFlush = true }

// Forward answers with an upstream's reply as it arrives, after the part of its
// body that was read already. It tells done whether the copy failed.
func (c *Call) Forward(reply *http.Response, start []byte, done func(error)) {
	if reply.StatusCode == http.StatusSwitchingProtocols {
		done(c.tunnel(reply))
		return
	}
	c.FlushHeaders()
	c.stream(reply.StatusCode, reply.Header, reply.ContentLength, func(w io.Writer) error {
		_, err := w.Write(start)
		start = nil // a long stream should not keep it in memory
		if err == nil {
			_, err = io.Copy(struct{ io.Writer }{w}, reply.Body)
		}
		done(err)
		return err
	})
}

// afterHandler runs when the handler returns.
func (c *Call) afterHandler() {
	if !c.upload.whole.Load() {
		c.reply.SetConnectionClose()
		c.upload.conn.linger.Store(c.reply.StatusCode() != http.StatusRequestTimeout)
	}
	if !c.streaming {
		c.finish()
	}
}

func (c *Call) finish() {
	defer c.server.recoverPanic(func() {})
	c.upload.end()
	defer c.upload.cancel(nil)
	for _, f := range c.deferred {
		defer f()
	}
	c.deferred = nil
}

// A streamBody makes fasthttp call write, and then end the exchange.
type streamBody struct {
	call  *Call
	write func(io.Writer) error
	// unframed: the headers were flushed and give the length, so the body can go
	// straight to the connection. fasthttp would hold it in a buffer.
	unframed bool
}

func (*streamBody) SupportsBodyWriteTo() bool { return true }

func (*streamBody) Read([]byte) (int, error) { return 0, errors.ErrUnsupported }

func (b *streamBody) WriteTo(w io.Writer) (_ int64, err error) {
	defer b.call.server.recoverPanic(func() { err = io.ErrClosedPipe })
	if b.unframed {
		w = nil
	}
	out := clientWriter{client: b.call.upload.conn, framer: w, cancel: b.call.upload.cancel}
	err = b.write(&out)
	return out.written, err
}

func (b *streamBody) Close() error {
	b.call.finish()
	return nil
}

// A clientWriter treats a failed write as the client's leaving.
type clientWriter struct {
	client  *conn
	framer  io.Writer // nil if the body is not in chunks
	cancel  context.CancelCauseFunc
	written int64
}

func (c *clientWriter) Write(p []byte) (n int, err error) {
	if c.framer == nil {
		n, err = c.client.Write(p)
	} else {
		n, err = c.client.writeThrough(c.framer, p)
	}
	c.written += int64(n)
	if err != nil {
		c.cancel(ErrClientLeft)
	}
	return n, err
}
