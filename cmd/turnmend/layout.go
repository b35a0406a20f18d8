package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/turnmend/turnmend/cmd/turnmend/internal/input"
)

// readHead reads as much as shows whether a text is JSON Lines. If it is not,
// the head is the whole text. It reads little more than the limit into memory.
func readHead(r *bufio.Reader, limit int64) (head string, isLines bool, err error) {
	var text strings.Builder
	if _, err := copySpace(&text, r, limit); err != nil {
		return "", false, err
	}
	first, err := input.ReadLine(r, limit)
	text.WriteString(first)
	overLimit := errors.Is(err, input.ErrTooLarge) && strings.HasPrefix(first, "{")
	if overLimit {
		err = input.SkipRest(r, first)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return "", false, err
	}
	if overLimit && !strings.HasSuffix(first, "\n") {
		text.WriteByte('\n')
	}
	more, err := copySpace(&text, r, limit)
	if err != nil {
		return "", false, err
	}
	if more && (overLimit || json.Valid([]byte(first))) {
		return text.String(), true, nil
	}
	// This is one request, or else the first of many lines is broken.
	if _, err := io.Copy(&text, io.LimitReader(r, limit+1-int64(text.Len()))); err != nil {
		return "", false, err
	}
	head = text.String()
	if more && hasRequestLine(head) && !json.Valid([]byte(head)) {
		return head, true, nil
	}
	if int64(len(head)) > limit {
		return "", false, input.TooLarge(limit)
	}
	return head, false, nil
}

// copySpace copies white space, up to a limit, and reports whether anything else follows.
func copySpace(to *strings.Builder, r *bufio.Reader, limit int64) (more bool, err error) {
	for range limit + 1 {
		next, err := r.ReadByte()
		if errors.Is(err, io.EOF) {
			return false, nil
		}
		if err != nil {
			return false, err
		}
		if !strings.ContainsRune(" \t\r\n", rune(next)) {
			return true, r.UnreadByte()
		}
		to.WriteByte(next)
	}
	return false, input.TooLarge(limit)
}

// hasRequestLine reports whether some line is a request by itself. An item can
// have an "input" too, but then it has a "type".
func hasRequestLine(text string) bool {
	for line := range strings.Lines(text) {
		if !strings.HasPrefix(line, "{") {
			continue
		}
		if request, err := parseRequest(line); err == nil && !request.Get("type").Exists() {
			return true
		}
	}
	return false
}
