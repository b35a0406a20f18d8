package relay

import (
	"bytes"
	"io"
	"net/http"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

// maxZstdWindow covers every compression level short of --ultra and --long.
const maxZstdWindow = 16 << 20

var decompressors = map[string]func(io.Reader) (io.ReadCloser, error){
	"gzip":    newGzip,
	"x-gzip":  newGzip,
	"deflate": zlib.NewReader,
	"zstd": func(r io.Reader) (io.ReadCloser, error) {
		d, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(true), zstd.WithDecoderMaxWindow(maxZstdWindow))
		if err != nil {
			return nil, err
		}
		return io.NopCloser(d), nil // with no goroutines, it holds only memory
	},
}

func newGzip(r io.Reader) (io.ReadCloser, error) { return gzip.NewReader(r) }

func decodable(encoding string) bool { return decompressors[strings.ToLower(encoding)] != nil }

// A decoder decompresses a body. It reads nothing until it is read from.
type decoder struct {
	io.ReadCloser // the compressed body
	open          func(io.Reader) (io.ReadCloser, error)
	plain         io.Reader
}

func newDecoder(encoding string, body io.ReadCloser) io.ReadCloser {
	return &decoder{ReadCloser: body, open: decompressors[strings.ToLower(encoding)]}
}

func (d *decoder) Read(p []byte) (int, error) {
	if d.plain == nil {
		plain, err := d.open(d.ReadCloser)
		if err != nil {
			return 0, err
		}
		d.plain = plain
	}
	return d.plain.Read(p)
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
