package transport

import (
	"bytes"
	"context"
	"io"
	"net"
	"sync/atomic"
	"unsafe"
)

// dialer returns a function that connects to upstreams.
func dialer(d *net.Dialer) func(ctx context.Context, network, address string) (net.Conn, error) {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		c, err := d.DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return &upstreamConn{Conn: newSocket(c)}, nil
	}
}

// An upstreamConn writes a plain HTTP request in one call. The transport would
// send the head in a packet of its own, and then the body 32 KiB at a time.
type upstreamConn struct {
	net.Conn

	bodyFollows atomic.Bool // the next head may wait for its body, which is in memory
	head        []byte      // that waits
}

func (c *upstreamConn) Write(p []byte) (int, error) {
	if !c.bodyFollows.Load() {
		return c.Conn.Write(p)
	}
	c.head = append(c.head, p...)
	if _, body, _ := bytes.Cut(c.head, []byte("\r\n\r\n")); len(body) == 0 {
		return len(p), nil
	}
	if _, err := c.Conn.Write(c.takeHead()); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (c *upstreamConn) takeHead() []byte {
	head := c.head
	c.head = nil
	c.bodyFollows.Store(false)
	return head
}

func (c *upstreamConn) ReadFrom(r io.Reader) (int64, error) {
	if limited, ok := r.(*io.LimitedReader); ok {
		if body, ok := limited.R.(*pieceReader); ok && body.rest == nil {
			return body.writeTo(c)
		}
	}
	return io.Copy(struct{ io.Writer }{c}, r)
}

// writeBody writes the head that waits, and the pieces. It counts only the pieces.
func (c *upstreamConn) writeBody(pieces []string) (int64, error) {
	head := c.takeHead()
	buffers := append(make(net.Buffers, 0, 1+len(pieces)), head)
	for _, piece := range pieces {
		buffers = append(buffers, unsafe.Slice(unsafe.StringData(piece), len(piece)))
	}
	written, err := writeBuffers(c.Conn, buffers)
	return max(written-int64(len(head)), 0), err
}
