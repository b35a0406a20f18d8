package reply

import (
	"strconv"
	"strings"
	"time"

	"github.com/turnmend/turnmend/responses"
)

// finishedItems is the last editor of a stream that can be interrupted. It
// notes the items that the client has seen finished.
type finishedItems struct {
	id          string // of the response, as the client knows it
	items       []string
	size        int
	interrupted bool
}

// complete reports whether all is known that an interrupted response must hold.
func (f *finishedItems) complete() bool { return f.id != "" && f.size <= maxReplyBody }

// EditEvent implements Editor.
func (f *finishedItems) EditEvent(event responses.Event, emit func(responses.Event)) error {
	if f.interrupted {
		if event.Terminal() { // any other was held back by an editor, and belongs to an unfinished item
			emit(withFields(event, field{"response.id", responses.Quote(f.id)}, field{"response.output", responses.Array(f.items...)}))
		}
		return nil
	}
	if f.id == "" && isOpening(event) {
		f.id = strings.Clone(peek(event, "response.id").Str)
	}
	if event.Type == responses.EventItemDone {
		f.note(event)
	}
	emit(event)
	return nil
}

func (f *finishedItems) note(done responses.Event) {
	item := peek(done, "item")
	f.size += len(item.Raw)
	if item.IsObject() && f.size <= maxReplyBody {
		f.items = append(f.items, strings.Clone(item.Raw))
	}
}

// EditBody implements Editor.
func (*finishedItems) EditBody(*Reply) {}

// takeInterrupt reports, once, that the client has interrupted the stream.
func (s *stream) takeInterrupt() bool {
	select {
	case <-s.interrupt:
		s.interrupt = nil
		return true
	default:
		return false
	}
}

// writeInterrupted ends the response as incomplete. The provider's usage never arrives.
func (s *stream) writeInterrupted(out *output, seen *finishedItems) error {
	s.maker.CreatedAt = time.Now().Unix()
	response := patch{Value: parse(s.maker.Completed("", responses.Usage{}))}
	response.set("status", `"incomplete"`)
	response.set("incomplete_details", `{"reason":"interrupted"}`)
	response.set("output", responses.Array(seen.items...))
	response.set("usage", "null")
	seen.interrupted = true
	out.add(newEvent(responses.EventIncomplete,
		`{"type":"response.incomplete","sequence_number":`+strconv.Itoa(s.maker.Sequence)+`,"response":`+response.String()+`}`))
	out.end(End{FirstAt: s.firstAt, RanHostedTool: s.hosted, Billed: s.billed, Undecided: s.undecided()})
	return out.flush()
}
