// Package recording reads the turns in a Codex session file or in a file of requests.
package recording

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"github.com/tidwall/gjson"

	"github.com/turnmend/turnmend/responses"
)

// maxFlaws is how many are told before a file is given up.
const maxFlaws = 10

// A Turn is one request, as its client sent it.
type Turn struct {
	Request *responses.Request
	Window  int // as the client knew it, or 0
	// FirstCount is the provider's count of a session's first request. It is 0 in later turns.
	FirstCount int
}

// A Reader reads one file. It holds one history at a time.
type Reader struct {
	MaxRecord    int64
	ParseRequest func(text string) (*responses.Request, error)
	// OnTurn gets each turn in order. Its error ends the reading.
	OnTurn func(Turn) error
	// OnFlaw is told of what had to be left out. The reading goes on.
	OnFlaw func(error)

	found   Contents
	session *session // nil in a file of requests
}

// Contents are what a file held besides its turns.
type Contents struct {
	IsSession              bool
	Compactions, Rollbacks int // by Codex
	EarlierFiles           int // that the session goes on from
	HalfWritten            int // the number of a last line that was, or 0
	Flaws                  int
}

// IsSession reports whether a text begins as a Codex session file does. It need not be whole.
func IsSession(start string) bool {
	if gjson.Get(start, "input").Exists() {
		return false
	}
	isFirstFormat := gjson.Get(start, "id").Exists() && gjson.Get(start, "timestamp").Exists() && gjson.Get(start, "instructions").Exists()
	return isFirstFormat || gjson.Get(start, "payload").IsObject() && gjson.Get(start, "type").Type == gjson.String
}

// Read reads a file's text. Errors call it by its name, and the files that a
// session goes on from are looked for near it.
func (r *Reader) Read(name string, text *bufio.Reader) (Contents, error) {
	err := r.read(file{name: name}, text)
	if err == nil && r.session != nil {
		err = r.session.end()
	}
	return r.found, err
}

func (r *Reader) read(f file, text *bufio.Reader) error {
	source := records{text: text, limit: r.MaxRecord}
	for isFirst := true; ; {
		rec, err := source.next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("cannot read %s at line %d: %w", f.name, source.line, err)
		case errors.Is(rec.flaw, errHalfWritten) && !isFirst:
			r.found.HalfWritten = rec.line
		case rec.flaw != nil:
			err = r.leaveOut(f, rec, rec.flaw)
		case f.endsBefore(rec):
			return nil
		case isFirst:
			isFirst = false
			err = r.begin(f, rec)
		default:
			err = r.take(f, rec)
		}
		if err != nil {
			return err
		}
	}
}

// begin takes a file's first record, which shows what kind of file it is.
func (r *Reader) begin(f file, rec record) error {
	if r.session == nil && IsSession(rec.value.Raw()) {
		r.found.IsSession = true
		r.session = newSession(r.OnTurn, &r.found)
	}
	if base := rec.value.Get("payload").Get("history_base"); r.session != nil && base.IsObject() {
		if err := r.readBase(f, rec, base); err != nil {
			return err
		}
	}
	return r.take(f, rec)
}

func (r *Reader) take(f file, rec record) error {
	if r.session != nil {
		if err := checkLine(rec.value); err != nil {
			return r.leaveOut(f, rec, err)
		}
		return r.session.take(rec.value)
	}
	request, err := r.ParseRequest(rec.value.Raw())
	if err != nil {
		return r.leaveOut(f, rec, err)
	}
	return r.OnTurn(Turn{Request: request})
}

func (r *Reader) leaveOut(f file, rec record, cause error) error {
	r.OnFlaw(fmt.Errorf("%s: line %d: %w", f.name, rec.line, cause))
	r.found.Flaws++
	if r.found.Flaws == maxFlaws {
		return fmt.Errorf("%s: gave up after %d lines that cannot be read: give a Codex session file, or a request on each line", f.name, maxFlaws)
	}
	return nil
}
