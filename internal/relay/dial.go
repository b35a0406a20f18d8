package relay

import (
	"bytes"
	"context"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"unsafe"
)

// dialer returns a function that connects to upstreams.
func dialer(d *net.Dialer) func(ctx context.Context, network, address string) (net.Conn, error) {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		c, err := d.DialContext(ctx, network, address)
		if tcp, ok := c.(*net.TCPConn); ok {
			return &upstreamConn{Conn: newSocket(tcp), tcp: tcp}, nil
		}
		return c, err
	}
}

// An upstreamConn writes a plain HTTP request in one call. The transport would
// send the head in a packet of its own, and then the body 32 KiB at a time.
type upstreamConn struct {
	net.Conn
	tcp *net.TCPConn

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

// A request up to maxJoined is copied to one buffer, since the socket's own Write is cheaper than a writev.
const maxJoined = 64 << 10

var joinBuffers = sync.Pool{New: func() any { return new([maxJoined]byte) }}

// writeBody writes the head that waits, and the pieces. It counts only the pieces.
func (c *upstreamConn) writeBody(pieces []string) (int64, error) {
	head := c.takeHead()
	size := len(head)
	for _, piece := range pieces {
		size += len(piece)
	}
	if size <= maxJoined {
		buffer := joinBuffers.Get().(*[maxJoined]byte)
		defer joinBuffers.Put(buffer)
		joined := buffer[:0]
		joined = append(joined, head...)
		for _, piece := range pieces {
			joined = append(joined, piece...)
		}
		written, err := c.Conn.Write(joined)
		return int64(max(written-len(head), 0)), err
	}
	buffers := append(make(net.Buffers, 0, 1+len(pieces)), head)
	for _, piece := range pieces {
		buffers = append(buffers, unsafe.Slice(unsafe.StringData(piece), len(piece)))
	}
	written, err := buffers.WriteTo(c.tcp)
	return max(written-int64(len(head)), 0), err
}
