package recording

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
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
	var whole bytes.Buffer
	for depth := 0; ; {
		whole.WriteString(line + "\n")
		if int64(whole.Len()) > r.limit {
			return record{}, input.TooLarge(r.limit)
		}
		opened, inString := nesting(line)
		depth += opened
		if depth <= 0 && !inString {
			found.value, found.flaw = parseIndented(whole.Bytes())
			return found, nil
		}
		wantsValue := strings.ContainsAny(line[len(line)-1:], "[,:")
		line, err = r.nextLine()
		switch {
		case errors.Is(err, io.EOF):
			found.flaw = errHalfWritten
			return found, nil
		case err != nil:
			return record{}, err
		case inString, line[0] == '{' && !wantsValue:
			r.ahead = line
			found.flaw = errUnfinished
			return found, nil
		}
	}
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
		return responses.Value{}, errors.New("it is not JSON: " + err.Error())
	}
	return responses.ParseValue(compact.String())
}
