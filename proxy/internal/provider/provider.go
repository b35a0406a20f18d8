// Package provider is the one place that posts a request to an upstream and
// decodes the answer: into JSON, a source of events, or a rejection.
package provider

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/internal/chat"
	"github.com/turnmend/turnmend/internal/chat/thought"
	"github.com/turnmend/turnmend/proxy/internal/reply"
	"github.com/turnmend/turnmend/proxy/internal/transport"
	"github.com/turnmend/turnmend/responses"
)

// A Client sends requests to one upstream.
type Client struct {
	*transport.Upstream
	Wordings rejection.Wordings // that the operator has taught
}

// A Request is one send.
type Request struct {
	Target *url.URL
	Header http.Header
	Body   *responses.Request
	// Translated goes in the place of Body, to Chat Completions, unless it is nil.
	Translated *chat.Request
	Memory     *transport.Body // lies under Body; may be nil
	// MaxSilence shortens the wait for the reply's next byte, unless it is 0.
	MaxSilence time.Duration
	// OnHeader is given the answer's header, whatever becomes of its body. It may be nil.
	OnHeader func(http.Header)
	Expected
}

// Expected says how the answer to a request is to be read.
type Expected struct {
	Model          string
	Assemble       bool // a stream is to become one JSON reply
	Background     bool // the response goes on without its connection, so it is never resent
	RejectsLate    bool // the provider is known to reject a stream long after opening it
	HoldToEnd      bool // the client is to see nothing before the usage is known
	NeedsSubstance bool // a response with no output and no usage is a failure
	Verbatim       bool // the client gets the reply as it came, even if it is cut; not with Assemble

	// Chat: the answer is in the form of Chat Completions. Its reasoning is marked as Owner's.
	Chat  bool
	Owner thought.Owner
}

// Send posts a request, and takes in the answer as far as it takes to tell whether it was accepted.
func (c Client) Send(ctx context.Context, request Request) (*reply.Reply, error) {
	upstream := c.Upstream
	if request.MaxSilence > 0 {
		upstream = upstream.GivingUpAfter(request.MaxSilence)
	}
	target, pieces := request.onTheWire()
	answer, err := upstream.Post(ctx, target, transport.KeyedFor(request.Header, pieces, request.Memory), pieces, request.Memory)
	if err != nil {
		return nil, err
	}
	if request.Translated != nil {
		return c.decodeChat(answer, request)
	}
	if request.OnHeader != nil {
		request.OnHeader(answer.Header)
	}
	return c.Decode(answer, request.Body.Get("stream").IsTrue(), request.Expected)
}

func (r Request) onTheWire() (target *url.URL, pieces []string) {
	if r.Translated != nil {
		return chatTarget(r.Target), r.Translated.Pieces()
	}
	return r.Target, r.Body.Pieces()
}

// Decode reads the answer to a request, which may have asked for a stream. On an error it closes the answer.
func (c Client) Decode(answer *http.Response, streams bool, want Expected) (*reply.Reply, error) {
	if want.Chat {
		want.Verbatim = false
		want.Assemble = want.Assemble || !streams
	}
	r := newReply(answer, want.Verbatim)
	r.FromChat = want.Chat
	r.FirstAt = time.Now()
	r.Model = want.Model
	r.Resumable = want.Background
	abort := abortOf(answer.Body)
	var err error
	switch {
	case r.Status >= http.StatusBadRequest:
		err = c.readError(r)
	case r.Status == http.StatusOK && isEventStream(answer, streams):
		err = newStream(answer.Body, abort, c.Wordings, want).begin(r)
	default:
		err = c.readJSON(r, want)
	}
	if err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// PassOn sends a call that we do not inspect as it came. Start is what was read
// of its body already, or nil. Only an error's body is read, to find its reason.
func (c Client) PassOn(call *transport.Call, target *url.URL, start *transport.Body, verbatim bool) (*reply.Reply, error) {
	answer, err := c.Pass(call, target, start)
	if err != nil {
		return nil, err
	}
	r := newReply(answer, verbatim)
	if answer.StatusCode < http.StatusBadRequest || call.Method == http.MethodHead {
		return r, nil
	}
	if err := c.readError(r); err != nil {
		r.Close()
		return nil, apierror.StreamCut
	}
	return r, nil
}

// newReply returns a reply of which nothing is read yet.
func newReply(answer *http.Response, verbatim bool) *reply.Reply {
	if verbatim {
		answer.Body = &stickyBody{ReadCloser: answer.Body}
	}
	return &reply.Reply{Form: reply.Partial, Status: answer.StatusCode, Header: answer.Header, Rest: answer, Verbatim: verbatim}
}

// abortOf returns what ends a read of a body from another goroutine.
func abortOf(body io.Closer) func() {
	if aborter, ok := body.(transport.Aborter); ok {
		return aborter.Abort
	}
	return func() { _ = body.Close() }
}
