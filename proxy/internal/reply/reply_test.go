package reply_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"

	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/proxy/internal/provider"
	"github.com/turnmend/turnmend/proxy/internal/reply"
	"github.com/turnmend/turnmend/proxy/internal/transport"
	"github.com/turnmend/turnmend/responses"
)

func event(eventType, members string) string {
	return fmt.Sprintf("event: %[1]s\ndata: {\"type\":%[1]q,%[2]s}\n\n", eventType, members)
}

var (
	created   = event("response.created", `"response":{"id":"resp_1"}`)
	delta     = event("response.output_text.delta", `"delta":"hi"`)
	completed = event("response.completed", `"response":{"id":"resp_1","output":[{"type":"message"}],"usage":{"input_tokens":7,"output_tokens":3}}`)
	limited   = event("response.failed", `"response":{"id":"resp_1","error":{"code":"rate_limit_exceeded","message":"Rate limit reached."}}`)
)

func readStream(t testing.TB, body io.Reader) *reply.Reply {
	t.Helper()
	answer := &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"text/event-stream"}}, Body: io.NopCloser(body)}
	r, err := provider.Client{}.Decode(answer, true, provider.Expected{})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// deliver returns what a client gets, and the ends that a listener hears of.
func deliver(r *reply.Reply) (text string, ends []reply.End, err error) {
	var out strings.Builder
	r.OnResponse(func(end reply.End) {
		if end.Response != nil {
			end.Response = responses.Edit(responses.Read(strings.Clone(end.Response.String())))
		}
		ends = append(ends, end)
	})
	err = r.WriteSSE(&out)
	r.Close()
	return out.String(), ends, err
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// repeating emits each event of one type so many times.
type repeating struct {
	eventType string
	times     int
}

func (r repeating) EditEvent(event *responses.Event, emit func(*responses.Event)) error {
	if event.Type != r.eventType {
		emit(event)
		return nil
	}
	for range r.times {
		emit(event)
	}
	return nil
}

func (repeating) EditBody(*reply.Reply, *responses.Object) {}

func TestEditorsSeeHeldAndLaterEventsInTheOrderOfTheirAdding(t *testing.T) {
	r := readStream(t, strings.NewReader(created+": ping\r\n\r\n"+delta+delta+completed))
	r.Edit(repeating{"response.output_text.delta", 2})
	r.Edit(repeating{"response.created", 0})
	r.Edit(reply.OverflowWording{Repairs: reply.Repairs{}})
	text, _, err := deliver(r)
	equal(t, "error", err, nil)
	equal(t, "stream", text, ": ping\r\n\r\n"+strings.Repeat(delta, 4)+completed)
}

func TestEndGivesTheEditedResponseOnce(t *testing.T) {
	r := readStream(t, strings.NewReader(created+delta+completed+"data: [DONE]\n\n"))
	r.Edit(reply.InflatedTotal())
	_, ends, _ := deliver(r)
	equal(t, "ends", len(ends), 1)
	equal(t, "response", gjson.Get(ends[0].Response.String(), "[id,output.0.type,usage.total_tokens]").Raw, `["resp_1","message",100000000]`)
	equal(t, "usage", ends[0].Usage, responses.Usage{Input: 7, Output: 3})
}

func TestEndOfAStreamThatIsCutOrLeft(t *testing.T) {
	_, ends, err := deliver(readStream(t, strings.NewReader(created+delta)))
	equal(t, "code", apierror.Of(err).Code, "stream_cut")
	equal(t, "cut", ends[0].Broken && errors.Is(ends[0].Err, err), true)

	left := readStream(t, strings.NewReader(created+delta))
	left.OnEnd(func(end reply.End) { err = end.Err })
	left.Close()
	equal(t, "left", err, transport.ErrClientLeft)
}

func TestRejectionIsLateOnlyAfterTheHold(t *testing.T) {
	for wait, late := range map[time.Duration]bool{time.Second: false, 3 * time.Second: true} {
		synctest.Test(t, func(t *testing.T) {
			body, provider := io.Pipe()
			go func() {
				_, _ = io.WriteString(provider, created)
				time.Sleep(wait)
				_, _ = io.WriteString(provider, limited)
				_ = provider.Close()
			}()
			r := readStream(t, body)
			equal(t, "undecided", r.Undecided, late)
			equal(t, "retriable", r.Retriable, !late)
			text, ends, _ := deliver(r)
			equal(t, "stream", text, created+limited)
			equal(t, "reason", ends[0].Rejection.Reason, rejection.RateLimit)
			equal(t, "late", ends[0].Late, late)
		})
	}
}
