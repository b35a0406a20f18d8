package transport

import (
	"bytes"
	"io"
	"net/http"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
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
	// budget may be nil. Else it lends a zstd window until Close, which must not come during a Read.
	budget *Budget
	lent   *zstdReader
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
	if d.budget == nil {
		return new(zstdReader).open(d.compressed, nil)
	}
	d.lent = d.budget.getZstdReader()
	return d.lent.open(d.compressed, d.budget)
}

func (d *decoder) Close() error {
	if d.lent != nil {
		d.budget.putZstdReader(d.lent)
		d.lent = nil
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
