package recording

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/turnmend/turnmend/cmd/turnmend/internal/input"
	"github.com/turnmend/turnmend/responses"
)

// A record is one JSON value of a file: a line, or several if it is indented.
type record struct {
	line  int // its first
	value responses.Value
	flaw  error // why there is no value
}

var (
	errUnfinished  = errors.New("its JSON stops half way")
	errHalfWritten = errors.New("the file ends in the middle of its JSON")
)

// records splits a text into records. A flawed one leaves the next unharmed.
type records struct {
	text  *bufio.Reader
	limit int64  // of a record
	line  int    // the last that was read
	ahead string // that line, if it belongs to the next record
}

// next returns io.EOF after the last record.
func (r *records) next() (record, error) {
	line, err := r.nextLine()
	if err != nil {
		return record{}, err
	}
	found := record{line: r.line}
	found.value, found.flaw = responses.ParseValue(line)
	if found.flaw == nil || !strings.ContainsAny(line[:1], "{[") {
		return found, nil
	}
	text, err := r.gather(line)
	switch {
	case errors.Is(err, errUnfinished), errors.Is(err, errHalfWritten):
		found.flaw = err
	case err != nil:
		return record{}, err
	default:
		found.value, found.flaw = parseIndented(text)
	}
	return found, nil
}

// gather returns a line with those that follow it, until its brackets close.
func (r *records) gather(line string) ([]byte, error) {
	var text []byte
	for depth := 0; ; {
		text = append(append(text, line...), '\n')
		if int64(len(text)) > r.limit {
			return nil, input.TooLarge(r.limit)
		}
		opened, inString := nesting(line)
		depth += opened
		if depth <= 0 && !inString {
			return text, nil
		}
		next, err := r.nextLine()
		if errors.Is(err, io.EOF) {
			return nil, errHalfWritten
		}
		if err != nil {
			return nil, err
		}
		if inString || startsRecord(line, next) {
			r.ahead = next
			return nil, errUnfinished
		}
		line = next
	}
}

// startsRecord reports whether the line after an unfinished one is no part of it.
func startsRecord(unfinished, next string) bool {
	if next[0] != '{' {
		return false
	}
	wantsValue := strings.ContainsAny(unfinished[len(unfinished)-1:], "[,:")
	return !wantsValue || IsSession(next)
}

// nextLine returns the next line that is not blank, without the space around it.
func (r *records) nextLine() (string, error) {
	line := r.ahead
	r.ahead = ""
	for line == "" {
		r.line++
		raw, err := input.ReadLine(r.text, r.limit)
		if err != nil {
			return "", err
		}
		line = strings.TrimSpace(strings.TrimPrefix(raw, "\ufeff")) // files that were joined each bring their own
	}
	return line, nil
}

// nesting returns how many more brackets a line opens than it closes, and whether it ends inside a string.
func nesting(line string) (opened int, inString bool) {
	for at := 0; at < len(line); at++ {
		switch c := line[at]; {
		case c == '"':
			inString = !inString
		case inString:
			if c == '\\' {
				at++
			}
		case c == '{' || c == '[':
			opened++
		case c == '}' || c == ']':
			opened--
		}
	}
	return opened, inString
}

func parseIndented(text []byte) (responses.Value, error) {
	var compact bytes.Buffer
	if err := json.Compact(&compact, text); err != nil {
		return responses.Value{}, fmt.Errorf("it is not JSON: %w", err)
	}
	return responses.ParseValue(compact.String())
}
