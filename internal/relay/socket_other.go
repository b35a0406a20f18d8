//go:build !linux

package relay

import "net"

func newSocket(c net.Conn) net.Conn { return c }

func writeBuffers(c net.Conn, buffers net.Buffers) (int64, error) { return buffers.WriteTo(c) }
