package reply

import (
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/turnmend/turnmend/responses"
)

// Numbering is the editor that gives each event a sequence_number above the one
// before. It goes after the editors that add events.
type Numbering struct {
	Repairs Repairs
	next    int64
}

// EditEvent implements Editor.
func (n *Numbering) EditEvent(event responses.Event, emit func(responses.Event)) error {
	given := peek(event, "sequence_number")
	if given.Type == gjson.Number && given.Int() >= n.next {
		n.next = given.Int() + 1
		emit(event)
		return nil
	}
	needsOne := (strings.HasPrefix(event.Type, "response.") || event.IsError()) && !isBookkeeping(event) && peek(event, "type").Exists()
	if needsOne || given.Exists() {
		event = withFields(event, field{"sequence_number", strconv.FormatInt(n.next, 10)})
		n.next++
		n.Repairs[sequenceNumber]++
	}
	emit(event)
	return nil
}

// EditBody implements Editor.
func (*Numbering) EditBody(*Reply) {}
