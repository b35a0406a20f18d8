package provider

import (
	"bufio"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"unsafe"

	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/proxy/internal/reply"
	"github.com/turnmend/turnmend/proxy/internal/transport"
	"github.com/turnmend/turnmend/responses"
)

// maxErrorBody is how much of an error is read before it is judged. The rest is relayed unread.
const maxErrorBody = 1 << 20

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

// readBody makes a reply Whole, unless its body is over a limit.
func readBody(r *reply.Reply, limit int) error {
	r.Body = make([]byte, 0, min(max(r.Rest.ContentLength+1, 512), 1<<20))
	for len(r.Body) < limit {
		r.Body = slices.Grow(r.Body, 1)
		n, err := r.Rest.Body.Read(r.Body[len(r.Body):cap(r.Body)])
		r.Body = r.Body[:len(r.Body)+n]
		if errors.Is(err, io.EOF) {
			r.Form = reply.Whole
			r.Close()
			return nil
		}
		if err != nil && r.Verbatim {
			break // Forward meets the error again
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c Client) readError(r *reply.Reply) error {
	if err := readBody(r, maxErrorBody); err != nil {
		return err
	}
	r.Rejection = new(c.Wordings.Read(r.Status, transport.Readable(r.Header, r.Body)))
	r.Retriable = r.Form == reply.Whole
	return nil
}

func (c Client) readJSON(r *reply.Reply, want Expected) error {
	if err := readBody(r, reply.MaxSize); err != nil {
		return err
	}
	if want.Chat {
		if err := translateCompletion(r, want); err != nil {
			return err
		}
	}
	if r.Form == reply.Partial && want.Assemble {
		return apierror.ReplyTooLarge
	}
	if r.Form == reply.Partial {
		return nil
	}
	response := responses.Read(unsafe.String(unsafe.SliceData(r.Body), len(r.Body)))
	observeResponse(&r.Progress, response)
	isEmpty := response.Get("object").Str() == "response" && isPlainSuccess(response) && !r.Billed
	if isEmpty && want.NeedsSubstance {
		return apierror.EmptyReply
	}
	r.Settled = true
	if isPlainSuccess(response) {
		return nil
	}
	if rejected, failed := c.Wordings.ReadEvent(r.Body); failed {
		rejected.Status = r.Status
		r.Rejection = &rejected
		r.Retriable = !r.Billed && !want.Background
	}
	if want.Chat {
		r.StateFailure()
	}
	return nil
}

func isPlainSuccess(response responses.Value) bool {
	return response.Get("status").Str() == "completed" && response.Get("error").IsNull()
}

// observeResponse notes what a finished response shows.
func observeResponse(p *reply.Progress, response responses.Value) {
	if usage := responses.UsageOf(response.Get("usage")); usage != (responses.Usage{}) {
		p.Usage = usage
		p.Billed = true
	}
	for item := range response.Get("output").All() {
		p.Billed = true
		p.RanHostedTool = p.RanHostedTool || isHosted(item)
	}
	p.DroppedReasoning = droppedReasoning(response)
	if id := response.Get("id").Str(); id != "" {
		p.ResponseID = strings.Clone(id)
	}
}

func droppedReasoning(response responses.Value) (count int) {
	for change := range response.Get("input_transformations").All() {
		isRemoval := change.Get("type").Str() == responses.Reasoning && change.Get("action").Str() == "removed"
		if isRemoval && change.Get("reason").Str() == "prefix_mismatch" {
			count++
		}
	}
	return count
}

// isHosted reports whether an output item is the call of a tool that the provider runs itself.
func isHosted(item responses.Value) bool {
	itemType := item.Get("type").Str()
	if itemType == responses.FunctionCall || !strings.HasSuffix(itemType, "_call") {
		return false
	}
	inContainer := item.Get("environment").Get("type").HasPrefix("container")
	return inContainer || !item.Get("call_id").Exists() || item.Get("execution").Str() == "server"
}

// A stickyBody repeats its first error, so that whoever relays the rest of a
// body ends it as the provider did.
type stickyBody struct {
	io.ReadCloser
	err error
}

func (b *stickyBody) Read(p []byte) (n int, err error) {
	if b.err == nil {
		n, b.err = b.ReadCloser.Read(p)
	}
	return n, b.err
}
