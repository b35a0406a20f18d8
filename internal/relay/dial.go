package relay

import (
	"context"
	"io"
	"net"
)

// dialer returns a function that connects to upstreams.
func dialer(d *net.Dialer) func(ctx context.Context, network, address string) (net.Conn, error) {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		c, err := d.DialContext(ctx, network, address)
		if tcp, ok := c.(*net.TCPConn); ok {
			return &upstreamConn{newSocket(tcp), tcp}, nil
		}
		return c, err
	}
}

// An upstreamConn writes a request's pieces from where they lie, in one call.
// The transport would copy them, and write 32 KiB at a time.
type upstreamConn struct {
	net.Conn
	tcp *net.TCPConn
}

func (c *upstreamConn) ReadFrom(r io.Reader) (int64, error) {
	if limited, ok := r.(*io.LimitedReader); ok {
		if body, ok := limited.R.(*pieceReader); ok && body.rest == nil {
			return body.writeTo(c.tcp)
		}
	}
	return io.Copy(struct{ io.Writer }{c.Conn}, r)
}
