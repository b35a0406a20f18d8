// Package rejection is the only reader of providers' errors. [Read] gives an
// error its [Reason], and says where it points and what it complains of. The
// catalogue says what each reason means and what it permits.
package rejection

import (
	"bytes"
	"cmp"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/turnmend/turnmend/responses"
)

// A Rejection is what a provider said when it refused a request. Its strings
// may quote the conversation: record it only through [NewDiagnostic].
type Rejection struct {
	Reason Reason
	// Status is the HTTP status. If the caller did not know it, it is the one
	// that the text states, or 0.
	Status     int
	Code, Type string
	// Message is the innermost message, cut to 4 KiB.
	Message string
	// Path is the provider's own `param` as it came, or a validator's `loc`
	// with its steps joined by dots.
	Path string

	// Param is the request parameter that is blamed, such as "temperature" or
	// "reasoning.summary". It is empty when an item is named.
	Param string
	// Item is the index of the blamed item in the input that was sent, or -1.
	Item int
	// Field is a gjson path inside the blamed item, such as
	// "content.0.image_url". It can be known when Item is not.
	Field string
	// ItemID is the first item id or call id that the message blames.
	ItemID string

	// Limit and Tokens are the context window and the size of the request,
	// where an overflow states them.
	Limit, Tokens int

	// Event, ResponseID and ResponseStatus describe a failure inside a reply
	// with status 200.
	Event, ResponseID, ResponseStatus string

	// Fingerprint is set for [Unknown]. It is the same for wordings that differ
	// only in numbers, ids and quoted text.
	Fingerprint string

	Complaint
}

// Read reads an error body: JSON in any provider's or relay's envelope,
// plain text, HTML, a stream's transcript, or a line from an SDK's log. Status
// is 0 if it is not known. Time is linear in the body, and the result shares no
// memory with it.
func Read(status int, body []byte) Rejection { return Wordings(nil).Read(status, body) }

// Read is the package's [Read], with these wordings tried first.
func (ws Wordings) Read(status int, body []byte) Rejection {
	text := trimmedString(body)
	if found, ok := failureInTranscript(text); ok {
		return found.rejection(status, ws)
	}
	found, _ := readFailure(text)
	if len(found.layers) == 0 {
		found.layers = unwrapBody(text)
	}
	return found.rejection(status, ws)
}

// ReadEvent reads the JSON of one stream event, or of a whole reply with
// status 200, and reports whether it is a failure. A reply that only ran out of
// output tokens is none. A failed response that gives no error is [Unknown],
// with no Message or Code: an error event may follow it.
func (ws Wordings) ReadEvent(data []byte) (Rejection, bool) {
	found, failed := readFailure(trimmedString(data))
	if !failed {
		return Rejection{Item: -1}, false
	}
	return found.rejection(200, ws), true
}

// trimmedString returns data as a string without copying it, since every successful
// reply passes through here. Whatever outlives the call must be cloned.
func trimmedString(data []byte) string {
	data = bytes.TrimSpace(bytes.TrimPrefix(bytes.TrimSpace(data), []byte("\uFEFF")))
	return unsafe.String(unsafe.SliceData(data), len(data))
}

const maxMessage = 4 << 10

// WholeLines returns the message without a last line that was cut short, unless that is most of it.
func (r Rejection) WholeLines() string {
	end := max(strings.LastIndex(r.Message, "\n"), strings.LastIndex(r.Message, `\n`))
	if wasCut := len(r.Message) > maxMessage-utf8.UTFMax; wasCut && end > maxMessage/2 {
		return r.Message[:end]
	}
	return r.Message
}

func (f failure) rejection(status int, wordings Wordings) Rejection {
	said := f.layers.merged()
	r := Rejection{
		Status:         cmp.Or(status, said.status),
		Code:           said.code,
		Type:           said.kind,
		Message:        said.message,
		Path:           said.param,
		Event:          f.event,
		ResponseID:     f.responseID,
		ResponseStatus: f.responseStatus,
	}
	blamed := blameOf(f.layers)
	if taught, ok := wordings.reasonOf(said); ok {
		r.Reason = taught
	} else {
		r.Reason = reasonOf(f.layers, blamed, status)
	}
	r.Param = blamed.param(r.Reason)
	r.Item = blamed.item
	r.Field = blamed.field(r.Reason)
	if !blamed.inTools() {
		r.ItemID = blamedID(blamed.text, r.Reason)
	}
	switch r.Reason {
	case ContextLengthExceeded:
		limit, tokens := statedSizes(blamed.prose)
		r.Limit = cmp.Or(said.limit, limit)
		r.Tokens = cmp.Or(said.tokens, tokens)
	case Unknown:
		r.Fingerprint = fingerprint(said)
	}
	for _, s := range []*string{&r.Code, &r.Type, &r.Message, &r.Path, &r.Param, &r.Field, &r.ItemID, &r.Event, &r.ResponseID, &r.ResponseStatus} {
		*s = strings.Clone(responses.Head(*s, maxMessage))
	}
	// The reason was read without what the message quotes. A remedy needs that too.
	r.Complaint = readComplaint(r.Path, r.Code, r.Message)
	return r
}

// Blamed returns the item of the sent request that the rejection points at, or nil.
func (r Rejection) Blamed(sent *responses.Request) *responses.Item {
	items := sent.Items()
	if r.Item >= 0 && r.Item < len(items) {
		return items[r.Item]
	}
	for _, it := range items {
		if r.ItemID != "" && (it.ID == r.ItemID || it.CallID == r.ItemID) {
			return it
		}
	}
	return nil
}
