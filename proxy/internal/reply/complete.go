package reply

import (
	"cmp"
	"strings"
	"time"

	"github.com/turnmend/turnmend/responses"
)

// A Completer is the editor that fills in what strict clients need and a server
// has left out, by the Open Responses schema. It changes nothing that is there
// and right, renames no event, and holds none back. Its Truth sees to the items.
type Completer struct {
	Truth

	echo      echo
	id        string // of the response
	createdAt int
}

// NewCompleter returns the editor for the reply to a request. It keeps nothing of the request's memory.
func NewCompleter(request *responses.Request, repairs Repairs) *Completer {
	return &Completer{Truth: Truth{repairs: repairs}, echo: echoOf(request), createdAt: int(time.Now().Unix())}
}

// EditBody implements Editor.
func (c *Completer) EditBody(whole *Reply, body *responses.Object) {
	if whole.holdsResponse(body) {
		c.complete(body, impliedStatus(body))
		c.Truth.EditBody(whole, body)
	}
}

// impliedStatus returns the status of a JSON reply that states none.
func impliedStatus(response *responses.Object) string {
	switch {
	case !response.Get("error").IsEmpty():
		return failed
	case !response.Get("incomplete_details").IsEmpty():
		return incomplete
	}
	return completed
}

// EditEvent implements Editor.
func (c *Completer) EditEvent(event *responses.Event, emit func(*responses.Event)) error {
	if event.Type == responses.EventError {
		c.nestError(event)
	}
	if event.IsOpening() || event.IsFinal() {
		c.responseEvent(event)
	}
	return c.Truth.EditEvent(event, emit)
}

// nestError gives a flat error its nested form too, since clients read one or the other.
func (c *Completer) nestError(event *responses.Event) {
	given := event.Get("error")
	if !event.Get("type").Exists() || given.Exists() && !given.IsObject() {
		return
	}
	nested := responses.Edit(given).Fill("type", `"server_error"`).Fill("message", cmp.Or(event.Get("message").Raw(), `""`))
	nested.Fill("code", cmp.Or(event.Get("code").Raw(), "null")).Fill("param", cmp.Or(event.Get("param").Raw(), "null"))
	if nested.Changed() {
		event.Raw("error", nested.String())
		c.repairs[eventFields]++
	}
}

func (c *Completer) responseEvent(event *responses.Event) {
	response := event.In("response")
	if response == nil {
		return
	}
	if event.Type == responses.EventCreated {
		c.echo = c.echo.neededBy(response)
	}
	c.complete(response, endingOf(event, response))
}

// complete gives a response all that it lacks, but for its items. Status is for one that has none.
func (c *Completer) complete(response *responses.Object, status string) {
	given := response.Get("id").Str()
	if c.id == "" && !c.OwnIDs {
		c.id = strings.Clone(given)
	}
	if c.id == "" {
		c.id = newResponseID()
	}
	if given != c.id {
		response.Str("id", c.id)
	}
	fillResponse(response, status, c.createdAt)
	c.echo.fill(response)
	if response.Changed() {
		c.repairs[responseFields]++
	}
}
