package reply

import (
	"net/http"

	"github.com/turnmend/turnmend/responses"
)

// Parent is the editor that names the response which a request continued, when
// the provider was sent the whole history in its place.
type Parent struct{ ID string }

// EditEvent implements Editor.
func (p Parent) EditEvent(event responses.Event, emit func(responses.Event)) error {
	if (isOpening(event) || event.Terminal()) && peek(event, "response").IsObject() {
		event = withFields(event, field{"response.previous_response_id", responses.Quote(p.ID)})
	}
	emit(event)
	return nil
}

// EditBody implements Editor.
func (p Parent) EditBody(whole *Reply) {
	response := patch{Value: parse(view(whole.Body))}
	if whole.Status == http.StatusOK && response.Get("object").Str() == "response" {
		response.set("previous_response_id", responses.Quote(p.ID))
		whole.Body = []byte(response.String())
	}
}
