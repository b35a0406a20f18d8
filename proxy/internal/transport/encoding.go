package transport

import (
	"bufio"
	"bytes"
	"io"
	"net/http"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/turnmend/turnmend/internal/apierror"
)

// A zstd stream says how much memory its decoder needs.
const (
	minZstdWindow, maxZstdWindow = 1 << 20, 32 << 20
	usualZstdWindow              = 8 << 20 // what the format asks every decoder to allow, in any frame
)

func decodable(encoding string) bool {
	switch strings.ToLower(encoding) {
	case "gzip", "x-gzip", "deflate", "zstd":
		return true
	}
	return false
}

// A decoder decompresses a body. It reads nothing until it is read from.
type decoder struct {
	encoding   string
	compressed io.ReadCloser
	plain      io.Reader
	budget     *Budget // pays for a zstd window until Close; may be nil
	charged    int
}

func newDecoder(encoding string, body io.ReadCloser) *decoder {
	return &decoder{encoding: strings.ToLower(encoding), compressed: body}
}

func (d *decoder) Read(p []byte) (int, error) {
	if d.plain == nil {
		plain, err := d.open()
		if err != nil {
			return 0, err
		}
		d.plain = plain
	}
	return d.plain.Read(p)
}

func (d *decoder) open() (io.Reader, error) {
	switch d.encoding {
	case "deflate":
		return zlib.NewReader(d.compressed)
	case "zstd":
		return d.openZstd()
	}
	return gzip.NewReader(d.compressed)
}

func (d *decoder) openZstd() (io.Reader, error) {
	source := bufio.NewReader(d.compressed)
	start, _ := source.Peek(zstd.HeaderMaxSize) // the decoder will report any error itself
	var header zstd.Header
	_ = header.Decode(start)
	if header.SingleSegment {
		header.WindowSize = header.FrameContentSize
	}
	window := min(max(header.WindowSize, minZstdWindow), maxZstdWindow)
	if d.budget != nil {
		if !d.budget.take(int(window)) {
			return nil, apierror.TooManyBodies
		}
		d.charged = int(window)
	}
	// With no goroutines it holds only memory, and needs no closing.
	return zstd.NewReader(source, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(true), zstd.WithDecoderMaxWindow(max(window, usualZstdWindow)))
}

func (d *decoder) Close() error {
	if d.charged > 0 {
		d.budget.used.Add(-int64(d.charged))
	}
	return d.compressed.Close()
}

// Readable returns the start of a body as plain text, whatever its encoding.
func Readable(header http.Header, start []byte) []byte {
	encoding := header.Get("Content-Encoding")
	if !decodable(encoding) {
		return start
	}
	plain, _ := io.ReadAll(io.LimitReader(newDecoder(encoding, io.NopCloser(bytes.NewReader(start))), 1<<20)) // a part will do
	return plain
}
