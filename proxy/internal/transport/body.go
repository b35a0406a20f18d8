package transport

import (
	"errors"
	"io"
	"strings"
	"sync/atomic"
	"unsafe"

	"github.com/dustin/go-humanize"
	"github.com/turnmend/turnmend/internal/apierror"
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
func (c *Call) ReadBody(budget *Budget, limit int) (*Body, *apierror.Error) {
	if c.upload.length > int64(limit) {
		return nil, tooLarge(limit)
	}
	return c.decode(&c.upload, budget, limit)
}

// ReadAsSent reads the body without decoding it. Even with a fault it returns
// what it has read, which must be released, and which Pass can send on.
func (c *Call) ReadAsSent(budget *Budget, limit int) (*Body, *apierror.Error) {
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
func (c *Call) Decode(sent *Body, limit int) (*Body, *apierror.Error) {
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

func (c *Call) decode(source io.Reader, budget *Budget, limit int) (*Body, *apierror.Error) {
	declared := c.upload.length
	if encoding := c.encoding(); encoding != "" {
		if !decodable(encoding) {
			return nil, apierror.UnsupportedEncoding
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

func (c *Call) bodyFault(err error) *apierror.Error {
	if fault, ok := errors.AsType[*apierror.Error](err); ok {
		return fault
	}
	return apierror.InvalidEncoding.With(c.encoding(), err)
}

func tooLarge(limit int) *apierror.Error {
	return apierror.RequestTooLarge.With(humanize.IBytes(uint64(limit)))
}

// fill takes memory only as bytes arrive, so that a large Content-Length alone holds little.
func (b *Body) fill(source io.Reader, declared, limit int) error {
	for {
		if len(b.buf) == cap(b.buf) {
			grown := b.budget.get(nextSize(len(b.buf), declared, limit))
			if grown == nil {
				return apierror.TooManyBodies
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
func (b *Body) Charge(bytes int) *apierror.Error {
	if !b.budget.take(bytes) {
		return apierror.TooManyBodies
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
