package proxy_test

import (
	"bufio"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"
)

// broken requires the ending that stops every known client: an error event, response.failed and an abort.
func (got reply) broken() reply {
	t := got.rig.t
	t.Helper()
	if !strings.HasSuffix(got.is(http.StatusOK).eventTypes(), "error failed") {
		t.Fatalf("the stream does not end in error and response.failed: %.2000s", got.body)
	}
	events := got.events()
	for _, path := range []string{"message", "error.message"} {
		contains(t, path, events[len(events)-2].Get(path).Str, "server error")
	}
	equal(t, "end of the body", got.err, io.ErrUnexpectedEOF)
	return got
}

func TestEachEventIsForwardedAsItArrives(t *testing.T) {
	each(t, map[string]string{"LF": "\n", "CRLF": "\r\n", "CR": "\r"}, func(t *testing.T, newline string) {
		next := make(chan string)
		r := start(t, play(func(w http.ResponseWriter, r *http.Request) {
			emit(strings.ReplaceAll(created+delta, "\n", newline))(w, r)
			for piece := range next {
				emit(piece[:5], piece[5:])(w, r)
			}
		}), verbatimReplies())
		finish := sync.OnceFunc(func() { close(next) })
		defer finish()
		response := r.stream(helloStreaming)
		r.expect(response.Body, strings.ReplaceAll(created+delta, "\n", newline))
		for _, text := range []string{
			": comment\n\n", event("response.new_kind", `"x":1`), "id: 7\ndata: {\"type\":\ndata: \"keepalive\"}\n\n",
			event("response.output_text.delta", `"delta":"`+strings.Repeat("é", 100_000)+`"`), completed, "data: [DONE]\n\n",
		} {
			text = strings.ReplaceAll(text, "\n", newline)
			next <- text
			r.expect(response.Body, text)
		}
		finish()
		got := r.finish(response, nil)
		equal(t, "error at the end", got.err, nil)
		equal(t, "logged usage", r.logOf(got).Get("[outcome,input_tokens,cached_tokens,output_tokens]").Raw, `["ok",7,2,3]`)
	})
}

func TestReplyRepairHoldsNoEventBack(t *testing.T) {
	t.Parallel()
	second, last := newGate(), newGate()
	r := start(t, play(inTurn(emit(created, delta), second.step, emit(delta), last.step, emit(completed), hang)))
	events := bufio.NewReader(r.stream(helloStreaming).Body)
	r.expectEvents(events, "created", "function_call_arguments.delta")
	second.open()
	r.expectEvents(events, "function_call_arguments.delta")
	last.open()
	r.expectEvents(events, "completed")
}

func TestStreamIsKnownHoweverItIsLabelled(t *testing.T) {
	each(t, map[string]http.HandlerFunc{
		"as JSON":           answer(200, created+delta),
		"in capitals":       answer(200, created+delta, "Content-Type", "Text/Event-Stream; charset=utf-8"),
		"identity encoding": answer(200, created+delta, "Content-Type", "text/event-stream", "Content-Encoding", "identity"),
		"blank line first":  answer(200, "\n"+created+delta, "Content-Type", "text/plain"),
	}, func(t *testing.T, cut http.HandlerFunc) {
		start(t, play(cut)).turn(helloStreaming).broken()
	})
}

func TestJSONReplyToAStreamingRequestBecomesEventsUnlessRepliesAreLeftAlone(t *testing.T) {
	t.Parallel()
	equal(t, "repaired reply", start(t, play(accept())).turn(helloStreaming).ok().response().Get("id").Str, "resp_1")
	equal(t, "reply", start(t, play(accept()), verbatimReplies()).turn(helloStreaming).ok().body, completedJSON)
}

func TestBrokenStreamEndsInThreeSteps(t *testing.T) {
	each(t, map[string]http.HandlerFunc{
		"clean end":       emit(created, delta),
		"reset":           inTurn(emit(created, delta), abort),
		"half an event":   emit(created, delta, `data: {"type":"response.output_text.delta","delta":"HALF`),
		"half an ending":  emit(created, delta, `data: {"type":"response.completed","response":{"HALF":`),
		"during the hold": emit(created),
		"comments only":   emit(": hello\n\n"),
		"done marker":     emit(created, delta, "data: [DONE]\n\n"),
		"close-delimited": func(w http.ResponseWriter, _ *http.Request) {
			conn, _, _ := http.NewResponseController(w).Hijack()
			_, _ = io.WriteString(conn, "HTTP/1.0 200 OK\r\nContent-Type: text/event-stream\r\n\r\n"+created+delta)
			_ = conn.Close()
		},
	}, func(t *testing.T, cut http.HandlerFunc) {
		provider := play(cut)
		r := start(t, provider)
		got := r.turn(helloStreaming).broken()
		lacks(t, "stream", got.body, "HALF", "[DONE]") // clients stop reading at the marker
		first := got.events()[0]
		equal(t, "first event", first.Get("type").Str, "response.created")
		equal(t, "id at the end", got.response().Get("id").Str, first.Get("response.id").Str)
		equal(t, "sends", len(provider.requests()), 1)
		equal(t, "outcome", r.logOf(got).Get("outcome").Str, "broken")
	})
}

func TestStreamWithNoEventIsA502(t *testing.T) {
	t.Parallel()
	start(t, play(emit(""))).turn(helloStreaming).refused(http.StatusBadGateway, "stream_cut")
}

func TestWholeStreamEndsCleanly(t *testing.T) {
	each(t, map[string]http.HandlerFunc{
		"no last blank line":  emit(created, delta, strings.TrimSpace(completed)),
		"reset after the end": inTurn(emit(created, delta, completed), abort),
		"out of tokens":       emit(created, delta, event("response.incomplete", `"response":{"status":"incomplete","incomplete_details":{"reason":"max_output_tokens"}}`)),
		"a tool that failed":  emit(created, event("response.mcp_call.failed", `"error":"down"`), completed),
	}, func(t *testing.T, whole http.HandlerFunc) {
		r := start(t, play(whole))
		got := r.turn(helloStreaming).is(http.StatusOK).says("Rejection", "")
		equal(t, "error at the end", got.err, nil)
		equal(t, "events", len(got.events()), 3)
		equal(t, "outcome", r.logOf(got).Get("outcome").Str, "ok")
	})
}

const (
	badHint  = `{"type":"invalid_request_error","code":"unsupported_parameter","param":"temperature","message":"Unsupported parameter: 'temperature' is not supported with this model."}`
	withHint = `{"model":"gpt-sim","input":"hello","stream":true,"temperature":0}`
)

func TestFailureInsideA200(t *testing.T) {
	each(t, map[string]string{
		"nested error":       created + event("error", `"error":`+badHint),
		"flat error":         created + event("error", `"code":"unsupported_parameter","param":"temperature","message":"Unsupported parameter: 'temperature'."`),
		"failed":             created + failed(badHint),
		"error, then failed": created + event("error", `"error":`+badHint) + failed(badHint),
		"failed, then error": created + failed("null") + event("error", `"error":`+badHint),
		"bare envelope":      `data: {"error":` + badHint + "}\n\n",
		"JSON":               `{"id":"resp_1","status":"failed","output":[],"error":` + badHint + `}`,
	}, func(t *testing.T, failure string) {
		fail := emit(failure)
		if failure[0] == '{' {
			fail = answer(http.StatusOK, failure)
		}
		equal(t, "failure, verbatim", start(t, play(fail), verbatimReplies()).turn(helloStreaming).body, failure)

		r := start(t, play(fail, fail, emit(created, delta, completed)))
		got := r.turn(helloStreaming).is(http.StatusOK).says("Rejection", "unsupported_parameter")
		equal(t, "events of a failure with no remedy", got.eventTypes(), reply{body: failure}.eventTypes())
		contains(t, "failure with no remedy", got.body, "Unsupported parameter: 'temperature'")
		equal(t, "error at the end", got.err, nil)
		r.turn(withHint).whole().says("Healed", "unsupported_parameter").says("Rejection", "")
		equal(t, "rejections", r.metric("rejections_total", "unsupported_parameter"), 2)
	})
}

func TestNothingBilledIsSentTwice(t *testing.T) {
	billed := `{"id":"resp_1","status":"failed","error":` + badHint + `,"usage":{"input_tokens":5}}`
	each(t, map[string]http.HandlerFunc{
		"after output":        emit(created, delta, failed(badHint)),
		"error after output":  emit(created, delta, event("error", `"error":`+badHint)),
		"with usage":          emit(created, event("response.failed", `"response":`+billed)),
		"with usage, as JSON": answer(http.StatusOK, billed),
		"with output":         emit(event("response.failed", `"response":{"status":"failed","output":[{"type":"message"}],"error":`+badHint+`}`)),
	}, func(t *testing.T, fail http.HandlerFunc) {
		provider := play(fail, accept())
		r := start(t, provider)
		got := r.turn(withHint).is(http.StatusOK)
		equal(t, "status", got.response().Get("status").Str, "failed")
		equal(t, "outcome", r.logOf(got).Get("outcome").Str, "rejected")
		equal(t, "sends", len(provider.requests()), 1)
		equal(t, "rejections", r.metric("rejections_total", "unsupported_parameter"), 1)
	})
}

func TestContentFilterIsARejection(t *testing.T) {
	t.Parallel()
	stream := created + delta + event("response.incomplete", `"response":{"id":"resp_1","status":"incomplete","incomplete_details":{"reason":"content_filter"}}`)
	equal(t, "stream, verbatim", start(t, play(emit(stream)), verbatimReplies()).turn(helloStreaming).body, stream)
	r := start(t, play(emit(stream)))
	got := r.turn(helloStreaming)
	equal(t, "events", got.eventTypes(), "created function_call_arguments.delta incomplete")
	equal(t, "reason", got.response().Get("incomplete_details.reason").Str, "content_filter")
	equal(t, "rejections", r.metric("rejections_total", "content_policy"), 1)
}

func TestOpeningIsHeldForTwoSecondsAndThenNothingIsRetried(t *testing.T) {
	t.Parallel()
	thinking := newGate()
	provider := play(inTurn(emit(created), thinking.step, emit(failed(badHint))), accept())
	r, began := start(t, provider), time.Now()
	response := r.stream(withHint)
	events := bufio.NewReader(response.Body)
	r.expectEvents(events, "created")
	if held := time.Since(began); held < 2*time.Second {
		t.Errorf("the opening was held for only %v", held)
	}
	thinking.open()
	rest := reply{body: string(must(io.ReadAll(events)))}
	equal(t, "the rest", rest.eventTypes(), "failed")
	equal(t, "its error", rest.response().Get("error").Raw, badHint)
	equal(t, "sends", len(provider.requests()), 1)
	equal(t, "rejections", r.metric("rejections_total", "unsupported_parameter"), 1)
}

func TestBackgroundStreamIsNeverRetriedOrGivenAnEnding(t *testing.T) {
	t.Parallel()
	const body = `{"model":"gpt-sim","input":"hello","stream":true,"temperature":0,"background":true}`
	provider := play(emit(created, failed(badHint)), emit(created, delta))
	r := start(t, provider)
	equal(t, "failed stream", r.turn(body).body, created+failed(badHint))
	equal(t, "rejections", r.metric("rejections_total", "unsupported_parameter"), 1)
	got := r.turn(body)
	equal(t, "cut stream", got.body, created+delta)
	equal(t, "its end", got.err, io.ErrUnexpectedEOF)
	equal(t, "sends", len(provider.requests()), 2)
}

func TestReplyIsAssembledFromAProviderThatOnlyStreams(t *testing.T) {
	t.Parallel()
	const said = `{"type":"message","role":"assistant","content":[{"type":"output_text","text":"hi"}]}`
	r := start(t, play(
		emit(created, event("response.output_item.done", `"item":`+said), completed),
		emit(created, delta),
		emit(created, failed(`{"code":"rate_limit_exceeded","message":"Rate limit reached."}`)),
	), profile("codex"))
	got := r.turn(hello).ok()
	equal(t, "reply", got.Header.Get("Content-Type")+got.json("output.#.[type,role,content.0.text]"), `application/json[["message","assistant","hi"]]`)
	r.turn(hello).refused(http.StatusBadGateway, "stream_cut")
	equal(t, "code", r.turn(hello).is(http.StatusTooManyRequests).json("error.code"), "rate_limit_exceeded")
}
