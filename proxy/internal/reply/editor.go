package reply

import "github.com/turnmend/turnmend/responses"

// An Editor changes a reply on its way to the client.
type Editor interface {
	// EditEvent calls emit for each event that takes the place of one: never to
	// drop it, more than once to add some. The event is valid only during the
	// call, and passing it on as it is costs no copy. An error stops the stream,
	// which then gets the broken ending.
	EditEvent(event responses.Event, emit func(responses.Event)) error
	// EditBody changes the Body, and any headers, of a Whole reply.
	EditBody(whole *Reply)
}
