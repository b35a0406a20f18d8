package proxy_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/tidwall/gjson"

	"github.com/turnmend/turnmend/internal/simulator"
)

// A webSocket is a client's end of one.
type webSocket struct {
	*websocket.Conn
	t   *testing.T
	ctx context.Context
}

func (r *rig) socket(headers ...string) webSocket {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	header := http.Header{"Authorization": {"Bearer sk-one"}}
	for pair := range slices.Chunk(headers, 2) {
		header.Set(pair[0], pair[1])
	}
	conn, _, err := websocket.Dial(ctx, "ws://"+r.addr+"/v1/responses", &websocket.DialOptions{HTTPHeader: header, HTTPClient: r.client})
	if err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(func() {
		_ = conn.CloseNow()
		cancel()
	})
	return webSocket{conn, r.t, ctx}
}

func (w webSocket) send(text string) webSocket {
	w.t.Helper()
	if err := w.Write(w.ctx, websocket.MessageText, []byte(text)); err != nil {
		w.t.Fatal(err)
	}
	return w
}

func (w webSocket) create(input string, more fields) webSocket {
	w.t.Helper()
	message := fields{"type": "response.create", "model": "m", "store": false, "input": input}
	for name, value := range more {
		message[name] = value
	}
	return w.send(string(message.JSON()))
}

// until reads frames up to one of a type, or else to the end of a response.
func (w webSocket) until(types ...string) (frames []gjson.Result) {
	w.t.Helper()
	types = append(types, "response.completed", "response.incomplete", "response.failed", "error")
	for len(frames) == 0 || !slices.Contains(types, last(frames).Get("type").Str) {
		_, frame, err := w.Read(w.ctx)
		if err != nil || !gjson.ValidBytes(frame) {
			w.t.Fatalf("got %q and %v after %v", frame, err, frames)
		}
		frames = append(frames, gjson.ParseBytes(frame))
	}
	return frames
}

// ends returns the frame that ends the next response, which must be of a type.
func (w webSocket) ends(eventType string) gjson.Result {
	w.t.Helper()
	frame := last(w.until())
	if frame.Get("type").Str != eventType {
		w.t.Fatalf("got %s, want %s", frame, eventType)
	}
	return frame
}

func (w webSocket) completes() (id string) {
	w.t.Helper()
	return w.ends("response.completed").Get("response.id").Str
}

func (w webSocket) fails(status int, code string) gjson.Result {
	w.t.Helper()
	frame := w.ends("error")
	equal(w.t, "error", frame.Get("[status,error.code]").Raw, fmt.Sprintf("[%d,%q]", status, code))
	return frame
}

func (w webSocket) closes(code websocket.StatusCode) {
	w.t.Helper()
	if _, frame, err := w.Read(w.ctx); websocket.CloseStatus(err) != code {
		w.t.Errorf("got %s and %v, want a close with %d", frame, err, code)
	}
}

func TestSocketChainsFromAWarmUp(t *testing.T) {
	t.Parallel()
	provider := simulate(simulator.Options{Dialect: "llamacpp", Model: simulator.Always(simulator.Say("Answer."))})
	r := start(t, provider, profile("llamacpp"))
	ws := r.socket()
	warm := ws.create("Rules.", fields{"generate": false}).completes()
	equal(t, "sends for a warm-up", len(provider.Requests()), 0)
	r.logLine("warm_up", "true", "outcome", "ok")

	one := ws.create("One.", fields{"previous_response_id": warm, "generate": true}).completes()
	frames := ws.create("Two.", fields{"previous_response_id": one, "stream_id": "fork"}).until()
	equal(t, "history", gjson.Get(lastBody(provider), "input.#.content.0.text").Raw, `["Rules.","One.","Answer.","Two."]`)
	for _, sent := range provider.Requests() {
		lacks(t, "body", string(sent.Body), "generate", "stream_id", "response.create", "previous_response_id")
	}
	contains(t, "repairs", frames[0].Get("headers.x-turnmend-repairs").Str, "expand=1")
	r.logLine("request_id", frames[0].Get("headers.x-turnmend-request-id").Str, "websocket", "true", "sends", "1")
	r.socket().create("Three.", fields{"previous_response_id": one}).fails(400, "previous_response_not_found")
	eventually(t, "each response counted", func() bool { return r.metric("requests_total", "turn", "ok") == 3 })
}

func TestSocketCarriesCodexHeaders(t *testing.T) {
	t.Parallel()
	provider := play(answer(200, completedJSON, "X-Codex-Turn-State", "next", "X-Models-Etag", "e1", "Set-Cookie", "private",
		"X-Codex-Primary-Used-Percent", "12.5", "X-Codex-Primary-Window-Minutes", "300"))
	ws := start(t, provider).socket("X-Codex-Window-Id", "stale", "Openai-Beta", "responses_websockets=2026-02-06, other=1", "Idempotency-Key", "k")
	frames := ws.create("Hi", fields{"client_metadata": fields{"x-codex-turn-state": "now", "authorization": "Bearer sk-two"}}).until()
	for name, want := range map[string]string{
		"X-Codex-Turn-State": "now", "X-Codex-Window-Id": "", "Openai-Beta": "other=1", "Authorization": "Bearer sk-one", "Sec-Websocket-Key": "", "Idempotency-Key": "",
	} {
		equal(t, name, provider.last().Header.Get(name), want)
	}
	contains(t, "frames", fmt.Sprint(frames), `{"type":"response.metadata","headers":{"x-codex-turn-state":"next"}}`,
		`{"type":"codex.response.metadata","headers":{"x-models-etag":"e1"}}`, `"primary":{"used_percent":12.5,"window_minutes":300,"reset_at":null}`)
	lacks(t, "frames", fmt.Sprint(frames), "private")
	equal(t, "a JSON reply's ending", last(frames).Get("response.[id,status,output,usage.input_tokens,usage.output_tokens]").Raw, `["resp_1","completed",[],7,3]`)
}

func TestSocketInterruptKeepsOnlyFinishedItems(t *testing.T) {
	const said = `{"id":"msg_1","type":"message","role":"assistant","status":"completed","content":[{"type":"output_text","text":"Finished.","annotations":[]}]}`
	const call = `"output_index":1,"item":{"id":"fc_1","type":"function_call","call_id":"c1","name":"run","arguments":""}`
	each(t, map[string]string{"openai": "", "llamacpp": "", "ollama": "", "codex": ""}, func(t *testing.T, _ string) {
		stall := newGate()
		provider := play(inTurn(emit(created, event("response.output_item.done", `"output_index":0,"item":`+said),
			event("response.output_item.added", call), delta), stall.step), emit(created, completed))
		r := start(t, provider, profile(caseName(t)))
		ws := r.socket()
		frames := ws.create("One.", nil).until("response.function_call_arguments.delta")
		id := frames[0].Get("response.id").Str
		done := frames[slices.IndexFunc(frames, func(f gjson.Result) bool { return f.Get("type").Str == "response.output_item.done" })]
		interrupt := `{"type":"response.interrupt","mode":"discard_partial_items","response_id":"` + id + `"}`

		frames = ws.send(interrupt).until()
		equal(t, "frames", len(frames), 2)
		equal(t, "first", frames[0].Get("type").Str, "response.interrupt.accepted")
		equal(t, "ending", last(frames).Get("[type,response.id,response.incomplete_details.reason,response.output]").Raw,
			`["response.incomplete","`+id+`","interrupted",[`+done.Get("item").Raw+`]]`)
		await(t, "the upstream call to end", stall.left)

		ws.send(interrupt).create("Two.", fields{"previous_response_id": id}).completes() // a late interrupt is no error
		equal(t, "history", gjson.Get(provider.last().body, "input.#.content.0.text").Raw, `["One.","Finished.","Two."]`)
		lacks(t, "history", provider.last().body, "function_call")
	})
}

func TestSocketFailureIsOneFrame(t *testing.T) {
	type failure struct {
		provider      http.HandlerFunc
		status        int
		code, outcome string
	}
	serverError := event("error", `"code":"server_error","message":"No."`)
	each(t, map[string]failure{
		"a clean end":           {emit(created, delta, "data: [DONE]\n\n"), 502, "stream_cut", "broken"},
		"a broken connection":   {inTurn(emit(created, delta), abort), 502, "stream_cut", "broken"},
		"a malformed ending":    {emit(created, delta, "event: response.completed\ndata: {\"resp\n\n"), 502, "bad_reply", "broken"},
		"an error then silence": {inTurn(emit(created, delta, serverError), hang), 502, "server_error", "rejected"},
		"a page":                {answer(200, "<html>"), 502, "bad_reply", "upstream_failed"},
		"a usage limit":         {answer(429, `{"error":{"code":"usage_limit_reached","message":"Later."}}`), 429, "usage_limit_reached", "rejected"},
	}, func(t *testing.T, c failure) {
		r := start(t, play(c.provider, emit(created, completed)))
		ws := r.socket()
		frame := ws.create("One.", nil).fails(c.status, c.code)
		line := r.logLine("request_id", frame.Get("headers.x-turnmend-request-id").Str)
		equal(t, "outcome", line.Get("outcome").Str, c.outcome)
		equal(t, "frames of the next response", len(ws.create("Two.", nil).until()), 2)
	})
}

func TestSocketEndsAResponseAtItsFinalEvent(t *testing.T) {
	each(t, map[string][2]string{
		"completed": {completed, "response.completed"},
		"done":      {event("response.done", `"response":`+completedJSON), "response.completed"},
		"failed":    {event("error", `"message":"No."`) + failed(invalid("No.")), "response.failed"},
	}, func(t *testing.T, c [2]string) {
		ws := start(t, play(inTurn(emit(created, delta, c[0]), hang))).socket()
		ws.create("One.", nil).create("Two.", nil).ends(c[1])
		ws.ends(c[1])
	})
}

func TestSocketRefusesBadMessagesAndStaysOpen(t *testing.T) {
	t.Parallel()
	provider := play(emit(created, completed))
	ws := start(t, provider).socket()
	equal(t, "lane", ws.send(`{"stream_id":"a","input":`).fails(400, "invalid_json").Get("stream_id").Str, "a")
	ws.send(`{"type":"response.inject"}`).fails(400, "unsupported_message_type")
	ws.create("Hi", fields{"stream_id": "a b"}).fails(400, "invalid_stream_id")
	ws.create("Hi", fields{"background": true}).fails(400, "unsupported_parameter")
	ws.create("Hi", fields{"generate": "false"}).fails(400, "invalid_type")
	declined := last(ws.send(`{"type":"response.steer","previous_response_id":"resp_1"}`).until("response.steer.failed"))
	equal(t, "steering", declined.Get("error.code").Str, "steering_not_supported")
	for lane := range 31 {
		ws.create("Hi", fields{"stream_id": fmt.Sprint(lane), "generate": false}).completes()
	}
	ws.create("Hi", fields{"stream_id": "33rd"}).fails(400, "websocket_stream_limit_reached")
	equal(t, "sends", len(provider.requests()), 0)
	ws.create("Hi", fields{"stream_id": "a"}).completes()
}

func TestSocketLanesOverlapAndKeepTheirOrder(t *testing.T) {
	t.Parallel()
	slow := newGate()
	provider := play(inTurn(slow.step, emit(created, completed)), emit(created, completed))
	ws := start(t, provider).socket()
	ws.create("First.", fields{"stream_id": "a"})
	await(t, "the first send", slow.reached)
	ws.create("Second.", fields{"stream_id": "a"}).create("Other.", fields{"stream_id": "b"})
	equal(t, "lane that ends first", ws.ends("response.completed").Get("stream_id").Str, "b")
	equal(t, "sends while the first is open", len(provider.requests()), 2)
	slow.open()
	ws.completes()
	ws.completes()
	contains(t, "last send", provider.last().body, "Second.")
}

func TestSocketLimitsCloseIt(t *testing.T) {
	t.Parallel()
	stall := newGate()
	r := start(t, play(stall.step), maxBody(64<<10))
	r.socket().create(filler(70<<10), nil).closes(websocket.StatusMessageTooBig)
	r.logLine("error", "request_too_large", "websocket", "true")

	ws := r.socket().create("Hi", nil)
	await(t, "the first send", stall.reached)
	for range 128 {
		ws.create("Hi", nil)
	}
	ws.fails(429, "too_many_responses")
	await(t, "the upstream call to end", stall.left)
}

func TestSocketWithHalfAMessageTimesOut(t *testing.T) {
	t.Parallel()
	ws := start(t, play(accept()), clientTimeout(shortTimeout)).socket()
	_, err := must(ws.Writer(ws.ctx, websocket.MessageText)).Write([]byte(strings.Repeat(" ", 6<<10))) // more than the client buffers
	equal(t, "error", err, nil)
	ws.fails(408, "request_timeout")
}

func TestSocketOfAForeignPageIsRefused(t *testing.T) {
	t.Parallel()
	start(t, play(accept())).get("/v1/responses", "Connection", "Upgrade", "Upgrade", "websocket", "Sec-WebSocket-Version", "13",
		"Sec-WebSocket-Key", "AAAAAAAAAAAAAAAAAAAAAA==", "Origin", "https://page.example").refused(403, "invalid_handshake")
}

func TestSocketFollowsAReload(t *testing.T) {
	t.Parallel()
	r := start(t, play(accept()))
	ws := r.socket()
	ws.create("Hi", nil).completes()
	r.config.NoWebSocket = true
	equal(t, "reload", r.proxy.Reload(r.config), nil)
	ws.create("Hi", nil).fails(426, "websocket_unsupported")
}

func TestSocketsAreDrained(t *testing.T) {
	each(t, map[string]bool{"in time": true, "too slowly": false}, func(t *testing.T, inTime bool) {
		slow := newGate()
		r := start(t, play(inTurn(emit(created, delta), slow.step, emit(completed))))
		idle, busy := r.socket(), r.socket()
		busy.create("Hi", nil).until("response.function_call_arguments.delta")
		ctx, runOut := context.WithCancel(context.Background())
		defer runOut()
		drained := make(chan error, 1)
		go func() { drained <- r.proxy.Shutdown(ctx) }()
		idle.closes(websocket.StatusGoingAway)
		if inTime {
			slow.open()
			busy.completes()
		} else {
			runOut()
			busy.fails(503, "shutting_down")
		}
		busy.closes(websocket.StatusGoingAway)
		equal(t, "a clean drain", await(t, "the drain", drained) == nil, inTime)
	})
}
