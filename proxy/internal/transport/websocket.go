package transport

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/coder/websocket"
	"github.com/turnmend/turnmend/internal/apierror"
)

// A WebSocket is a client's connection after an upgrade. One goroutine may
// read while any number write.
type WebSocket struct {
	frames *websocket.Conn
	client *conn
}

// AcceptWebSocket switches protocols, with some headers of ours. The handler
// must not return before it has closed the socket, so a drain waits for it.
// A web page of another origin is refused, and compression is declined.
func (c *Call) AcceptWebSocket(header http.Header) (*WebSocket, *apierror.Error) {
	if c.upload.length != 0 {
		return nil, apierror.HandshakeWithBody
	}
	c.upload.end()
	c.reply.SetConnectionClose()
	client := c.upload.conn
	_ = client.SetReadDeadline(time.Time{}) // if this fails, so does the first read
	w := &handshake{client: client, header: header}
	frames, err := websocket.Accept(w, &http.Request{Method: c.Method, ProtoMajor: 1, ProtoMinor: 1, Host: c.Header.Get("Host"), Header: c.Header}, nil)
	if err != nil {
		refusal := apierror.InvalidHandshake.With(strings.TrimSpace(w.refusal.String()))
		refusal.Status = w.status
		return nil, refusal
	}
	frames.SetReadLimit(-1) // Read has its own
	return &WebSocket{frames: frames, client: client}, nil
}

// Draining is closed when the server begins to shut down.
func (c *Call) Draining() <-chan struct{} { return c.server.draining.Done() }

// A handshake is the http.ResponseWriter that the WebSocket library answers through.
type handshake struct {
	client  *conn
	header  http.Header
	status  int
	refusal strings.Builder
}

func (h *handshake) Header() http.Header { return h.header }

func (h *handshake) WriteHeader(status int) { h.status = status }

func (h *handshake) Write(p []byte) (int, error) { return h.refusal.Write(p) }

func (h *handshake) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	head := bytes.NewBufferString("HTTP/1.1 101 Switching Protocols\r\n")
	_ = h.header.Write(head) // a buffer takes every write
	_, err := h.client.Write(append(head.Bytes(), "\r\n"...))
	upgraded := upgradedConn{h.client}
	return upgraded, bufio.NewReadWriter(bufio.NewReader(upgraded), bufio.NewWriter(upgraded)), err
}

// An upgradedConn no longer looks for the end of a request's head.
type upgradedConn struct{ *conn }

func (c upgradedConn) Read(p []byte) (int, error) { return c.in.Read(p) }

// Read waits for the next message, and reads it like a body. The error is a
// Fault, or else ErrClientLeft. After either, the socket can only be closed.
func (w *WebSocket) Read(budget *Budget, limit int) (*Body, error) {
	_, message, err := w.frames.Reader(context.Background())
	if err != nil {
		return nil, ErrClientLeft
	}
	body := newBody(budget)
	err = body.fill(&pacedMessage{source: message, client: w.client, began: time.Now()}, -1, limit)
	_ = w.client.SetReadDeadline(time.Time{}) // if this fails, so does the next read
	if err == nil {
		return body, nil
	}
	body.Release()
	if errors.As(err, new(*apierror.Error)) {
		return nil, err
	}
	if isTimeout(err) {
		return nil, apierror.RequestTimeout
	}
	return nil, ErrClientLeft
}

// A pacedMessage must arrive as fast as a request's body.
type pacedMessage struct {
	source io.Reader
	client *conn
	began  time.Time
	read   int64
}

func (m *pacedMessage) Read(p []byte) (int, error) {
	m.client.expectMore(m.began, m.read)
	n, err := m.source.Read(p[:min(len(p), 4*minRate)]) // the library waits until p is full
	m.read += int64(n)
	return n, err
}

// Write sends one text message. A client that stalls or has left loses the socket.
func (w *WebSocket) Write(message []byte) error {
	if err := w.frames.Write(context.Background(), websocket.MessageText, message); err != nil {
		_ = w.client.Conn.Close() // this ends Read too
		return ErrClientLeft
	}
	return nil
}

// Ping shows a load balancer that the socket is in use. It waits for the pong
// until ctx ends, but does not insist on one: some clients read only during a response.
func (w *WebSocket) Ping(ctx context.Context) { _ = w.frames.Ping(ctx) }

// A CloseCode tells a client why its socket is closed.
type CloseCode = websocket.StatusCode

// The codes that we close with.
const (
	GoingAway     = websocket.StatusGoingAway
	MessageTooBig = websocket.StatusMessageTooBig
	TryAgainLater = websocket.StatusTryAgainLater
)

// Close tells the client why, and waits a few seconds at most for its answer.
func (w *WebSocket) Close(code CloseCode, reason string) {
	if code == GoingAway { // nothing is left to take in, and a drain may be waiting
		defer time.AfterFunc(time.Second, func() { _ = w.client.Conn.Close() }).Stop()
	}
	_ = w.frames.Close(code, reason) // the connection is closed either way
}
