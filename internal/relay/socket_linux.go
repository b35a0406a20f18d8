package relay

import (
	"io"
	"net"
	"os"
	"sync"
	"syscall"
	"unsafe"
)

// A socket reads and writes without telling the scheduler that it may block,
// which it never does. Telling it wakes the runtime's monitor thread, and in a
// process that is idle between a stream's events that costs as much as the
// read itself.
type socket struct {
	*net.TCPConn
	raw     syscall.RawConn
	in, out transfer
}

// A transfer is one direction of a socket.
type transfer struct {
	sync.Mutex
	trap  uintptr
	try   func(fd uintptr) bool // the attempt method, bound once so that a call does not allocate
	buf   []byte
	n     int
	errno syscall.Errno
}

func newSocket(c net.Conn) net.Conn {
	tcp, ok := c.(*net.TCPConn)
	if !ok {
		return c
	}
	raw, err := tcp.SyscallConn()
	if err != nil {
		return c
	}
	s := &socket{TCPConn: tcp, raw: raw, in: transfer{trap: syscall.SYS_READ}, out: transfer{trap: syscall.SYS_WRITE}}
	s.in.try = s.in.attempt
	s.out.try = s.out.attempt
	return s
}

// attempt reports whether the transfer is over, or else must wait for the poller.
func (t *transfer) attempt(fd uintptr) bool {
	for {
		n, _, errno := syscall.RawSyscall(t.trap, fd, uintptr(unsafe.Pointer(unsafe.SliceData(t.buf))), uintptr(len(t.buf)))
		if errno != syscall.EINTR {
			t.n = int(n)
			t.errno = errno
			return errno != syscall.EAGAIN
		}
	}
}

func (t *transfer) run(op string, poll func(func(uintptr) bool) error, p []byte) (int, error) {
	t.buf = p
	err := poll(t.try)
	t.buf = nil
	if err == nil && t.errno != 0 {
		err = &net.OpError{Op: op, Net: "tcp", Err: os.NewSyscallError(op, t.errno)}
	}
	if err != nil {
		return 0, err
	}
	return t.n, nil
}

func (s *socket) Read(p []byte) (int, error) {
	s.in.Lock()
	defer s.in.Unlock()
	n, err := s.in.run("read", s.raw.Read, p)
	if n == 0 && err == nil && len(p) > 0 {
		err = io.EOF
	}
	return n, err
}

func (s *socket) Write(p []byte) (written int, err error) {
	s.out.Lock()
	defer s.out.Unlock()
	for n := 0; written < len(p) && err == nil; written += n {
		n, err = s.out.run("write", s.raw.Write, p[written:])
	}
	return written, err
}
