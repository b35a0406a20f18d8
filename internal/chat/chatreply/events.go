package chatreply

import (
	"strconv"

	"github.com/turnmend/turnmend/responses"
)

// events writes the events of one response, numbered in order.
type events struct {
	muted    bool // only the response is wanted
	wire     []byte
	sequence int
	items    int // that are announced
	said     int // bytes of text, names and arguments
}

func (e *events) add(event *responses.Event) {
	if !e.muted {
		e.wire = event.Int("sequence_number", e.sequence).AppendSSE(e.wire)
		e.sequence++
	}
}

// An item is the place of an output item. The zero value is not announced yet.
type item struct {
	id    string
	index int
}

func (it item) isAnnounced() bool { return it.id != "" }

func (e *events) newItem(idPrefix string) item {
	e.items++
	return item{newID(idPrefix), e.items - 1}
}

func (e *events) addItem(eventType string, it item, json string) {
	e.add(responses.NewEvent(eventType).Int("output_index", it.index).Raw("item", json))
}

// A text is a JSON string that comes in pieces: a part's words, or a call's arguments.
type text struct {
	family  string // what the types of its events start with
	place   string // the members that say where it belongs, as JSON
	escaped []byte // as it stands between the quotes
}

// open gives the text its place in an item. More is JSON members, each after a comma.
func (t *text) open(family string, it item, more string) {
	t.family = family
	t.place = `"item_id":"` + it.id + `","output_index":` + strconv.Itoa(it.index) + more
}

func (t *text) json() string { return `"` + string(t.escaped) + `"` }

// extend adds a JSON string to a text, and passes it on if the text is open.
func (e *events) extend(t *text, piece string) {
	t.escaped = append(t.escaped, piece[1:len(piece)-1]...)
	e.said += len(piece) - len(`""`)
	if t.family != "" {
		e.addAbout(t, t.family, ".delta", "delta", piece)
	}
}

// addAbout writes an event about a text. Nearly all events are such, so it builds no object.
func (e *events) addAbout(t *text, family, step, key, value string) {
	if e.muted {
		return
	}
	for _, piece := range [...]string{"event: ", family, step, "\ndata: {\"type\":\"", family, step, `",`, t.place, `,"`, key, `":`, value} {
		e.wire = append(e.wire, piece...)
	}
	if family == outputTextEvents {
		e.wire = append(e.wire, `,"logprobs":[]`...)
	}
	e.wire = append(e.wire, `,"sequence_number":`...)
	e.wire = strconv.AppendInt(e.wire, int64(e.sequence), 10)
	e.wire = append(e.wire, "}\n\n"...)
	e.sequence++
}

func hasText(v responses.Value) bool { return v.IsString() && !v.IsEmpty() }
