//go:build !linux

package transport

import "net"

func newSocket(c net.Conn) net.Conn { return c }

func writeBuffers(c net.Conn, buffers net.Buffers) (int64, error) { return buffers.WriteTo(c) }
