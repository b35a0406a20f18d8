// Package reply holds the answer to a turn as a value, whether it is JSON or a
// stream, and whether a provider made it or we did.
//
// A stream is a [Source] that is pulled. Stages wrap it with [Reply.Edit], and
// listen for its end with [Reply.OnEnd]. Last, a front door writes the reply,
// and closes it. What no editor changes goes byte for byte.
package reply

import (
	"net/http"
	"time"
	"unsafe"

	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/proxy/internal/transport"
	"github.com/turnmend/turnmend/responses"
)

// MaxSize is how much of a reply is ever held, in bytes.
const MaxSize = 32 << 20

// A Form says how a reply is delivered.
type Form uint8

// The forms of a reply.
const (
	Whole   Form = iota // Body is all of it: deliver it with [Reply.Finish]
	Stream              // it is events: deliver it with [Reply.Events]
	Partial             // Body is only its start: deliver it with [Reply.Forward]
)

// A Reply is an answer that has yet to be delivered. It serves one goroutine.
type Reply struct {
	Form   Form
	Status int
	Header http.Header
	Body   []byte
	Origin Origin         // of a Stream
	Rest   *http.Response // of a Partial reply
	// Progress is what the reply had shown when it was handed on.
	Progress
	// Retriable reports that the rejected request cannot have been billed.
	Retriable bool
	// Verbatim: the client gets the reply as it came, however it ends.
	Verbatim bool
	// Resumable: the client can fetch the rest of a stream that breaks, so it is told of no failure.
	Resumable bool
	// WantsEvents: a Whole reply is to be delivered with [Reply.Events].
	WantsEvents bool
	// FromChat: it was translated from Chat Completions, and needs a [Completer] to repeat the request.
	FromChat bool
	// Model is named in the events that we add to a stream that fails.
	Model string

	editors    []Editor
	truth      *Truth // nil unless an editor keeps it
	needsTruth bool
	listeners  []func(End)
}

// A Progress is what a provider's answer has shown so far.
type Progress struct {
	FirstAt time.Time // when the first of it arrived; zero for a reply of ours
	Usage   responses.Usage
	// ResponseID is the provider's id of a response that has ended.
	ResponseID string
	// RanHostedTool: the provider ran a tool itself, so Usage includes what that read.
	RanHostedTool bool
	// DroppedReasoning counts the reasoning items that the provider left out because what precedes them has changed.
	DroppedReasoning int

	Rejection *rejection.Rejection
	// Late: the rejection came after the reply was handed on, so nothing could be resent.
	Late bool
	// Billed: there was output or usage.
	Billed bool
	// Undecided: the provider has yet to take or refuse the request.
	Undecided bool
	// Settled: all is known of how the response ended.
	Settled bool
	// Err is our own error that the reply ended with, or nil.
	Err error
	// Broken: with Err, the client's connection is aborted too.
	Broken bool
}

// An End says how a reply ended.
type End struct {
	Progress
	Status int
	// Response is the reply's truth, for a listener from [Reply.OnResponse]: the
	// response object with all that the client was given. It is nil for a reply
	// that failed, or was too large to keep. It is valid only during the listener's call.
	Response *responses.Object
}

// JSON returns a reply of ours with status 200.
func JSON(body string) *Reply {
	return &Reply{Status: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}}, Body: []byte(body)}
}

// Edit adds an editor. It sees what the editors that were added before it made.
// A verbatim reply takes none.
func (r *Reply) Edit(editor Editor) {
	if r.Verbatim {
		return
	}
	r.editors = append(r.editors, editor)
	if completer, ok := editor.(*Completer); ok {
		r.truth = &completer.Truth
	}
}

// OnEnd adds a listener. It is called once, before the client can know that the
// response has ended. It lives as long as a stream does, so it should not hold
// on to the request.
func (r *Reply) OnEnd(listener func(End)) { r.listeners = append(r.listeners, listener) }

// OnResponse is OnEnd for a listener that reads the Response.
func (r *Reply) OnResponse(listener func(End)) {
	r.needsTruth = true
	r.OnEnd(listener)
}

// Overflowed reports whether the provider found the request over its context window.
func (r *Reply) Overflowed() bool { return isOverflow(r.Rejection) }

// Finish ends a Whole reply, and returns its edited body.
func (r *Reply) Finish() []byte {
	end := r.endSoFar()
	if len(r.editors) > 0 || r.needsTruth {
		end.Response = r.editBody()
	}
	r.notify(end)
	return r.Body
}

// editBody returns the edited response, or nil if the body is none.
func (r *Reply) editBody() *responses.Object {
	given := responses.Read(view(r.Body))
	body := responses.Edit(given)
	for _, editor := range r.editors {
		editor.EditBody(r, body)
	}
	r.editors = nil
	if body.Changed() {
		r.Body = body.AppendJSON(make([]byte, 0, len(r.Body)+1<<10))
	}
	if hasFailed(r.Rejection) || !r.holdsResponse(body) {
		return nil
	}
	return body
}

func (r *Reply) holdsResponse(body *responses.Object) bool {
	if r.Status != http.StatusOK {
		return false
	}
	object := body.Get("object")
	return object.Str() == "response" || !object.Exists() && body.Get("output").Exists()
}

// Forward hands a Partial reply to a function that copies it unedited, and
// that calls done with the copy's error.
func (r *Reply) Forward(copyTo func(rest *http.Response, start []byte, done func(error))) {
	copyTo(r.Rest, r.Body, r.endIn)
}

// Close lets go of the provider's connection. A Whole reply can still be
// delivered afterwards. Any other that has not ended was left by its client.
func (r *Reply) Close() {
	if r.Rest != nil {
		_ = r.Rest.Body.Close() // nothing more is wanted from it
	}
	if r.Origin != nil {
		r.Origin.Close()
	}
	if r.Form != Whole {
		r.endIn(transport.ErrClientLeft)
	}
}

// endIn tells the listeners, unless they were told already. An error has broken the reply off.
func (r *Reply) endIn(err error) {
	end := r.endSoFar()
	if err != nil {
		end.Err = err
		end.Broken = true
	}
	r.notify(end)
}

func (r *Reply) endSoFar() End {
	if r.Origin != nil {
		return End{Status: r.Status, Progress: r.Origin.Progress()}
	}
	return End{Status: r.Status, Progress: r.Progress}
}

func (r *Reply) notify(end End) {
	listeners := r.listeners
	r.listeners = nil
	for _, listener := range listeners {
		listener(end)
	}
}

// view returns data as a string without copying it.
func view(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }
