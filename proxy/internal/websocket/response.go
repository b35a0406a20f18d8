package websocket

import (
	"bytes"
	"net/http"
	"strconv"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/proxy/internal/reply"
	"github.com/turnmend/turnmend/proxy/internal/transport"
	"github.com/turnmend/turnmend/responses"
)

// A Response is the frames that answer one message. Nothing follows its last.
type Response struct {
	conn *transport.WebSocket
	lane string
	over chan struct{} // closed when the lane's next response may begin

	naming      sync.Mutex // apart from writing, which a slow client can hold up
	id          string     // "" until the client knows it, and after an interrupt
	interrupted chan struct{}

	writing  sync.Mutex
	finished bool
	silence  *time.Timer // sends a keepalive event; may be nil
	interval time.Duration
}

func newResponse(conn *transport.WebSocket, lane string) *Response {
	return &Response{conn: conn, lane: lane, over: make(chan struct{}), interrupted: make(chan struct{})}
}

// Deliver sends a reply. Our headers, and some of the provider's, go in its
// first event and in an error frame.
func (r *Response) Deliver(answer *reply.Reply, ours http.Header) {
	headers := shownHeaders(answer.Header, ours)
	if answer.Status == http.StatusOK {
		for _, frame := range codexEvents(answer.Header) {
			_ = r.send([]byte(frame), false) // if the client has left, the next frame fails too
		}
	}
	id := ""
	begun := false
	failure := answer.WriteMessages(func(event responses.Event) error {
		frame := event.Data
		if !begun && !gjson.GetBytes(frame, "headers").Exists() {
			frame = withField(frame, "headers", headers.JSON())
			begun = true
		}
		if id == "" {
			id = gjson.GetBytes(frame, "response.id").Str
			r.name(id)
		}
		if event.Type == responses.EventIncomplete && gjson.GetBytes(frame, "response.incomplete_details.reason").Str == "interrupted" {
			_ = r.send([]byte(`{"type":"response.interrupt.accepted","response_id":`+responses.Quote(id)+`}`), false)
		}
		return r.send(frame, event.Terminal())
	}, r.interrupted)
	if failure != nil {
		r.sendFailure(failure, headers)
	}
}

// Fail sends an error of ours, with our headers.
func (r *Response) Fail(fault *apierror.Error, ours http.Header) {
	r.sendFailure(reply.FailureOf(fault), shownHeaders(nil, ours))
}

func (r *Response) sendFailure(failure *reply.Failure, headers frameHeaders) {
	if failure.RetryAfter > 0 {
		headers["retry-after"] = strconv.Itoa(failure.RetryAfter)
	}
	frame := `{"type":"error","status":` + strconv.Itoa(failure.Status) + `,"error":` + failure.Error + `,"headers":` + headers.JSON() + `}`
	_ = r.send([]byte(frame), true) // a client that has left needs no error
}

func (r *Response) declineSteering(id string) {
	_ = r.send([]byte(`{"type":"response.steer.failed","previous_response_id":`+responses.Quote(id)+`,"error":{"type":"invalid_request_error",`+
		`"code":"steering_not_supported","message":"turnmend: A response cannot be steered. Send the input with the next response.create."}}`), true)
}

func (r *Response) name(id string) {
	r.naming.Lock()
	defer r.naming.Unlock()
	r.id = id
}

func (r *Response) interruptIfNamed(id string) {
	r.naming.Lock()
	defer r.naming.Unlock()
	if id != "" && id == r.id {
		r.id = ""
		close(r.interrupted)
	}
}

// keepAlive sends an event whenever the response has been silent for an
// interval. Pings would not do: they do not reset Codex's idle timer.
func (r *Response) keepAlive(interval time.Duration) {
	r.writing.Lock()
	defer r.writing.Unlock()
	r.interval = interval
	r.silence = time.AfterFunc(interval, func() { _ = r.send([]byte(`{"type":"keepalive"}`), false) })
}

// finish ends the response with no frame.
func (r *Response) finish() {
	r.writing.Lock()
	defer r.writing.Unlock()
	r.finished = true
}

func (r *Response) send(frame []byte, last bool) error {
	r.writing.Lock()
	defer r.writing.Unlock()
	if r.finished {
		return nil
	}
	r.finished = last
	if r.lane != "" {
		frame = withField(frame, "stream_id", `"`+r.lane+`"`)
	}
	if !utf8.Valid(frame) { // a client must drop the socket for that
		frame = bytes.ToValidUTF8(frame, []byte("\uFFFD"))
	}
	err := r.conn.Write(frame)
	if r.silence != nil && last {
		r.silence.Stop()
	} else if r.silence != nil {
		r.silence.Reset(r.interval)
	}
	return err
}

// withField returns a copy of a JSON object with one member set.
func withField(object []byte, key, value string) []byte {
	edited, err := sjson.SetRawBytes(object, key, []byte(value))
	if err != nil {
		return object
	}
	return edited
}
