package relay

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/dustin/go-humanize"
)

// A Body is a request's decoded body, in memory that is lent by a Budget.
type Body struct {
	buf     []byte
	charged int
	budget  *Budget
	holders atomic.Int32
}

// ReadBody reads and decodes the whole body, up to a limit on its decoded size.
func (c *Call) ReadBody(budget *Budget, limit int) (*Body, *Fault) {
	declared := c.upload.length
	if declared > int64(limit) {
		return nil, tooLarge(limit)
	}
	source := io.NopCloser(&c.upload)
	encoding := strings.Join(c.Header["Content-Encoding"], ",")
	switch {
	case decodable(encoding):
		decoder := newDecoder(encoding, source)
		decoder.budget = budget
		defer decoder.Close()
		source = decoder
		declared = -1
	case encoding != "" && !strings.EqualFold(encoding, "identity"):
		return nil, BadRequest("unsupported_encoding", "The Content-Encoding must be gzip, deflate or zstd.")
	}
	body := &Body{budget: budget}
	body.holders.Store(1)
	err := body.fill(source, int(declared), limit)
	if err == nil && !c.upload.whole.Load() { // a decoder may stop short of the end
		_, err = io.Copy(io.Discard, io.LimitReader(&c.upload, 1<<10))
	}
	if err == nil {
		return body, nil
	}
	body.Release()
	if fault, ok := errors.AsType[*Fault](err); ok {
		return nil, fault
	}
	return nil, BadRequest("invalid_encoding", fmt.Sprintf("The body is not valid %s: %v.", strings.ToLower(encoding), err))
}

func tooLarge(limit int) *Fault {
	return &Fault{
		Status: http.StatusRequestEntityTooLarge, Code: "request_too_large",
		Message: "The body is over the limit of " + humanize.IBytes(uint64(limit)) + " (--max-body).",
	}
}

// fill takes memory only as bytes arrive, so that a large Content-Length alone holds little.
func (b *Body) fill(source io.Reader, declared, limit int) error {
	for {
		if len(b.buf) == cap(b.buf) {
			size := min(max(8*len(b.buf), 32<<10), limit+1)
			if declared >= 0 && declared <= max(2*size, 16*len(b.buf)) {
				size = declared
			}
			grown := b.budget.get(size)
			if grown == nil {
				return errOverBudget
			}
			grown = append(grown, b.buf...)
			b.budget.put(b.buf)
			b.buf = grown
		}
		n, err := source.Read(b.buf[len(b.buf):cap(b.buf)])
		b.buf = b.buf[:len(b.buf)+n]
		switch {
		case len(b.buf) > limit:
			return tooLarge(limit)
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
	}
}

// String returns the body without copying it. The string, and every part of
// it, is valid only until Release.
func (b *Body) String() string { return unsafe.String(unsafe.SliceData(b.buf), len(b.buf)) }

// Charge counts memory that lives as long as the body, such as its index.
func (b *Body) Charge(bytes int) *Fault {
	if !b.budget.take(bytes) {
		return errOverBudget
	}
	b.charged += bytes
	return nil
}

// Hold keeps the memory until one more Release.
func (b *Body) Hold() { b.holders.Add(1) }

// Release gives the memory back, once every holder has let go of it.
func (b *Body) Release() {
	if b.holders.Add(-1) == 0 {
		b.budget.used.Add(-int64(b.charged))
		b.budget.put(b.buf)
		b.buf = nil
	}
}

// A pieceReader is a request body for the transport, which may read it after
// the reply has come, and may close it while reading.
type pieceReader struct {
	mu      sync.Mutex
	pieces  []string
	holding *Body
}

func newPieceReader(pieces []string, holding *Body) (_ *pieceReader, length int64) {
	if holding != nil {
		holding.Hold()
	}
	for _, piece := range pieces {
		length += int64(len(piece))
	}
	return &pieceReader{pieces: pieces, holding: holding}, length
}

func (r *pieceReader) Read(p []byte) (n int, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for n < len(p) && len(r.pieces) > 0 {
		copied := copy(p[n:], r.pieces[0])
		n += copied
		r.pieces[0] = r.pieces[0][copied:]
		if r.pieces[0] == "" {
			r.pieces = r.pieces[1:]
		}
	}
	if len(r.pieces) == 0 {
		err = io.EOF
	}
	return n, err
}

func (r *pieceReader) writeTo(w io.Writer) (int64, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	buffers := make(net.Buffers, len(r.pieces))
	for at, piece := range r.pieces {
		buffers[at] = unsafe.Slice(unsafe.StringData(piece), len(piece))
	}
	r.pieces = nil
	return buffers.WriteTo(w)
}

func (r *pieceReader) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.holding != nil {
		r.holding.Release()
	}
	r.pieces = nil
	r.holding = nil
	return nil
}
