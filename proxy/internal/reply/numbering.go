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
}

// EditEvent implements Editor.
func (n *Numbering) EditEvent(event *responses.Event, emit func(*responses.Event)) error {
	given := event.Get("sequence_number")
	if number := given.Int(); given.IsNumber() && number >= n.next {
		n.next = number + 1
	} else if given.Exists() || needsNumber(event) {
		event.Int("sequence_number", n.next)
		n.next++
		n.Repairs[sequenceNumber]++
	}
	emit(event)
	return nil
}

func needsNumber(event *responses.Event) bool {
	isOfResponse := strings.HasPrefix(event.Type, "response.") && !event.IsBookkeeping()
	return (isOfResponse || event.IsError()) && event.Get("type").Exists()
}

// EditBody implements Editor.
func (*Numbering) EditBody(*Reply, *responses.Object) {}
