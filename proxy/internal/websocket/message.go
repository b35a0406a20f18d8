package websocket

import (
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/proxy/internal/transport"
	"github.com/turnmend/turnmend/responses"
)

// The types of a client's message that we know.
const (
	create    = "response.create"
	interrupt = "response.interrupt"
	steer     = "response.steer"
)

const maxIDLength = 1 << 10

var (
	laneName = regexp.MustCompile(`^[A-Za-z0-9_.-]{1,256}$`)
)

// A Message is one message of a client.
type Message struct {
	// Request is a response.create as the body of a POST that asks for a stream.
	// Of the socket's own fields it has only generate, and only if that is false.
	Request *responses.Request
	Body    *transport.Body // lies under Request

	kind       string
	lane       string
	responseID string          // that an interrupt is about
	steer      string          // the JSON of what a steer asks for
	fault      *apierror.Error // why it cannot be served, or nil
}

// Release gives the message's memory back. It may be called again, and on nil.
func (m *Message) Release() {
	if m != nil && m.Body != nil {
		m.Body.Release()
		m.Body = nil
		m.Request = nil
	}
}

func readMessage(body *transport.Body, parse func(*transport.Body) (*responses.Request, error)) *Message {
	request, err := parse(body)
	m := newMessage(body.String(), request, err)
	m.Body = body
	return m
}

// newMessage makes sense of a text, given the result of parsing it.
func newMessage(text string, request *responses.Request, err error) *Message {
	if err != nil {
		// Its error should still reach the lane that waits for it.
		m := &Message{kind: create, fault: apierror.Of(err)}
		if lane := gjson.Get(text, "stream_id").Str; laneName.MatchString(lane) {
			m.lane = strings.Clone(lane)
		}
		return m
	}
	m := &Message{}
	if lane := request.Get("stream_id"); isGiven(lane) {
		if !lane.IsString() || !laneName.MatchString(lane.Str()) {
			return &Message{fault: apierror.InvalidStreamID}
		}
		m.lane = strings.Clone(lane.Str())
	}
	switch request.Get("type").Str() {
	case create:
		m.kind = create
		m.Request, m.fault = asPost(request)
	case interrupt:
		m.kind = interrupt
		m.responseID = idIn(request.Get("response_id"))
	case steer:
		m.kind = steer
		m.steer = responses.NewObject().Str("previous_response_id", idIn(request.Get("previous_response_id"))).Raw("input", request.Get("input").Raw()).String()
	default:
		m.fault = apierror.UnsupportedMessageType
	}
	return m
}

func isGiven(v responses.Value) bool { return v.Exists() && v.Raw() != "null" }

func idIn(v responses.Value) string {
	id := v.Str()
	return strings.Clone(id[:min(len(id), maxIDLength)])
}

func asPost(request *responses.Request) (*responses.Request, *apierror.Error) {
	if request.Get("background").IsTrue() {
		return nil, apierror.BackgroundOnSocket
	}
	generate := request.Get("generate")
	if isGiven(generate) && !generate.IsTrue() && !generate.IsFalse() {
		return nil, apierror.InvalidGenerate
	}
	return request.Filter(func(name string) bool {
		return name != "type" && name != "stream_id" && (name != "generate" || generate.IsFalse())
	}).With("stream", "true"), nil
}
