package input

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

func packings() map[string]func([]byte) []byte {
	return map[string]func([]byte) []byte{
		"plain": bytes.Clone,
		"gzip": func(data []byte) []byte {
			var packed bytes.Buffer
			w := gzip.NewWriter(&packed)
			_, _ = w.Write(data)
			_ = w.Close()
			return packed.Bytes()
		},
		"zstd": func(data []byte) []byte { return zstd.EncodeTo(nil, data) },
	}
}

func TestEverySavedFormReadsAlikeUpToTheLimit(t *testing.T) {
	const text = "{\"input\": \"Grüße 世界 🙂\"}\r\n"
	for name, form := range map[string]encoding.Encoding{
		"UTF-8":        unicode.UTF8,
		"UTF-8 BOM":    unicode.UTF8BOM,
		"UTF-16LE BOM": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE BOM": unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		saved, err := form.NewEncoder().Bytes([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		for packing, pack := range packings() {
			if got, err := Read(bytes.NewReader(pack(saved)), int64(len(text))); got != text || err != nil {
				t.Errorf("%s, %s: got %q, %v", name, packing, got, err)
			}
			if _, err := Read(bytes.NewReader(pack(saved)), int64(len(text)-1)); !errors.Is(err, ErrTooLarge) {
				t.Errorf("%s, %s, one byte over: %v", name, packing, err)
			}
		}
	}
}

func TestOtherBytesAreLeftAlone(t *testing.T) {
	for _, text := range []string{"", "x", "ab", "abc", "caf\xe9 in Latin-1", "{\x00}\x00"} {
		if got, err := Read(strings.NewReader(text), 100); got != text || err != nil {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
}

func TestACutArchiveIsNeverHalfRead(t *testing.T) {
	for _, format := range []string{"gzip", "zstd"} {
		packed := packings()[format]([]byte(strings.Repeat("some text ", 100)))
		for size := 4; size < len(packed); size++ {
			if _, err := Read(bytes.NewReader(packed[:size]), 1<<20); err == nil || !strings.Contains(err.Error(), format+" data is damaged") {
				t.Errorf("%s cut to %d bytes: %v", format, size, err)
			}
		}
	}
}
