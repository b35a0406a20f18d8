package transport

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"net"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"
)

func socketPair(t *testing.T) (ours net.Conn, theirs *net.TCPConn) {
	t.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	if ours, err = dialer(new(net.Dialer))(t.Context(), "tcp", listener.Addr().String()); err != nil {
		t.Fatal(err)
	}
	if theirs, err = listener.AcceptTCP(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { ours.Close(); theirs.Close() })
	return ours, theirs
}

func TestASocketCarriesMoreThanItsBuffersBothWays(t *testing.T) {
	ours, theirs := socketPair(t)
	sent := make([]byte, 16<<20)
	rand.Read(sent)
	go func() {
		_, _ = io.CopyN(theirs, theirs, int64(len(sent)))
		theirs.Close()
	}()
	go func() { _, _ = ours.Write(sent) }()
	if got, err := io.ReadAll(ours); err != nil || !bytes.Equal(got, sent) {
		t.Errorf("%d of %d bytes came back: %v", len(got), len(sent), err)
	}
}

func TestASocketTellsHowAReadEnded(t *testing.T) {
	for want, end := range map[error]func(ours net.Conn, theirs *net.TCPConn){
		io.EOF:                 func(_ net.Conn, theirs *net.TCPConn) { theirs.Close() },
		syscall.ECONNRESET:     func(_ net.Conn, theirs *net.TCPConn) { _ = theirs.SetLinger(0); theirs.Close() },
		net.ErrClosed:          func(ours net.Conn, _ *net.TCPConn) { ours.Close() },
		os.ErrDeadlineExceeded: func(ours net.Conn, _ *net.TCPConn) { _ = ours.SetReadDeadline(time.Now()) },
	} {
		ours, theirs := socketPair(t)
		go end(ours, theirs)
		if n, err := ours.Read(make([]byte, 1)); n != 0 || !errors.Is(err, want) {
			t.Errorf("read %d bytes and got %v, want %v", n, err, want)
		}
	}
}

func TestMorePiecesThanOneCallTakesAreAllWritten(t *testing.T) {
	ours, theirs := socketPair(t)
	var pieces []string
	for n := range 5000 {
		pieces = append(pieces, strings.Repeat(string(rune('a'+n%26)), n))
	}
	want := strings.Join(pieces, "")
	body := (&payload{pieces: pieces}).open()
	go func() {
		_, _ = io.Copy(ours, io.LimitReader(body, int64(len(want))))
		ours.Close()
	}()
	if got, err := io.ReadAll(theirs); err != nil || string(got) != want {
		t.Errorf("%d of %d bytes arrived: %v", len(got), len(want), err)
	}
}
