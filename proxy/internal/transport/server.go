// Package transport holds the HTTP mechanics of the proxy: the listener, request
// bodies, the transport to an upstream, headers and paths.
//
// fasthttp parses each request's head and frames each reply. The body is read
// here, straight from the connection: fasthttp would either buffer an upload
// whole, or keep a 64 KiB reader for as long as a reply streams.
package transport

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"runtime/debug"
	"time"

	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/valyala/fasthttp"
)

// Limits on clients that are the same for every deployment.
const (
	maxHeaderBytes = 64 << 10
	maxConnections = 1 << 15
	keepAlive      = 3 * time.Minute // longer than load balancers keep theirs
)

// Why a Call's context ends early.
var (
	ErrClientLeft = errors.New("the client left")
)

// A Server accepts clients' requests.
type Server struct {
	fast    fasthttp.Server
	handle  func(*Call)
	log     *slog.Logger
	timeout time.Duration
	ctx     context.Context // ends when a drain runs out of time
	cancel  context.CancelCauseFunc
	closed  context.Context // ends with Shutdown
	close   context.CancelFunc

	draining   context.Context // ends when Shutdown begins
	beginDrain context.CancelFunc
}

// NewServer returns a server that gives each request to handle. A client that
// stalls for clientTimeout, while sending or receiving, is dropped.
func NewServer(handle func(*Call), clientTimeout time.Duration, log *slog.Logger) *Server {
	s := &Server{handle: handle, log: log, timeout: clientTimeout}
	s.ctx, s.cancel = context.WithCancelCause(context.Background())
	s.closed, s.close = context.WithCancel(context.Background())
	s.draining, s.beginDrain = context.WithCancel(context.Background())
	s.fast = fasthttp.Server{
		Handler:               s.serve,
		HeaderReceived:        hideBody,
		ErrorHandler:          s.refuseHead,
		Concurrency:           maxConnections,
		ReadBufferSize:        maxHeaderBytes,
		WriteBufferSize:       connBuffer,
		ReadTimeout:           clientTimeout,
		IdleTimeout:           keepAlive,
		ReduceMemoryUsage:     true,
		NoDefaultServerHeader: true,
		NoDefaultContentType:  true,
		CloseOnShutdown:       true,
		SecureErrorLogMessage: true,
		Logger:                discardLogger{},
	}
	return s
}

// discardLogger drops fasthttp's own messages, which quote what clients send.
type discardLogger struct{}

func (discardLogger) Printf(string, ...any) {}

// Serve accepts connections until Shutdown.
func (s *Server) Serve(listener net.Listener) error {
	defer context.AfterFunc(s.closed, func() { _ = listener.Close() })() // fasthttp misses a Serve that starts late
	return s.fast.Serve(connListener{listener, s.timeout})
}

// Shutdown stops accepting and waits for open exchanges. When ctx ends first
// it cancels them, and gives them a moment to tell their clients.
func (s *Server) Shutdown(ctx context.Context) error {
	const gracePeriod = 2 * time.Second
	s.beginDrain()
	defer s.close()
	defer context.AfterFunc(ctx, func() { s.cancel(apierror.ShuttingDown) })()
	grace, stop := context.WithCancel(context.Background())
	defer stop()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(gracePeriod, stop) })()
	if err := s.fast.ShutdownWithContext(grace); err != nil {
		return err
	}
	return context.Cause(s.ctx)
}

// hideBody makes fasthttp see a request with no body. Call reads the raw
// headers, which still have the real Content-Length and Expect.
func hideBody(head *fasthttp.RequestHeader) fasthttp.RequestConfig {
	head.SetContentLength(0)
	head.Del("Expect")
	return fasthttp.RequestConfig{}
}

func (s *Server) refuseHead(ctx *fasthttp.RequestCtx, err error) {
	fault := apierror.InvalidHTTP
	if _, tooLarge := errors.AsType[*fasthttp.ErrSmallBuffer](err); tooLarge {
		fault = apierror.HeadersTooLarge
	} else if isTimeout(err) {
		fault = apierror.RequestTimeout
	}
	s.refuse(&ctx.Response, fault)
	if c, ok := ctx.Conn().(*conn); ok {
		c.linger.Store(fault != apierror.RequestTimeout)
	}
}

// refuse answers a request that is too malformed to give to the handler.
func (s *Server) refuse(reply *fasthttp.Response, fault *apierror.Error) {
	s.log.Warn("unreadable request", "status", fault.Status, "error", fault.Code)
	writeError(reply, fault)
}

func (s *Server) serve(ctx *fasthttp.RequestCtx) {
	call, fault := newCall(s, ctx)
	defer call.afterHandler()
	defer s.recoverPanic(func() {
		call.Refuse(apierror.InternalError)
	})
	if fault != nil {
		s.refuse(call.reply, fault)
		return
	}
	s.handle(call)
}

// recoverPanic stops a panic from ending the process, and then calls onPanic.
// It must be deferred directly. The panic's value may quote the conversation,
// so only the stack is logged.
func (s *Server) recoverPanic(onPanic func()) {
	if recover() != nil {
		s.log.Error("panic", "stack", string(debug.Stack()))
		onPanic()
	}
}
