package websocket

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/tidwall/gjson"

	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/internal/store"
	"github.com/turnmend/turnmend/proxy/internal/reply"
	"github.com/turnmend/turnmend/proxy/internal/transport"
	"github.com/turnmend/turnmend/responses"
)

// A responder is a Handler that calls a function before each empty response.
type responder func()

func (responder) Parse(body *transport.Body) (*responses.Request, error) {
	return responses.Parse(body.String())
}

func (responder) Refuse(fault *apierror.Error, out *Response) { out.Fail(fault, nil) }

func (r responder) Respond(_ context.Context, _ *Message, out *Response) {
	r()
	out.Deliver(reply.WarmUp("m"), nil)
}

type client struct {
	*websocket.Conn
	t     testing.TB
	ctx   context.Context
	pings *atomic.Int32
}

func connect(t testing.TB, handler Handler, idle, keepAlive time.Duration) client {
	options := Options{Budget: &transport.Budget{}, MaxMessage: 1 << 10, Idle: idle, KeepAlive: keepAlive}
	options.Budget.SetLimit(1 << 20)
	server := transport.NewServer(func(call *transport.Call) {
		if conn, fault := call.AcceptWebSocket(http.Header{}); fault == nil {
			Serve(call, conn, handler, options)
		}
	}, time.Minute, slog.New(slog.DiscardHandler))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = server.Serve(listener) }()
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	c := client{t: t, ctx: ctx, pings: &atomic.Int32{}}
	c.Conn, _, err = websocket.Dial(ctx, "ws://"+listener.Addr().String(), &websocket.DialOptions{
		OnPingReceived: func(context.Context, []byte) bool { return c.pings.Add(1) > 0 },
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		defer cancel()
		_ = c.CloseNow()
		if err := server.Shutdown(ctx); err != nil || options.Budget.Used() != 0 {
			t.Errorf("the server ended with %v, and %d bytes lent", err, options.Budget.Used())
		}
	})
	return c
}

func (c client) create() {
	if err := c.Write(c.ctx, websocket.MessageText, []byte(`{"type":"response.create"}`)); err != nil {
		c.t.Fatal(err)
	}
}

func (c client) until(eventType string) gjson.Result {
	c.t.Helper()
	for {
		_, frame, err := c.Read(c.ctx)
		if err != nil {
			c.t.Fatalf("waiting for %s: %v", eventType, err)
		}
		if event := gjson.ParseBytes(frame); event.Get("type").Str == eventType {
			return event
		}
	}
}

func TestASilentResponseIsKeptAliveAndAnIdleSocketIsClosed(t *testing.T) {
	t.Parallel()
	const idle = time.Second
	release := make(chan struct{})
	c := connect(t, responder(func() { <-release }), idle, 20*time.Millisecond)
	c.create()
	for began := time.Now(); time.Since(began) < idle+idle/2; {
		c.until("keepalive")
	}
	close(release)
	c.until("response.completed")
	c.pings.Store(0)
	if _, frame, err := c.Read(c.ctx); websocket.CloseStatus(err) != websocket.StatusGoingAway || c.pings.Load() == 0 {
		t.Errorf("after the response came %s, %v and %d pings; want only pings and a close", frame, err, c.pings.Load())
	}
}

func TestAPanicFailsOneResponse(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	c := connect(t, responder(func() {
		if calls.Add(1) == 1 {
			panic("a bug")
		}
	}), time.Hour, time.Hour)
	c.create()
	c.create()
	if frame := c.until("error"); frame.Get("status").Int() != http.StatusInternalServerError {
		t.Errorf("got %s", frame)
	}
	c.until("response.completed")
}

func TestSocketsKeepAtMostHalfTheBudget(t *testing.T) {
	t.Parallel()
	budget := &transport.Budget{}
	budget.SetLimit(100_000)
	write := func(m *Memory, key string) error {
		return m.Write(t.Context(), "owner", []store.Node{{Key: key, Value: strings.Repeat("x", 20_000)}})
	}
	has := func(m *Memory, key string) bool {
		found, err := m.Read(t.Context(), "owner", []store.Want{{Key: key}})
		return err == nil && found[0].Whole
	}
	quiet, greedy := NewMemory(budget, 1<<20), NewMemory(budget, 1<<20)
	if write(quiet, "a") != nil || write(greedy, "b") != nil || budget.Used() < 40_000 {
		t.Fatalf("two values are counted as %d bytes", budget.Used())
	}
	if write(greedy, "c") == nil || has(greedy, "b") || !has(quiet, "a") {
		t.Error("the socket that passed the share must forget, and no other")
	}
	quiet.Clear()
	if budget.Used() != 0 {
		t.Errorf("%d bytes are still counted", budget.Used())
	}
}
