package proxy

import (
	"bufio"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/internal/relay"
	"github.com/turnmend/turnmend/responses"
)

// How much of a reply is read before it is judged. The rest is relayed unread.
const (
	maxErrorBody = 1 << 20
	maxReplyBody = 32 << 20
)

var errReplyTooLarge = &relay.Fault{Status: http.StatusBadGateway, Code: "reply_too_large", Message: "The upstream's reply is over 32 MiB."}

// An answer is a provider's reply, read as far as it takes to tell whether the
// request was accepted.
type answer struct {
	*http.Response
	body    []byte  // of a reply that is no stream
	partial bool    // more of the body follows
	stream  *stream // of one that is

	rejection *diagnostics.Rejection // nil if the request was accepted
	retriable bool                   // nothing can have been billed
	usage     responses.Usage
	firstAt   time.Time // when the first of it arrived
}

// An expectation is what a request asked of its reply.
type expectation struct {
	stream     bool // the upstream was asked to stream
	whole      bool // a stream is to be assembled into one JSON reply
	background bool
	hold       time.Duration
	overstate  bool
	model      string
}

func receive(reply *http.Response, want expectation) (_ *answer, err error) {
	a := &answer{Response: reply, firstAt: time.Now()}
	switch {
	case reply.StatusCode >= http.StatusBadRequest:
		err = a.readError()
	case reply.StatusCode == http.StatusOK && isEventStream(reply, want.stream):
		err = a.readStream(want)
	default:
		err = a.readReply(want)
	}
	if err != nil {
		a.close()
		return nil, err
	}
	return a, nil
}

// isEventStream looks at the body where a stream was asked for and the headers deny it, as some providers' do.
func isEventStream(reply *http.Response, asked bool) bool {
	if labelled := strings.HasPrefix(strings.ToLower(reply.Header.Get("Content-Type")), "text/event-stream"); labelled || !asked {
		return labelled
	}
	body := bufio.NewReaderSize(reply.Body, 16)
	reply.Body = struct {
		io.Reader
		io.Closer
	}{body, reply.Body}
	for length := 1; length <= body.Size(); length++ {
		start, err := body.Peek(length) // an error comes again with the next read
		if err != nil {
			break
		}
		if first := start[length-1]; strings.IndexByte(" \t\r\n\ufeff", first) < 0 {
			return strings.IndexByte("deir:", first) >= 0 // data, event, id, retry or a comment
		}
	}
	return false
}

func (a *answer) read(limit int) error {
	a.body = make([]byte, 0, min(max(a.ContentLength+1, 512), 1<<20))
	for len(a.body) < limit {
		if len(a.body) == cap(a.body) {
			a.body = append(a.body, 0)[:len(a.body)]
		}
		n, err := a.Body.Read(a.body[len(a.body):cap(a.body)])
		if a.body = a.body[:len(a.body)+n]; errors.Is(err, io.EOF) {
			a.close()
			return nil
		} else if err != nil {
			return err
		}
	}
	a.partial = true
	return nil
}

func (a *answer) readError() error {
	if err := a.read(maxErrorBody); err != nil {
		return err
	}
	r := diagnostics.Classify(a.StatusCode, relay.Readable(a.Header, a.body))
	a.rejection, a.retriable = &r, !a.partial
	return nil
}

func (a *answer) readReply(want expectation) error {
	if err := a.read(maxReplyBody); err != nil {
		return err
	}
	if a.partial && want.whole {
		return errReplyTooLarge
	}
	if !a.partial {
		a.usage = responses.ReadUsage(a.body)
		if r, failed := diagnostics.ClassifyEvent(a.body); failed {
			r.Status = a.StatusCode
			a.rejection, a.retriable = &r, !billed(a.body) && !want.background
		}
	}
	return nil
}

func (a *answer) readStream(want expectation) error {
	s := newStream(a.Body, want)
	if want.whole {
		return a.assemble(s, want)
	}
	a.stream = s
	if want.background {
		return nil
	}
	if err := s.hold(want.hold); err != nil {
		return err
	}
	if a.rejection, a.firstAt = s.rejection, s.firstAt; a.rejection != nil {
		a.retriable = !s.billed
	}
	return nil
}

// assemble turns a stream into the reply that the provider would have given as JSON.
func (a *answer) assemble(s *stream, want expectation) error {
	defer a.close()
	var assembler responses.Assembler
	for size := 0; s.err == nil && s.pending == nil && !s.settled(); s.out = s.out[:0] {
		var timeout <-chan time.Time
		if s.errored { // response.failed may follow, or nothing ever
			timeout = time.After(holdFor)
		}
		event := s.step(timeout)
		if assembler.Add(event); event.Type == responses.EventItemDone {
			size += len(event.Data)
		}
		if size > maxReplyBody {
			return errReplyTooLarge
		}
	}
	a.rejection, a.retriable, a.usage, a.firstAt = s.rejection, !s.billed && !want.background, s.usage, s.firstAt
	a.Header.Set("Content-Type", "application/json")
	reply, whole := assembler.Reply()
	switch {
	case a.rejection != nil && a.rejection.Event != responses.EventIncomplete:
		a.StatusCode, reply = statusOf(*a.rejection), wireError(*a.rejection).JSON()
	case !whole:
		return s.breakage()
	}
	a.body = []byte(reply)
	return nil
}

func (a *answer) overflows() bool {
	return a.rejection != nil && a.rejection.Reason == diagnostics.ContextLengthExceeded
}

// close lets go of the connection. What was read stays, and can still be relayed.
func (a *answer) close() { _ = a.Body.Close() }
