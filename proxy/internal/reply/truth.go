package reply

import (
	"cmp"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

// maxItems bounds what a Truth remembers of one stream. Later items pass as they come.
const maxItems = 4096

// A Truth is the one account of what a response holds, built from its deltas,
// its done events and its final output. What the client was streamed wins.
//
// As an editor it makes a stream agree with that account: each item and part is
// announced, keeps its first id, and is finished, and the final output has them all.
type Truth struct {
	// OwnIDs gives the response and its items random ids in the place of the provider's.
	OwnIDs bool

	repairs Repairs
	items   []*streamedItem // in the order of their announcing
	byID    map[string]*streamedItem
	size    int  // bytes of items and deltas, of which at most MaxSize are held
	lost    bool // the final output lacks something that was too large to hold
}

// EditEvent implements Editor.
func (t *Truth) EditEvent(event *responses.Event, emit func(*responses.Event)) error {
	name, isOfResponse := strings.CutPrefix(event.Type, "response.")
	switch {
	case !isOfResponse || !event.IsJSON():
	case event.Type == responses.EventItemAdded || event.Type == responses.EventItemDone:
		t.itemEvent(event, emit)
	case strings.Contains(name, "."):
		t.innerEvent(event, name, emit)
	case event.IsOpening() || event.IsFinal():
		if response := event.In("response"); response != nil {
			t.settleOutput(response, endingOf(event, response), emit)
		}
	}
	emit(event)
	return nil
}

// EditBody implements Editor.
func (t *Truth) EditBody(whole *Reply, body *responses.Object) {
	if whole.holdsResponse(body) {
		t.settleOutput(body, "", nil)
	}
}

// endingOf returns the status that an event gives its response, or interrupted.
func endingOf(event *responses.Event, response *responses.Object) string {
	switch {
	case !event.IsFinal():
		return inProgress
	case event.Type == responses.EventDone:
		return cmp.Or(response.Get("status").Str(), completed)
	case IsInterruption(event):
		return interrupted
	}
	return strings.TrimPrefix(event.Type, "response.")
}

// hasRoom counts some bytes, and reports whether they may be held.
func (t *Truth) hasRoom(bytes int) bool {
	t.size += bytes
	return t.size <= MaxSize
}

// A witness is the editor that keeps the Truth of a stream whose events are left alone.
type witness struct {
	truth Truth
	draft responses.Event
	final *responses.Event // the last event, as the truth would have it
}

func newWitness() *witness { return &witness{truth: Truth{repairs: Repairs{}}} }

func (w *witness) EditEvent(event *responses.Event, emit func(*responses.Event)) error {
	w.final = event
	if !IsInterruption(event) { // that one is ours, and needs its output
		event.Draft(&w.draft)
		w.final = &w.draft
	}
	err := w.truth.EditEvent(w.final, func(*responses.Event) {})
	emit(event)
	return err
}

func (*witness) EditBody(*Reply, *responses.Object) {}
