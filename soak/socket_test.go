//go:build linux && soak

package soak

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/coder/websocket"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

var errErrorFrame = errors.New("the response ended in an error frame")

// A socket is a thread's WebSocket.
type socket struct {
	conn   *websocket.Conn
	opened time.Time
}

func (th *thread) hangUp() {
	if th.socket != nil {
		_ = th.socket.conn.CloseNow() // it may be broken already
		th.socket = nil
	}
}

// sendOnSocket makes a call on its thread's socket. Faults are asked for in the
// handshake, so a call with one has a socket to itself. The chain then goes on
// from the store, on any replica.
func (a *agent) sendOnSocket(c call, addr string) result {
	th := c.thread
	faulty := c.fault != "" || c.summaryFault != ""
	if faulty || th.socket != nil && a.disrupted(openCalls, th.socket.opened, time.Now()) {
		th.hangUp()
	}
	ctx, cancel := context.WithTimeout(context.Background(), c.limit())
	defer cancel()
	if th.socket == nil {
		header := c.request(addr).Header
		header.Del(callHeader) // each message names its call
		opened := time.Now()
		conn, _, err := websocket.Dial(ctx, "ws://"+addr+c.path, &websocket.DialOptions{HTTPClient: a.client, HTTPHeader: header}) //nolint:bodyclose // Dial closes it
		if err != nil {
			return result{err: err}
		}
		conn.SetReadLimit(maxFlood)
		th.socket = &socket{conn, opened}
		a.count("client: sockets")
	}
	r := th.socket.exchange(ctx, c.body)
	if faulty || r.output() == nil {
		th.hangUp()
	}
	return r
}

// exchange sends a request, and returns its frames as the stream that a POST would have had.
func (s *socket) exchange(ctx context.Context, body []byte) result {
	message, err := sjson.SetBytes(body, "type", "response.create")
	if err := cmp.Or(err, s.conn.Write(ctx, websocket.MessageText, message)); err != nil {
		return result{err: err}
	}
	r := result{status: http.StatusOK, header: http.Header{"Content-Type": {"text/event-stream"}}}
	for {
		_, frame, err := s.conn.Read(ctx)
		if err != nil {
			r.err = err
			return r
		}
		r.body = fmt.Appendf(r.body, "data: %s\n\n", frame)
		switch gjson.GetBytes(frame, "type").Str {
		case "error":
			r.status = int(gjson.GetBytes(frame, "status").Int())
			r.err = errErrorFrame
			return r
		case "response.completed", "response.incomplete", "response.failed":
			return r
		}
	}
}
