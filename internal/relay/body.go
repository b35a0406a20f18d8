package relay

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"unsafe"

	"github.com/dustin/go-humanize"
)

// A Body is a request's body, in memory that is lent by a Budget.
type Body struct {
	buf     []byte
	charged int
	budget  *Budget
	holders atomic.Int32
}

func newBody(budget *Budget) *Body {
	body := &Body{budget: budget}
	body.holders.Store(1)
	return body
}

// ReadBody reads and decodes the whole body, up to a limit on its decoded size.
func (c *Call) ReadBody(budget *Budget, limit int) (*Body, *Fault) {
	if c.upload.length > int64(limit) {
		return nil, tooLarge(limit)
	}
	return c.decode(&c.upload, budget, limit)
}

// ReadAsSent reads the body without decoding it. Even with a fault it returns
// what it has read, which must be released, and which Pass can send on.
func (c *Call) ReadAsSent(budget *Budget, limit int) (*Body, *Fault) {
	body := newBody(budget)
	if c.upload.length > int64(limit) {
		return body, tooLarge(limit)
	}
	if err := body.fill(&c.upload, int(c.upload.length), limit); err != nil {
		return body, c.bodyFault(err)
	}
	return body, nil
}

// IsSmall reports whether the call declares a body, and one that is cheap to keep in memory.
func (c *Call) IsSmall() bool { return c.upload.length > 0 && c.upload.length < smallBody }

// Decode returns the plain form of a whole body from ReadAsSent. Each of the two must be released.
func (c *Call) Decode(sent *Body, limit int) (*Body, *Fault) {
	if c.encoding() == "" {
		sent.Hold()
		return sent, nil
	}
	return c.decode(strings.NewReader(sent.String()), sent.budget, limit)
}

// encoding returns the body's Content-Encoding, or "" if it is plain.
func (c *Call) encoding() string {
	encoding := strings.ToLower(strings.Join(c.Header["Content-Encoding"], ","))
	if encoding == "identity" {
		return ""
	}
	return encoding
}

func (c *Call) decode(source io.Reader, budget *Budget, limit int) (*Body, *Fault) {
	declared := c.upload.length
	if encoding := c.encoding(); encoding != "" {
		if !decodable(encoding) {
			return nil, BadRequest("unsupported_encoding", "The Content-Encoding must be gzip, deflate or zstd.")
		}
		decoder := newDecoder(encoding, io.NopCloser(source))
		decoder.budget = budget
		defer decoder.Close()
		source = decoder
		declared = -1
	}
	body := newBody(budget)
	err := body.fill(source, int(declared), limit)
	if err == nil && !c.upload.whole.Load() { // a decoder may stop short of the end
		_, err = io.Copy(io.Discard, io.LimitReader(&c.upload, 1<<10))
	}
	if err != nil {
		body.Release()
		return nil, c.bodyFault(err)
	}
	return body, nil
}

func (c *Call) bodyFault(err error) *Fault {
	if fault, ok := errors.AsType[*Fault](err); ok {
		return fault
	}
	return BadRequest("invalid_encoding", fmt.Sprintf("The body is not valid %s: %v.", c.encoding(), err))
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
			grown := b.budget.get(nextSize(len(b.buf), declared, limit))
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

// nextSize returns the size of buffer for a body that has filled one. A declared
// length is believed once a sixteenth of it has arrived, so little is copied.
func nextSize(filled, declared, limit int) int {
	const first, mostGrowth = 32 << 10, 16
	size := min(max(8*filled, first), limit+1)
	switch {
	case declared < 0:
		return size
	case declared <= max(2*first, mostGrowth*filled):
		return declared
	}
	return min(size, max(declared/mostGrowth+1, first))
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
