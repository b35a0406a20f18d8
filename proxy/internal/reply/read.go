package reply

import (
	"bufio"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/proxy/internal/transport"
	"github.com/turnmend/turnmend/responses"
)

// How much of a body is read before it is judged. The rest is relayed unread.
const (
	maxErrorBody = 1 << 20
	maxReplyBody = 32 << 20
)

// A stream's opening is held back, since a rejection can follow it, and a
// resend is possible only while the client has seen nothing.
const (
	holdFor       = 2 * time.Second
	holdLongerFor = 20 * time.Second
)

// Expected describes the request that a reply answers.
type Expected struct {
	Model       string
	Stream      bool // the provider was asked to stream
	Assemble    bool // a stream is to become one JSON reply
	Background  bool // the response goes on without its connection, so it is never resent
	RejectsLate bool // the provider is known to reject a stream long after opening it
	Verbatim    bool // the client gets the reply as it came, even if it is cut; not with Assemble

	Wordings rejection.Wordings // that the operator has taught
}

// Read takes in a provider's answer as far as it takes to tell whether the
// request was accepted. On an error it closes the answer.
func Read(answer *http.Response, want Expected) (*Reply, error) {
	r := fromUpstream(answer)
	r.firstAt = time.Now()
	if want.Verbatim {
		r.keepVerbatim()
	}
	err := r.read(want)
	if err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// PassThrough takes the answer to a request that we do not inspect. Only an
// error's body is read, to find its reason.
func PassThrough(answer *http.Response, method string, verbatim bool, wordings rejection.Wordings) (*Reply, error) {
	r := fromUpstream(answer)
	if verbatim {
		r.keepVerbatim()
	}
	if answer.StatusCode < http.StatusBadRequest || method == http.MethodHead {
		r.Form = Partial
		return r, nil
	}
	if err := r.readError(wordings); err != nil {
		r.Close()
		return nil, apierror.StreamCut
	}
	return r, nil
}

func fromUpstream(answer *http.Response) *Reply {
	return &Reply{Status: answer.StatusCode, Header: answer.Header, upstream: answer}
}

func (r *Reply) read(want Expected) error {
	if r.Status >= http.StatusBadRequest {
		return r.readError(want.Wordings)
	}
	if r.Status != http.StatusOK || !isEventStream(r.upstream, want.Stream) {
		return r.readJSON(want)
	}
	s := newStream(r.upstream.Body, want)
	if want.Assemble {
		return r.assemble(s)
	}
	return r.holdOpening(s, want)
}

// isEventStream goes by the Content-Type. Some providers label a stream as
// JSON, so where one was asked for, the body's first byte counts too.
func isEventStream(answer *http.Response, asked bool) bool {
	labelled := strings.HasPrefix(strings.ToLower(answer.Header.Get("Content-Type")), "text/event-stream")
	if labelled || !asked {
		return labelled
	}
	body := bufio.NewReaderSize(answer.Body, 16)
	answer.Body = struct {
		io.Reader
		io.Closer
	}{body, answer.Body}
	for length := 1; length <= body.Size(); length++ {
		start, err := body.Peek(length)
		if err != nil {
			break // the next read returns it again
		}
		if first := start[length-1]; strings.IndexByte(" \t\r\n\ufeff", first) < 0 {
			return strings.IndexByte("deir:", first) >= 0 // data, event, id, retry or a comment
		}
	}
	return false
}

// readBody reads up to a limit. A longer body makes the reply Partial.
func (r *Reply) readBody(limit int) error {
	r.Body = make([]byte, 0, min(max(r.upstream.ContentLength+1, 512), 1<<20))
	for len(r.Body) < limit {
		r.Body = slices.Grow(r.Body, 1)
		n, err := r.upstream.Body.Read(r.Body[len(r.Body):cap(r.Body)])
		r.Body = r.Body[:len(r.Body)+n]
		if errors.Is(err, io.EOF) {
			r.Close()
			return nil
		}
		if err != nil && r.verbatim {
			break // Forward meets the error again
		}
		if err != nil {
			return err
		}
	}
	r.Form = Partial
	return nil
}

func (r *Reply) readError(wordings rejection.Wordings) error {
	if err := r.readBody(maxErrorBody); err != nil {
		return err
	}
	rejected := wordings.Classify(r.Status, transport.Readable(r.Header, r.Body))
	r.Rejection = &rejected
	r.Retriable = r.Form == Whole
	return nil
}

func (r *Reply) readJSON(want Expected) error {
	if err := r.readBody(maxReplyBody); err != nil {
		return err
	}
	if r.Form == Partial && want.Assemble {
		return apierror.ReplyTooLarge
	}
	if r.Form == Partial {
		return nil
	}
	r.Usage = responses.ReadUsage(r.Body)
	if rejected, failed := want.Wordings.ClassifyEvent(r.Body); failed {
		rejected.Status = r.Status
		r.Rejection = &rejected
		r.Retriable = !showsBilling(r.Body) && !want.Background
	}
	return nil
}

// showsBilling reports whether a JSON reply, or the response in an event, has output or usage.
func showsBilling(data []byte) bool {
	usage := responses.ReadUsage(data)
	return usage.Input+usage.Output > 0 || gjson.GetBytes(data, "response.output.0").Exists() || gjson.GetBytes(data, "output.0").Exists()
}

func (r *Reply) holdOpening(s *stream, want Expected) error {
	r.Form = Stream
	r.events = s
	if want.Background {
		return nil
	}
	limit := holdFor
	if want.RejectsLate {
		limit = holdLongerFor
	}
	if err := s.hold(limit); err != nil {
		return err
	}
	r.firstAt = s.firstAt
	r.Rejection = s.rejection
	r.Retriable = s.rejection != nil && !s.billed
	return nil
}

// assemble turns a stream into the reply that the provider would have given as JSON.
func (r *Reply) assemble(s *stream) error {
	defer r.Close()
	var assembler responses.Assembler
	size := 0
	for s.err == nil && s.slowRead == nil && !s.settled() {
		var timeout <-chan time.Time
		if s.state.errored() { // response.failed may follow, or nothing ever
			timeout = time.After(holdFor)
		}
		event, _ := s.next(timeout)
		assembler.Add(event)
		if event.Type == responses.EventItemDone {
			size += len(event.Data)
		}
		if size > maxReplyBody {
			return apierror.ReplyTooLarge
		}
	}
	r.firstAt = s.firstAt
	r.Usage = s.usage
	r.Rejection = s.rejection
	r.Retriable = !s.billed && !s.background
	r.Header.Set("Content-Type", "application/json")
	if r.Rejection != nil && r.Rejection.Event != responses.EventIncomplete {
		r.Status = statusOf(*r.Rejection)
		r.Body = []byte(wireError(*r.Rejection).JSON())
		return nil
	}
	body, whole := assembler.Reply()
	if !whole {
		return s.whyBroken()
	}
	r.Body = []byte(body)
	return nil
}

// isHosted reports whether an output item is the call of a tool that the provider runs itself.
func isHosted(item gjson.Result) bool {
	itemType := item.Get("type").Str
	if itemType == responses.FunctionCall || !strings.HasSuffix(itemType, "_call") {
		return false
	}
	return !item.Get("call_id").Exists() || item.Get("execution").Str == "server"
}
