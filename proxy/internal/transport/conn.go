package transport

import (
	"bufio"
	"cmp"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"sync/atomic"
	"time"

	"github.com/turnmend/turnmend/internal/hosts"
)

// minRate is the slowest transfer, in bytes a second, that is not a stall.
const minRate = 8 << 10

// connBuffer is the size of a connection's buffers, of which each open stream
// holds four. It fits most heads and events, and larger transfers go around it.
const connBuffer = 2 << 10

type connListener struct {
	net.Listener
	timeout time.Duration
}

func (l connListener) Accept() (net.Conn, error) {
	inner, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	_, secure := inner.(*tls.Conn)
	plainLoopback := !secure && hosts.IsLoopback(l.Addr().String())
	inner = newSocket(inner)
	return &conn{Conn: inner, in: bufio.NewReaderSize(inner, connBuffer), timeout: l.timeout, plainLoopback: plainLoopback}, nil
}

// A conn is a client's connection. fasthttp reads heads from it through Read;
// bodies are read from in.
type conn struct {
	net.Conn
	in            *bufio.Reader
	line          int // bytes of the current head line that were read already
	afterCR       bool
	timeout       time.Duration
	writeDeadline time.Time
	plainLoopback bool
	linger        atomic.Bool // the client may still be sending
	gathering     bool        // writes wait in gathered
	gathered      Batch
}

// errBareLF refuses a head that fasthttp would not end at its first blank line.
var errBareLF = errors.New("a line of the head ends without CR")

// Read never returns bytes from past a blank line, so fasthttp cannot take in
// any of a body.
func (c *conn) Read(p []byte) (int, error) {
	if _, err := c.in.Peek(1); err != nil {
		return 0, err
	}
	ready, _ := c.in.Peek(min(len(p), c.in.Buffered()))
	n := 0
	line := c.line
	afterCR := c.afterCR
	for blank := false; n < len(ready) && !blank; n++ {
		if ready[n] == '\n' {
			if !afterCR {
				return 0, errBareLF
			}
			blank = line == len("\r")
			line = 0
		} else {
			line++
		}
		afterCR = ready[n] == '\r'
	}
	c.line = line
	c.afterCR = afterCR
	return c.in.Read(p[:n])
}

func (c *conn) Write(p []byte) (int, error) {
	if c.gathering {
		c.gathered.addBytes(p)
		return len(p), nil
	}
	return c.send(p)
}

// writeThrough gives p to a writer that frames it for this connection, and sends
// the pieces together. fasthttp makes three of a chunk that is larger than its buffer.
func (c *conn) writeThrough(framer io.Writer, p []byte) (int, error) {
	if len(p) < connBuffer || len(p) > maxGathered/2 {
		return framer.Write(p)
	}
	c.gathering = true
	n, err := framer.Write(p)
	c.gathering = false
	return n, cmp.Or(err, c.flush())
}

// flush sends what was gathered.
func (c *conn) flush() error {
	defer c.gathered.Reset()
	_, err := c.send(c.gathered.Bytes())
	return err
}

// send gives the client the timeout for each 256 KiB, however long the reply is.
func (c *conn) send(p []byte) (written int, err error) {
	for len(p) > 0 && err == nil {
		// Setting a deadline is slow, so it gets some slack and is moved only when that is used up.
		if now := time.Now(); c.writeDeadline.Sub(now) < c.timeout {
			c.writeDeadline = now.Add(c.timeout + c.timeout/8)
			_ = c.SetWriteDeadline(c.writeDeadline) // if this fails, so does the write
		}
		var n int
		n, err = c.Conn.Write(p[:min(len(p), 256<<10)])
		written += n
		p = p[n:]
	}
	return written, err
}

// Close first takes in a bounded amount from a client that is still sending.
// Otherwise the kernel resets the connection, and the client never reads why
// it was refused.
func (c *conn) Close() error {
	if c.linger.Swap(false) {
		if half, ok := c.Conn.(interface{ CloseWrite() error }); ok {
			_ = half.CloseWrite()
		}
		_ = c.SetReadDeadline(time.Now().Add(5 * time.Second))
		_, _ = io.CopyN(io.Discard, c.Conn, 256<<20)
	}
	return c.Conn.Close()
}

// expectMore sets the deadline for the next bytes of a transfer. A client may
// pause for the timeout, but not trickle for ever.
func (c *conn) expectMore(began time.Time, read int64) {
	deadline := began.Add(time.Duration(read/minRate) * time.Second)
	if now := time.Now(); now.Before(deadline) {
		deadline = now
	}
	_ = c.SetReadDeadline(deadline.Add(c.timeout)) // if this fails, so does the read
}

// interrupt ends a read that is in progress.
func (c *conn) interrupt() { _ = c.SetReadDeadline(time.Unix(1, 0)) }
