//go:build linux && soak

package soak

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/turnmend/turnmend/internal/simulator"
)

const (
	turnPath    = "/v1/responses"
	compactPath = "/v1/responses/compact"
)

// A call is one HTTP request of a client's.
type call struct {
	thread              *thread
	mark, path          string
	body                []byte
	stream, compacts    bool
	fault, summaryFault fault
}

func (c call) request(addr string) *http.Request {
	request, err := http.NewRequest(http.MethodPost, "http://"+addr+c.path+"?note="+c.thread.mark, bytes.NewReader(c.body))
	if err != nil {
		panic(err) // the URL is ours
	}
	request.Header = http.Header{
		"Content-Type": {"application/json"}, "Authorization": {"Bearer " + c.thread.tenant},
		threadHeader: {c.thread.mark}, callHeader: {c.mark}, faultHeader: {string(c.fault)}, summaryFaultHeader: {string(c.summaryFault)},
	}
	request.Header.Set(followsHeader, c.thread.answer.Text())
	// net/http's client resends a request that has this header, so turnmend must
	// see to it that its own does not. Ours cannot, with no GetBody.
	request.Header.Set("Idempotency-Key", c.mark)
	request.GetBody = nil
	return request
}

// A result is what a client got.
type result struct {
	status int
	header http.Header
	body   []byte
	err    error // nil if the reply ended cleanly
}

func (r result) String() string {
	return fmt.Sprintf("status %d, error %v, body ending %q", r.status, r.err, r.body[max(0, len(r.body)-500):])
}

func resultOf(reply *http.Response, err error) result {
	if err != nil {
		return result{err: err}
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	return result{reply.StatusCode, reply.Header, body, err}
}

// events returns the data of a stream's events.
func (r result) events() (events []string) {
	for line := range strings.Lines(string(r.body)) {
		if data, ok := strings.CutPrefix(line, "data: "); ok {
			events = append(events, data)
		}
	}
	return events
}

func (r result) streamed() bool {
	return strings.HasPrefix(r.header.Get("Content-Type"), "text/event-stream")
}

// ending returns the type of a stream's last event, and its response. JSON counts as a stream that completed.
func (r result) ending() (string, simulator.Object) {
	if !r.streamed() {
		response, _ := simulator.ParseItem(r.body) // what is not JSON has no output
		return "response.completed", response
	}
	events := r.events()
	if len(events) == 0 {
		return "", nil
	}
	last, _ := simulator.ParseItem([]byte(events[len(events)-1])) // and no type
	return last.Str("type"), last.Child("response")
}

// timedOut reports whether a call may have met a timeout. A slow compaction's
// stream is already open by then, so its error is an event and not a status.
func (r result) timedOut() bool {
	if r.err != nil || r.status == http.StatusGatewayTimeout || r.status == http.StatusRequestTimeout {
		return true
	}
	_, response := r.ending()
	return response.Child("error").Str("code") == "upstream_timeout"
}

// missed reports whether turnmend lacks a response or an item that the call named.
func (r result) missed() bool {
	return bytes.Contains(r.body, []byte("previous_response_not_found")) || bytes.Contains(r.body, []byte("item_not_found"))
}

// output returns the items of a response that completed, or nil.
func (r result) output() []simulator.Item {
	if event, response := r.ending(); r.err == nil && r.status == http.StatusOK && event == "response.completed" {
		return response.List("output")
	}
	return nil
}

// brokenEvent returns an event that is not whole, or "".
func (r result) brokenEvent() string {
	for _, data := range r.events() {
		if strings.HasSuffix(data, "\n") && !json.Valid([]byte(data)) {
			return data
		}
	}
	return ""
}

// sendRaw writes a request's bytes on a connection of its own, and reads the
// reply meanwhile, as a client must whose upload may be refused.
func sendRaw(addr string, limit time.Duration, request ...[]byte) result {
	conn, err := net.DialTimeout("tcp", addr, limit)
	if err != nil {
		return result{err: err}
	}
	defer conn.Close()
	if err := conn.SetDeadline(time.Now().Add(limit)); err != nil {
		return result{err: err}
	}
	go func() {
		for _, piece := range request {
			_, _ = conn.Write(piece) // the reply tells
		}
	}()
	return resultOf(http.ReadResponse(bufio.NewReader(conn), nil))
}
