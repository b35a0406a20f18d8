package transport

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httputil"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/turnmend/turnmend/internal/apierror"
)

// An upload reads one request's body from the connection, and then watches the
// connection for the client to leave.
type upload struct {
	conn   *conn
	cancel context.CancelCauseFunc
	length int64 // -1 when chunked

	ended atomic.Bool // the exchange is over: no more reads
	whole atomic.Bool // all of the body was read

	mu              sync.Mutex // held while reading, which the transport may do at any time
	chunks          io.Reader
	screen          func([]byte) error // may be nil
	expectsContinue bool               // the client waits for 100 Continue
	read            int64
	began           time.Time
}

// frame takes the body's framing from the headers. Anything that two servers
// could read differently is refused.
func (u *upload) frame(header http.Header) *apierror.Error {
	lengths := header["Content-Length"]
	encodings := header["Transfer-Encoding"]
	u.expectsContinue = strings.EqualFold(header.Get("Expect"), "100-continue")
	u.began = time.Now()
	switch {
	case len(encodings) == 1 && len(lengths) == 0 && strings.EqualFold(encodings[0], "chunked"):
		u.length = -1
		u.chunks = httputil.NewChunkedReader(u.conn.in)
		return nil
	case len(encodings)+len(lengths) == 0:
		u.complete()
		return nil
	case len(lengths) == 1 && len(encodings) == 0:
		if length, err := strconv.ParseUint(lengths[0], 10, 63); err == nil {
			u.length = int64(length)
			if length == 0 {
				u.complete()
			}
			return nil
		}
	}
	return apierror.AmbiguousLength
}

func (u *upload) Read(p []byte) (n int, err error) {
	if u.whole.Load() {
		return 0, io.EOF
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	u.conn.expectMore(u.began, u.read)
	if u.ended.Load() {
		return 0, io.ErrClosedPipe
	}
	if u.expectsContinue {
		u.expectsContinue = false
		_, _ = u.conn.send([]byte("HTTP/1.1 100 Continue\r\n\r\n")) // if this fails, so does the read
	}
	n, err = u.readFramed(p)
	u.read += int64(n)
	switch {
	case errors.Is(err, io.EOF):
		u.complete()
	case isTimeout(err):
		err = apierror.RequestTimeout
	case err != nil:
		err = apierror.BodyCut
	}
	if u.screen != nil {
		if refusal := u.screen(p[:n]); refusal != nil {
			return 0, refusal
		}
	}
	return n, err
}

// readFramed reads from the connection, and returns io.EOF where the body ends.
func (u *upload) readFramed(p []byte) (int, error) {
	if u.chunks != nil {
		n, err := u.chunks.Read(p)
		if errors.Is(err, io.EOF) {
			err = skipTrailers(u.conn.in)
		}
		return n, err
	}
	left := u.length - u.read
	n, err := u.conn.in.Read(p[:min(int64(len(p)), left)])
	if int64(n) == left {
		return n, io.EOF
	}
	if errors.Is(err, io.EOF) {
		return n, io.ErrUnexpectedEOF
	}
	return n, err
}

// skipTrailers returns io.EOF once it has passed the blank line that ends a chunked body.
func skipTrailers(in *bufio.Reader) error {
	for range 64 {
		line, err := in.ReadSlice('\n')
		if err != nil || !bytes.HasSuffix(line, []byte("\r\n")) {
			break
		}
		if string(line) == "\r\n" {
			return io.EOF
		}
	}
	return io.ErrUnexpectedEOF
}

func (u *upload) complete() {
	u.whole.Store(true)
	go u.watch()
}

// watch waits for the connection to close. A byte that arrives instead belongs
// to the next request, and stays in the buffer.
func (u *upload) watch() {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.ended.Load() {
		return
	}
	_ = u.conn.SetReadDeadline(time.Time{})
	if u.ended.Load() { // end may have set its deadline just before we cleared it
		return
	}
	if _, err := u.conn.in.Peek(1); err != nil && !u.ended.Load() {
		u.cancel(ErrClientLeft)
	}
}

// end returns once nothing reads from the connection any more.
func (u *upload) end() {
	u.ended.Store(true)
	if !u.mu.TryLock() {
		u.conn.interrupt()
		u.mu.Lock()
	}
	u.mu.Unlock()
}
