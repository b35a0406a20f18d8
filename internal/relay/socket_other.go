//go:build !linux

package relay

import "net"

func newSocket(c net.Conn) net.Conn { return c }
