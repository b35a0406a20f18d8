package transport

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
// read itself. In bench/load over HTTP/2, this takes 0.66 times the CPU on a
// paced stream, 0.85 at 16 KB and 0.95 at 1 MB.
type socket struct {
	*net.TCPConn
	raw     syscall.RawConn
	in, out transfer
}

// maxVectors is how many buffers Linux takes in one writev.
const maxVectors = 1024

// A transfer is one direction of a socket.
type transfer struct {
	sync.Mutex
	try   func(fd uintptr) bool // the attempt method, bound once so that a call does not allocate
	call  systemCall
	n     int
	errno syscall.Errno
}

// A systemCall is a read, a write or a writev, with its bytes or vectors.
type systemCall struct {
	name  string
	trap  uintptr
	data  unsafe.Pointer
	count int
}

func callWith[T byte | syscall.Iovec](name string, trap uintptr, data []T) systemCall {
	return systemCall{name, trap, unsafe.Pointer(unsafe.SliceData(data)), len(data)}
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
	s := &socket{TCPConn: tcp, raw: raw}
	s.in.try = s.in.attempt
	s.out.try = s.out.attempt
	return s
}

// attempt reports whether the transfer is over, or else must wait for the poller.
func (t *transfer) attempt(fd uintptr) bool {
	for {
		n, _, errno := syscall.RawSyscall(t.call.trap, fd, uintptr(t.call.data), uintptr(t.call.count))
		if errno != syscall.EINTR {
			t.n = int(n)
			t.errno = errno
			return errno != syscall.EAGAIN
		}
	}
}

func (t *transfer) run(poll func(func(uintptr) bool) error, call systemCall) (int, error) {
	t.call = call
	err := poll(t.try)
	t.call = systemCall{}
	if err == nil && t.errno != 0 {
		err = &net.OpError{Op: call.name, Net: "tcp", Err: os.NewSyscallError(call.name, t.errno)}
	}
	if err != nil {
		return 0, err
	}
	return t.n, nil
}

func (s *socket) Read(p []byte) (int, error) {
	s.in.Lock()
	defer s.in.Unlock()
	n, err := s.in.run(s.raw.Read, callWith("read", syscall.SYS_READ, p))
	if n == 0 && err == nil && len(p) > 0 {
		err = io.EOF
	}
	return n, err
}

func (s *socket) Write(p []byte) (written int, err error) {
	s.out.Lock()
	defer s.out.Unlock()
	for n := 0; written < len(p) && err == nil; written += n {
		n, err = s.out.run(s.raw.Write, callWith("write", syscall.SYS_WRITE, p[written:]))
	}
	return written, err
}

// writeBuffers writes all of buffers, which it uses up, with as few calls as it can.
func writeBuffers(c net.Conn, buffers net.Buffers) (written int64, _ error) {
	s, ok := c.(*socket)
	if !ok {
		return buffers.WriteTo(c)
	}
	s.out.Lock()
	defer s.out.Unlock()
	vectors := make([]syscall.Iovec, min(len(buffers), maxVectors))
	for len(buffers) > 0 {
		vectors = vectors[:min(len(buffers), maxVectors)]
		for at := range vectors {
			vectors[at].Base = unsafe.SliceData(buffers[at])
			vectors[at].SetLen(len(buffers[at]))
		}
		n, err := s.out.run(s.raw.Write, callWith("write", syscall.SYS_WRITEV, vectors))
		if err != nil {
			return written, err
		}
		written += int64(n)
		buffers = withoutFirst(buffers, n)
	}
	return written, nil
}

// withoutFirst drops n bytes from the start of buffers, and any empty buffers that follow them.
func withoutFirst(buffers net.Buffers, n int) net.Buffers {
	for len(buffers) > 0 && n >= len(buffers[0]) {
		n -= len(buffers[0])
		buffers = buffers[1:]
	}
	if n > 0 {
		buffers[0] = buffers[0][n:]
	}
	return buffers
}
