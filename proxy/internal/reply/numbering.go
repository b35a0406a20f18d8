package reply

import (
	"strings"

	"github.com/turnmend/turnmend/responses"
)

// Numbering is the editor that gives each event a sequence_number above the one
// before. It goes after the editors that add events.
type Numbering struct {
	Repairs Repairs
	next    int
	// Most events have the type of the one before, so the answer for that type is kept.
	lastType   string
	isNumbered bool
}

// EditEvent implements Editor.
func (n *Numbering) EditEvent(event *responses.Event, emit func(*responses.Event)) error {
	given := event.Get("sequence_number")
	if number := given.Int(); given.IsNumber() && number >= n.next {
		n.next = number + 1
	} else if given.Exists() || n.needsNumber(event) {
		event.Int("sequence_number", n.next)
		n.next++
		n.Repairs[sequenceNumber]++
	}
	emit(event)
	return nil
}

func (n *Numbering) needsNumber(event *responses.Event) bool {
	if event.Type != n.lastType {
		isOfResponse := strings.HasPrefix(event.Type, "response.") && !event.IsBookkeeping()
		n.lastType = event.Type
		n.isNumbered = isOfResponse || event.IsError()
	}
	return n.isNumbered && event.Get("type").Exists()
}

// EditBody implements Editor.
func (*Numbering) EditBody(*Reply, *responses.Object) {}
