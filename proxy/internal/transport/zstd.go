package transport

import (
	"bufio"
	"io"

	"github.com/klauspost/compress/zstd"
	"github.com/turnmend/turnmend/internal/apierror"
)

// A zstd stream says how much memory its decoder needs.
const (
	minZstdWindow, maxZstdWindow = 1 << 20, 32 << 20
	usualZstdWindow              = 8 << 20 // what the format asks every decoder to allow, in any frame
)

// A zstdReader decodes one stream after another. Clearing a new window
// takes longer than all the rest of a small turn.
type zstdReader struct {
	source  bufio.Reader
	usual   *zstd.Decoder // for windows up to usualZstdWindow; a wider one is not worth keeping
	charged int
}

// open starts a stream. A budget, which may be nil, pays for its window.
func (z *zstdReader) open(compressed io.Reader, budget *Budget) (io.Reader, error) {
	z.source.Reset(compressed)
	window := z.peekWindow()
	if budget != nil {
		if !budget.take(int(window)) {
			return nil, apierror.TooManyBodies
		}
		z.charged = int(window)
	}
	if window > usualZstdWindow {
		return newZstdDecoder(&z.source, window)
	}
	if z.usual != nil {
		return z.usual, z.usual.Reset(&z.source)
	}
	var err error
	z.usual, err = newZstdDecoder(&z.source, usualZstdWindow)
	return z.usual, err
}

func (z *zstdReader) peekWindow() uint64 {
	start, _ := z.source.Peek(zstd.HeaderMaxSize) // the decoder will report any error itself
	var header zstd.Header
	_ = header.Decode(start)
	if header.SingleSegment {
		header.WindowSize = header.FrameContentSize
	}
	return min(max(header.WindowSize, minZstdWindow), maxZstdWindow)
}

// newZstdDecoder returns a decoder with no goroutines. It holds only memory, and needs no closing.
func newZstdDecoder(source io.Reader, maxWindow uint64) (*zstd.Decoder, error) {
	return zstd.NewReader(source, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(true), zstd.WithDecoderMaxWindow(maxWindow))
}

func (b *Budget) getZstdReader() *zstdReader {
	if z, ok := b.zstdReaders.Get().(*zstdReader); ok {
		return z
	}
	return new(zstdReader)
}

func (b *Budget) putZstdReader(z *zstdReader) {
	b.used.Add(-int64(z.charged))
	z.charged = 0
	z.source.Reset(nil)
	b.zstdReaders.Put(z)
}
