package websocket

import (
	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/proxy/internal/reply"
	"github.com/turnmend/turnmend/responses"
)

// readable reports whether a socket's client is to get an event, and makes it
// fit: a JSON object with a type that the client knows. An error breaks the response off.
func readable(event *responses.Event) (bool, error) {
	if event.Type == "" || event.IsError() { // a comment, [DONE], or what an error frame will say
		return false, nil
	}
	if !event.IsJSON() {
		if event.IsFinal() || event.Type == responses.EventItemDone {
			return false, apierror.BadReply
		}
		return false, nil
	}
	eventType := event.Type
	if eventType == responses.EventDone { // Codex would wait for response.completed
		eventType = reply.FinalEventFor(event.Get("response").Get("status").Str())
	}
	if eventType == "" || eventType == responses.EventCancelled {
		return false, apierror.StreamCut
	}
	if event.Get("type").Str() != eventType {
		event.SetType(eventType)
	}
	return true, nil
}

// onlyReadable is the editor that leaves only what a socket's client can read.
type onlyReadable struct{}

func (onlyReadable) EditEvent(event *responses.Event, emit func(*responses.Event)) error {
	ok, err := readable(event)
	if ok {
		emit(event)
	}
	return err
}

func (onlyReadable) EditBody(*reply.Reply, *responses.Object) {}
