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
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"
	"github.com/turnmend/turnmend/internal/apierror"
)

// A WebSocket is a client's connection after an upgrade. One goroutine may
// read while any number write.
type WebSocket struct {
	frames  *websocket.Conn
	client  *upgradedConn
	writing sync.Mutex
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
	client := &upgradedConn{conn: c.upload.conn}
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
	client  *upgradedConn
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
	return h.client, bufio.NewReadWriter(bufio.NewReader(h.client), bufio.NewWriter(h.client)), err
}

// An upgradedConn no longer looks for the end of a request's head.
type upgradedConn struct {
	*conn
	moreFollows atomic.Bool // another message is about to be written
}

func (c *upgradedConn) Read(p []byte) (int, error) { return c.in.Read(p) }

// textFrame is the first byte of a frame that holds a whole text message.
const textFrame = 0x81

// Write lets a message wait for the next, since the library flushes each one.
// A ping, a pong or a close never waits. The library makes one call at a time.
func (c *upgradedConn) Write(p []byte) (int, error) {
	mayWait := c.moreFollows.Load() && bytes.HasPrefix(p, []byte{textFrame})
	isAlone := !mayWait && len(c.gathered.Bytes()) == 0
	if isAlone || len(p) > maxGathered/2 {
		if err := c.flush(); err != nil {
			return 0, err
		}
		return c.send(p)
	}
	c.gathered.addBytes(p)
	if mayWait {
		return len(p), nil
	}
	return len(p), c.flush()
}

// Read waits for the next message, and reads it like a body. The error is a
// Fault, or else ErrClientLeft. After either, the socket can only be closed.
func (w *WebSocket) Read(budget *Budget, limit int) (*Body, error) {
	_, message, err := w.frames.Reader(context.Background())
	if err != nil {
		return nil, ErrClientLeft
	}
	body := newBody(budget)
	err = body.fill(&pacedMessage{source: message, client: w.client.conn, began: time.Now()}, -1, limit)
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

// Write sends some text messages together: the parts of text that end at
// these offsets. A client that stalls or has left loses the socket.
func (w *WebSocket) Write(text []byte, ends []int) error {
	w.writing.Lock()
	defer w.writing.Unlock()
	start := 0
	for _, end := range ends {
		w.client.moreFollows.Store(end < len(text))
		if err := w.frames.Write(context.Background(), websocket.MessageText, text[start:end]); err != nil {
			_ = w.client.Conn.Close() // this ends Read too
			return ErrClientLeft
		}
		start = end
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
