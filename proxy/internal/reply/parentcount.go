package reply

import (
	"net/http"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

// RequireParent lets a reply complete only if its input count is over a number
// of tokens, which shows that the provider has read a parent. Otherwise it
// returns miss. A stream that has yet to end breaks off with it before any call is finished.
func (r *Reply) RequireParent(tokens int, miss error) error {
	check := &parentCount{tokens: tokens, miss: miss, holding: r.Settled}
	switch {
	case r.Form == Stream && r.Settled && !hasFailed(r.Rejection) && r.Usage.Input <= tokens:
		r.endIn(nil) // it was billed all the same
		r.Close()
		return miss
	case r.Form == Stream:
		r.Edit(check)
	case r.Status != http.StatusOK || hasFailed(r.Rejection):
	case r.Form == Partial:
		r.Close()
		return miss
	case !check.isShownBy(responses.Edit(responses.Read(view(r.Body)))):
		r.endIn(nil) // it was billed all the same
		return miss
	}
	return nil
}

// A parentCount is the editor that holds a stream back from the end of its first call until the count is known.
type parentCount struct {
	tokens  int
	miss    error
	holding bool
	held    []*responses.Event
	size    int
}

func (p *parentCount) isShownBy(response *responses.Object) bool {
	if response == nil {
		return false
	}
	parent := response.Get("previous_response_id")
	disowned := parent.Exists() && parent.IsNull()
	return !disowned && responses.UsageOf(response.Get("usage")).Input > p.tokens
}

func (p *parentCount) EditEvent(event *responses.Event, emit func(*responses.Event)) error {
	switch {
	case event.IsError() || event.Type == responses.EventFailed:
		p.held, p.holding = nil, false
	case event.IsFinal():
		if !p.isShownBy(event.In("response")) {
			return p.miss
		}
		for _, held := range p.held {
			emit(held)
		}
		p.held, p.holding = nil, false
	case p.holding || finishesCall(event):
		p.holding = true
		held := event.Clone()
		p.held = append(p.held, held)
		p.size += len(held.Wire)
		if p.size > MaxSize {
			return p.miss
		}
		return nil
	}
	emit(event)
	return nil
}

func finishesCall(event *responses.Event) bool {
	if event.Type == responses.EventItemDone {
		item := event.In("item")
		return item != nil && item.Get("call_id").Exists()
	}
	return strings.HasSuffix(event.Type, "_arguments.done") || strings.HasSuffix(event.Type, "_input.done")
}

func (*parentCount) EditBody(*Reply, *responses.Object) {}
