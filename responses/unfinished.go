package responses

import (
	"encoding/json"
	"errors"
	"io"
	"strings"
)

// IsUnfinished reports whether text is the start of a JSON value, and no more.
func IsUnfinished(text string) bool {
	if Read(text).Exists() {
		return false
	}
	err := json.NewDecoder(strings.NewReader(text)).Decode(new(json.RawMessage))
	return errors.Is(err, io.ErrUnexpectedEOF)
}
