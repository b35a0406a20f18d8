// Package input reads files as people save them: compressed or not, in UTF-8,
// UTF-16 or UTF-32, with or without a byte-order mark.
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
	"golang.org/x/text/encoding/unicode/utf32"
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
	const mark = "\ufeff"
	plain, err := decompress(bufio.NewReader(source))
	if err != nil {
		return nil, err
	}
	text := bufio.NewReaderSize(asUTF8(bufio.NewReader(plain)), 64<<10)
	if start, _ := text.Peek(len(mark)); string(start) == mark { // an error comes again with the next read
		_, _ = text.Discard(len(mark))
	}
	return text, nil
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

// asUTF8 knows a wide encoding by its mark, or by the zero bytes of a first character in ASCII.
func asUTF8(r *bufio.Reader) io.Reader {
	var start [4]byte
	peeked, _ := r.Peek(len(start))
	if copy(start[:], peeked) < len(start) && len(peeked) != 2 {
		return r
	}
	littleEndian := start[1] == 0 || start[0] == 0xff && start[1] == 0xfe
	switch {
	case littleEndian && len(peeked) == 4 && start[2] == 0 && start[3] == 0:
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM).NewDecoder().Reader(r)
	case start[0] == 0 && start[1] == 0:
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM).NewDecoder().Reader(r)
	case littleEndian:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder().Reader(r)
	case start[0] == 0 || start[0] == 0xfe && start[1] == 0xff:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder().Reader(r)
	}
	return r
}
