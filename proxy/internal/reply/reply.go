// Package reply holds the answer to a turn as a value, whether it is JSON or a
// stream, and whether a provider made it or we did.
//
// [Read] takes in as much of a provider's answer as shows whether the request
// was accepted. Stages then add editors with [Reply.Edit] and listeners with
// [Reply.OnEnd]. Last, a front door delivers the reply, and closes it. What no
// editor changes goes byte for byte.
package reply

import (
	"net/http"
	"time"

	"github.com/tidwall/gjson"

	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/proxy/internal/transport"
	"github.com/turnmend/turnmend/responses"
)

// A Form says how a reply is delivered.
type Form uint8

// The forms of a reply.
const (
	Whole   Form = iota // Body is all of it: deliver it with [Reply.Finish]
	Stream              // it is events: deliver it with [Reply.WriteEvents]
	Partial             // Body is only its start: deliver it with [Reply.Forward]
)

// A Reply is an answer that has yet to be delivered. It serves one goroutine.
type Reply struct {
	Form   Form
	Status int
	Header http.Header
	Body   []byte

	// Rejection is nil unless the provider has refused the request so far.
	Rejection *rejection.Rejection
	// Retriable reports that the rejected request cannot have been billed.
	Retriable bool
	Usage     responses.Usage // of a Whole reply

	firstAt   time.Time
	upstream  *http.Response // nil for a reply of ours
	events    eventSource    // of a Stream
	verbatim  bool
	editors   []Editor
	listeners []func(End)
}

// An End says how a reply ended.
type End struct {
	Status  int
	FirstAt time.Time // when the first of it arrived; zero for a reply of ours
	// Response is the final response object as the client gets it, with its id
	// and output items, or nil. It is valid only during the listener's call.
	Response []byte
	Usage    responses.Usage
	// RanHostedTool: the provider ran a tool itself, so Usage includes what that read.
	RanHostedTool bool

	Rejection *rejection.Rejection
	// Late: the rejection came after the reply was handed on, so nothing could be resent.
	Late bool
	// Billed: the stream showed output or usage.
	Billed bool
	// Undecided: the stream stopped before the provider had taken or refused the request.
	Undecided bool

	// Err is our own error that the reply ended with, or nil.
	Err error
	// Broken: with Err, the client's connection is aborted too.
	Broken bool
}

// JSON returns a reply of ours with status 200.
func JSON(body string) *Reply {
	return &Reply{Status: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}}, Body: []byte(body)}
}

// Edit adds an editor. It sees what the editors that were added before it made.
// A verbatim reply takes none.
func (r *Reply) Edit(editor Editor) {
	if !r.verbatim {
		r.editors = append(r.editors, editor)
	}
}

// OnEnd adds a listener. It is called once, before the client can know that the
// response has ended. It lives as long as a stream does, so it should not hold
// on to the request.
func (r *Reply) OnEnd(listener func(End)) { r.listeners = append(r.listeners, listener) }

// Overflowed reports whether the provider found the request over its context window.
func (r *Reply) Overflowed() bool { return isOverflow(r.Rejection) }

// Undecided reports whether the reply is a stream that has yet to show whether
// the provider took the request.
func (r *Reply) Undecided() bool { return r.Form == Stream && r.events.undecided() }

// Finish ends a Whole reply, and returns its edited body.
func (r *Reply) Finish() []byte {
	for _, editor := range r.editors {
		editor.EditBody(r)
	}
	r.editors = nil
	end := r.endSoFar()
	end.Response = r.Body
	gjson.GetBytes(r.Body, "output").ForEach(func(_, item gjson.Result) bool {
		end.RanHostedTool = isHosted(item)
		return !end.RanHostedTool
	})
	r.notify(end)
	return r.Body
}

// Forward hands a Partial reply to a function that copies it unedited, and
// that calls done with the copy's error.
func (r *Reply) Forward(copyTo func(rest *http.Response, start []byte, done func(error))) {
	copyTo(r.upstream, r.Body, func(err error) {
		end := r.endSoFar()
		end.Err = err
		end.Broken = err != nil
		r.notify(end)
	})
}

// Close lets go of the provider's connection. A Whole reply can still be
// delivered afterwards. Any other that has not ended was left by its client.
func (r *Reply) Close() {
	if r.upstream != nil {
		_ = r.upstream.Body.Close() // nothing more is wanted from it
	}
	if r.Form == Whole {
		return
	}
	if r.events != nil {
		r.events.close()
	}
	end := r.endSoFar()
	end.Err = transport.ErrClientLeft
	end.Broken = true
	r.notify(end)
}

func (r *Reply) endSoFar() End {
	return End{Status: r.Status, FirstAt: r.firstAt, Usage: r.Usage, Rejection: r.Rejection, Undecided: r.Undecided()}
}

func (r *Reply) notify(end End) {
	listeners := r.listeners
	r.listeners = nil
	for _, listener := range listeners {
		listener(end)
	}
}
