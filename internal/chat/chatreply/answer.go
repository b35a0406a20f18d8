// Package chatreply translates the reply of a Chat Completions upstream: chunks
// into Responses events, and a completion into a response. Text is passed on as
// it comes, but no item is finished before a finish_reason has ended the reply.
//
// A response from here lacks the fields that only repeat the request.
package chatreply

import (
	"crypto/rand"
	"strings"
	"time"

	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/internal/chat/thought"
	"github.com/turnmend/turnmend/responses"
)

// The bounds of one reply.
const (
	maxSize  = responses.MaxEventSize // bytes of chunks' payloads
	maxCalls = 4096                   // and as many blocks of reasoning
)

// The statuses of a response and of an item.
const (
	inProgress = "in_progress"
	completed  = "completed"
	incomplete = "incomplete"
	failed     = "failed"
)

// A Source says who is answering.
type Source struct {
	Model string // for a reply that names none
	Owner thought.Owner
}

// An answer is what a reply has said so far.
type answer struct {
	Source
	events    events
	id        string // empty until the first chunk
	createdAt int

	thinking thinking
	message  message
	calls    calls

	finish string // the finish_reason
	usage  string // as a response has it
	error  string // the same; the reply has failed
}

// A chunk is one event of a stream, or a whole completion.
type chunk interface {
	Get(key string) responses.Value
}

// Response translates a whole completion. An error inside it gives a failed response.
func Response(completion responses.Value, source Source) (string, error) {
	if completion.IsArray() { // Gemini wraps an error so
		completion = first(completion)
	}
	a := answer{Source: source, events: events{muted: true}}
	if err := a.take(completion); err != nil {
		return "", err
	}
	if a.finish == "" && a.error == "" {
		return "", apierror.BadReply
	}
	return a.end()
}

// take reads one chunk. It keeps none of the chunk's memory.
func (a *answer) take(c chunk) error {
	a.begin(c.Get("model").Str())
	choice := first(c.Get("choices"))
	if a.error = errorIn(c, choice); a.error != "" {
		return nil
	}
	a.takeUsage(choice.Get("usage"))
	a.takeUsage(c.Get("usage"))
	if choice.Get("index").Int() != 0 {
		return nil
	}
	sizeBefore := a.events.said
	if delta := choice.Get("delta"); delta.IsObject() {
		a.takeDelta(delta, false)
	} else {
		a.takeDelta(choice.Get("message"), true)
	}
	a.takeFinish(choice.Get("finish_reason").Str(), a.events.said > sizeBefore)
	isTooMany := len(a.calls.list) > maxCalls || len(a.thinking.blocks) > maxCalls
	if isTooMany || a.events.said+a.thinking.signedSize > maxSize {
		return apierror.ReplyTooLarge
	}
	return nil
}

func (a *answer) begin(model string) {
	if a.id != "" {
		return
	}
	a.id = newID("resp")
	a.createdAt = int(time.Now().Unix())
	if model != "" {
		a.Model = strings.Clone(model)
	}
	if !a.events.muted {
		opening := a.response(inProgress).String()
		a.events.add(responses.NewEvent(responses.EventCreated).Raw("response", opening))
		a.events.add(responses.NewEvent(responses.EventInProgress).Raw("response", opening))
	}
}

// takeDelta reads a piece of the message, or all of it.
func (a *answer) takeDelta(delta responses.Value, isWhole bool) {
	a.thinking.take(&a.events, delta, isWhole)
	content := delta.Get("content")
	a.message.add(&a.events, outputText, content)
	for part := range content.All() {
		a.takePart(part)
	}
	a.message.add(&a.events, refusal, delta.Get("refusal"))
	toolCalls := delta.Get("tool_calls")
	for piece := range toolCalls.All() {
		a.takeCall(piece, piece.Get("function"), isWhole)
	}
	if function := delta.Get("function_call"); !function.IsEmpty() && toolCalls.IsEmpty() { // the form before tool_calls
		a.takeCall(responses.Value{}, function, isWhole)
	}
}

func (a *answer) takePart(part responses.Value) {
	switch part.Get("type").Str() {
	case "thinking":
		a.thinking.takePart(&a.events, part)
	case "refusal":
		a.message.add(&a.events, refusal, part.Get("refusal"))
	default:
		a.message.add(&a.events, outputText, part.Get("text"))
	}
}

func (a *answer) takeCall(piece, function responses.Value, isWhole bool) {
	extra := piece.Get(thought.ExtraContent)
	if len(a.calls.list) > maxCalls || function.IsEmpty() && piece.Get("id").IsEmpty() && extra.IsEmpty() {
		return
	}
	c := a.calls.find(piece, function, isWhole)
	a.thinking.sign(&a.events, &c.extra, extra)
	c.take(&a.events, function)
	a.calls.announceEarly(&a.events, c)
}

func (a *answer) response(status string) *responses.Object {
	return responses.NewObject().Str("id", a.id).Str("object", "response").Str("status", status).
		Int("created_at", a.createdAt).Str("model", a.Model).Raw("output", "[]").Raw("usage", a.usage)
}

func first(list responses.Value) responses.Value {
	for element := range list.All() {
		return element
	}
	return responses.Value{}
}

func newID(prefix string) string { return prefix + responses.OwnIDMark + rand.Text() }
