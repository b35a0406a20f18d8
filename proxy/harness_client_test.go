package proxy_test

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/turnmend/turnmend/internal/simulator"
)

type (
	item   = simulator.Item
	fields = simulator.Object
)

const (
	hello          = `{"model":"gpt-sim","input":"hello"}`
	helloStreaming = `{"model":"gpt-sim","input":"hello","stream":true}`
)

func request(top fields, items ...item) string { return string(simulator.Body(top, items...)) }

// A reply is what a client got, to the end of its body.
type reply struct {
	*http.Response
	rig  *rig
	body string
	err  error // of reading the body
}

// open returns once the reply's headers have come. Headers are given as name, value.
func (r *rig) open(method, path string, body io.Reader, headers ...string) (*http.Response, error) {
	out := must(http.NewRequestWithContext(r.t.Context(), method, "http://"+r.addr+path, body))
	out.Header.Set("Content-Type", "application/json")
	for pair := range slices.Chunk(headers, 2) {
		out.Header.Add(pair[0], pair[1])
	}
	return r.client.Do(out)
}

// finish reads the rest of a reply. Any goroutine may call it.
func (r *rig) finish(response *http.Response, err error) reply {
	if err != nil {
		return reply{Response: &http.Response{}, rig: r, body: err.Error(), err: err}
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return reply{response, r, string(body), err}
}

func (r *rig) get(path string, headers ...string) reply {
	return r.finish(r.open(http.MethodGet, path, nil, headers...))
}

func (r *rig) post(path, body string, headers ...string) reply {
	return r.finish(r.open(http.MethodPost, path, strings.NewReader(body), headers...))
}

func (r *rig) turn(body string, headers ...string) reply {
	return r.post("/v1/responses", body, headers...)
}

// later sends a turn in the background.
func (r *rig) later(body string) <-chan reply {
	got := make(chan reply, 1)
	go func() { got <- r.turn(body) }()
	return got
}

// stream returns a turn's reply with its body unread.
func (r *rig) stream(body string) *http.Response {
	r.t.Helper()
	response, err := r.open(http.MethodPost, "/v1/responses", strings.NewReader(body))
	if err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(func() { _ = response.Body.Close() })
	return response
}

// expect reads exactly these bytes, and so fails if they are held back.
func (r *rig) expect(from io.Reader, want string) {
	r.t.Helper()
	got := make([]byte, len(want))
	if n, err := io.ReadFull(from, got); err != nil || !bytes.Equal(got, []byte(want)) {
		r.t.Fatalf("read %.300q (%v), want %.300q", got[:n], err, want)
	}
}

// expectEvents reads events of these types, and so fails if one is held back.
func (r *rig) expectEvents(from *bufio.Reader, types ...string) {
	r.t.Helper()
	for _, want := range types {
		var text string
		for !strings.HasSuffix(text, "\n\n") {
			line, err := from.ReadString('\n')
			if err != nil {
				r.t.Fatalf("read %.300q (%v), want the event %s", text+line, err, want)
			}
			text += line
		}
		equal(r.t, "event", reply{body: text}.eventTypes(), want)
	}
}

func (got reply) is(status int) reply {
	if got.rig.t.Helper(); got.StatusCode != status {
		got.rig.t.Fatalf("got status %d, want %d: %.600s", got.StatusCode, status, got.body)
	}
	return got
}

// ok requires a response that was completed and ended cleanly.
func (got reply) ok() reply {
	if got.rig.t.Helper(); got.is(http.StatusOK).err != nil || got.response().Get("status").Str != "completed" {
		got.rig.t.Fatalf("the response was not completed (%v): %.2000s", got.err, got.body)
	}
	return got
}

// whole requires the stream of created, delta and completed, whatever reply repair has added to each.
func (got reply) whole() reply {
	t := got.rig.t
	t.Helper()
	if types := got.ok().eventTypes(); types != "created function_call_arguments.delta completed" {
		t.Fatalf("the stream has the events %s", types)
	}
	equal(t, "delta", got.events()[1].Get("delta").Str, halfArguments)
	equal(t, "response", got.response().Get("[id,usage.input_tokens]").Raw, `["resp_1",7]`)
	return got
}

// refused requires an error of the proxy's own, in OpenAI's envelope.
func (got reply) refused(status int, code string) reply {
	t := got.rig.t
	t.Helper()
	equal(t, "error code", got.is(status).json("error.code"), code)
	equal(t, "content type", got.Header.Get("Content-Type"), "application/json")
	contains(t, "message", got.json("error.message"), "turnmend: ")
	contains(t, "error type", got.json("error.type"), "_error")
	return got
}

// says requires the value of an X-Turnmend header.
func (got reply) says(name, want string) reply {
	got.rig.t.Helper()
	equal(got.rig.t, "X-Turnmend-"+name, got.Header.Get("X-Turnmend-"+name), want)
	return got
}

func (got reply) json(path string) string { return gjson.Get(got.body, path).String() }

func (got reply) events() (events []gjson.Result) {
	for line := range strings.Lines(got.body) {
		if data, ok := strings.CutPrefix(line, "data: "); ok {
			events = append(events, gjson.Parse(data))
		}
	}
	return events
}

func (got reply) eventTypes() string {
	var types []string
	for _, event := range got.events() {
		types = append(types, strings.TrimPrefix(event.Get("type").Str, "response."))
	}
	return strings.Join(types, " ")
}

// response returns a JSON reply, or the response in a stream's last event.
func (got reply) response() gjson.Result {
	if events := got.events(); len(events) > 0 {
		return events[len(events)-1].Get("response")
	}
	return gjson.Parse(got.body)
}

func (got reply) output() []item {
	return must(simulator.ParseItem([]byte(got.response().Raw))).List("output")
}

// A wire is a connection to the proxy, for what an HTTP client would not send.
type wire struct {
	net.Conn
	rig *rig
	in  *bufio.Reader
}

func (r *rig) dial(text string) wire {
	conn := must(net.Dial("tcp", r.addr))
	r.t.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(patience))
	return wire{conn, r, bufio.NewReader(conn)}.send(text)
}

func (w wire) send(text string) wire {
	_, _ = io.WriteString(w, text) // a refusal may come first, and the reply tells
	return w
}

func (w wire) reply() reply { return w.rig.finish(http.ReadResponse(w.in, nil)) }

// head returns a request's head, given its method and target and its header lines.
func head(line string, headers ...string) string {
	return strings.Join(append([]string{line + " HTTP/1.1", "Host: localhost"}, headers...), "\r\n") + "\r\n\r\n"
}

func contentLength(size int) string { return fmt.Sprint("Content-Length: ", size) }

func rawTurn(body string, headers ...string) string {
	return head("POST /v1/responses", append(headers, contentLength(len(body)))...) + body
}
