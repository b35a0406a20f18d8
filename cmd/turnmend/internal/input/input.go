// Package input reads files as people save them: compressed or not, in UTF-8 with
// or without a byte-order mark, or in UTF-16 with one.
package input

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrTooLarge is wrapped by the error for a text that is over its limit.
var ErrTooLarge = errors.New("it is over the limit")

// maxZstdWindow covers zstd's --ultra and --long.
const maxZstdWindow = 128 << 20

// TooLarge returns the error for a text that is over a limit.
func TooLarge(limit int64) error {
	return fmt.Errorf("%w of %s", ErrTooLarge, humanize.IBytes(uint64(limit)))
}

// Read returns a whole text in UTF-8, with no byte-order mark. The limit is on
// what it returns. Bytes that claim no other encoding are not looked at.
func Read(source io.Reader, limit int64) (string, error) {
	r, err := NewReader(source)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	if _, err := io.Copy(&text, io.LimitReader(r, limit+1)); err != nil {
		return "", err
	}
	if int64(text.Len()) > limit {
		return "", TooLarge(limit)
	}
	return text.String(), nil
}

// NewReader returns the text that Read would, a piece at a time and with no limit.
func NewReader(source io.Reader) (*bufio.Reader, error) {
	plain, err := decompress(bufio.NewReader(source))
	if err != nil {
		return nil, err
	}
	text := transform.NewReader(plain, unicode.BOMOverride(transform.Nop))
	return bufio.NewReaderSize(text, 64<<10), nil
}

func decompress(r *bufio.Reader) (io.Reader, error) {
	switch start, _ := r.Peek(4); { // an error comes again with the next read
	case bytes.HasPrefix(start, []byte("\x1f\x8b")):
		plain, err := gzip.NewReader(r)
		return decompressed{plain, "gzip"}, damaged("gzip", err)
	case string(start) == "\x28\xb5\x2f\xfd":
		// With no goroutines it holds only memory, and needs no closing.
		plain, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
		return decompressed{plain, "zstd"}, err
	}
	return r, nil
}

// A decompressed reader names its format in its errors.
type decompressed struct {
	plain  io.Reader
	format string
}

func (d decompressed) Read(p []byte) (int, error) {
	n, err := d.plain.Read(p)
	if errors.Is(err, io.EOF) {
		return n, io.EOF
	}
	return n, damaged(d.format, err)
}

func damaged(format string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("its %s data is damaged or cut short: %w", format, err)
}
