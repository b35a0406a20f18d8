package transport

import (
	"bufio"
	"bytes"
	"io"
	"log/slog"
	"net"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) {
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("github.com/valyala/fasthttp.updateServerDate.func1")) // its clock never stops
}

// A transcript is a connection on which a client has said all that it will.
type transcript struct {
	said    io.Reader
	replies bytes.Buffer
}

func (c *transcript) Read(p []byte) (int, error)     { return c.said.Read(p) }
func (c *transcript) Write(p []byte) (int, error)    { return c.replies.Write(p) }
func (*transcript) Close() error                     { return nil }
func (*transcript) LocalAddr() net.Addr              { return &net.TCPAddr{} }
func (*transcript) RemoteAddr() net.Addr             { return &net.TCPAddr{} }
func (*transcript) SetDeadline(time.Time) error      { return nil }
func (*transcript) SetReadDeadline(time.Time) error  { return nil }
func (*transcript) SetWriteDeadline(time.Time) error { return nil }

// converse serves one connection to its end, and returns the replies and the log.
func converse(said io.Reader, handle func(*Call)) (replies, log string) {
	var logged strings.Builder
	client := &transcript{said: said}
	server := NewServer(handle, time.Minute, slog.New(slog.NewTextHandler(&logged, nil)))
	_ = server.fast.ServeConn(&conn{Conn: client, in: bufio.NewReaderSize(client, 2<<10), timeout: time.Minute}) // bad input is an error
	return client.replies.String(), logged.String()
}
