package keyring

import (
	"encoding/base64"
	"fmt"
	"strings"
)

const (
	byteOrderMark = "\ufeff"
	howToMake     = "make one with `openssl rand -base64 32`"
)

// Parse reads keys in base64 (standard or URL alphabet, padded or not),
// separated by commas or lines. Blank text gives no keys and no error. An
// error names a key by its position and never quotes it.
func Parse(text string) ([][]byte, error) {
	var keys [][]byte
	separator := func(r rune) bool { return r == ',' || r == '\n' || r == '\r' }
	standard := strings.NewReplacer("-", "+", "_", "/")
	for field := range strings.FieldsFuncSeq(strings.TrimPrefix(text, byteOrderMark), separator) {
		field = strings.TrimSpace(field)
		if field == "" {
			continue
		}
		k, err := base64.RawStdEncoding.DecodeString(standard.Replace(strings.TrimRight(field, "=")))
		if err != nil {
			return nil, fmt.Errorf("key %d is not base64: %s", len(keys)+1, howToMake)
		}
		if len(k) != KeySize {
			return nil, fmt.Errorf("key %d has %d bytes, not %d: %s", len(keys)+1, len(k), KeySize, howToMake)
		}
		keys = append(keys, k)
	}
	return keys, nil
}
