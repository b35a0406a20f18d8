package input

import (
	"bufio"
	"errors"
	"io"
	"strings"
)

// ReadLine returns the next line with its ending, or io.EOF after the last. Of
// a line that is over the limit it returns only a start that is over it too,
// with ErrTooLarge.
func ReadLine(r *bufio.Reader, limit int64) (string, error) {
	var line strings.Builder
	for {
		part, err := r.ReadSlice('\n')
		line.Write(part)
		text := line.String()
		switch {
		case int64(len(strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r"))) > limit:
			return text, TooLarge(limit)
		case errors.Is(err, io.EOF) && text != "":
			return text, nil
		case !errors.Is(err, bufio.ErrBufferFull):
			return text, err
		}
	}
}

// SkipRest passes over what ReadLine left of a line, given the start that it returned.
func SkipRest(r *bufio.Reader, start string) error {
	if strings.HasSuffix(start, "\n") {
		return nil
	}
	for {
		_, err := r.ReadSlice('\n')
		if errors.Is(err, io.EOF) {
			return nil
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}
