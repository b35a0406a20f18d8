package proxy_test

import (
	"crypto/sha512"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
	"github.com/turnmend/turnmend/internal/simulator"
	"github.com/turnmend/turnmend/proxy"
)

const (
	streamedHello = `{"model":"m","stream":true,"input":"Hi"}`
	overloaded    = `{"type":"service_unavailable_error","code":"server_is_overloaded","message":"Our servers are currently overloaded."}`
)

func saidInDeltas(text string) string {
	return event("response.output_text.delta", fmt.Sprintf(`"item_id":"msg_1","output_index":0,"content_index":0,"delta":%q`, text))
}

func TestAnErrorEventFailsTheReplyWhateverFollows(t *testing.T) {
	lost := event("error", `"code":"server_error","message":"The model was lost."`)
	got := start(t, emit(created, saidInDeltas("Run rm -rf /"), lost, saidInDeltas("tmp/x"), completed), profile("generic")).turn(streamedHello)
	lacks(t, "stream", got.body, "response.completed", "tmp/x")
	contains(t, "events", got.eventTypes(), "error failed")
	equal(t, "aborted", got.err != nil, true)
}

func TestAReplyWithNoOutputAndNoUsageIsAFailure(t *testing.T) {
	const bare = `{"id":"resp_1","object":"response","status":"completed","output":[]}`
	start(t, emit(created, event("response.completed", `"response":`+bare)), profile("generic")).turn(streamedHello).refused(502, "empty_reply")
	start(t, answer(200, bare), profile("generic")).turn(`{"model":"m","input":"Hi"}`).refused(502, "empty_reply")
	equal(t, "on openai", start(t, answer(200, bare), profile("openai")).turn(`{"model":"m","input":"Hi"}`).body, bare)
}

func TestAReplyComesInTheFormThatWasAskedFor(t *testing.T) {
	got := start(t, emit(created, saidInDeltas("Hi "), saidInDeltas("there."), completed), profile("generic")).turn(`{"model":"m","input":"Hi"}`).ok()
	equal(t, "assembled text", got.json("output.0.content.0.text"), "Hi there.")

	whole := strings.Replace(completedJSON, `[]`, `[{"type":"message","content":"Hi."}]`, 1)
	got = start(t, answer(200, whole), profile("generic")).turn(streamedHello).ok()
	equal(t, "events", got.eventTypes(), "created output_item.added content_part.added output_text.delta output_item.done completed")
}

func TestAStreamEndsAtItsLastEvent(t *testing.T) {
	start(t, inTurn(emit(created, saidInDeltas("Hi."), completed), hang), profile("generic")).turn(streamedHello).ok()
}

func TestAReplyAtTheTokenLimitIsIncomplete(t *testing.T) {
	call := event("response.output_item.done", `"output_index":0,"item":{"type":"function_call","id":"fc_1","call_id":"c","name":"f","arguments":"{}"}`)
	each(t, map[string]struct {
		output string
		limit  int
		want   string
	}{
		"text at the limit":         {saidInDeltas("It is"), 3, "incomplete"},
		"text below it":             {saidInDeltas("It is."), 4, "completed"},
		"a whole call at the limit": {call, 3, "completed"},
	}, func(t *testing.T, c struct {
		output string
		limit  int
		want   string
	}) {
		r := start(t, emit(created, c.output, completed), profile("llamacpp"))
		for _, stream := range []bool{false, true} {
			got := r.turn(request(fields{"max_output_tokens": c.limit, "stream": stream}, simulator.User("Hi")))
			equal(t, "status", got.response().Get("status").Str, c.want)
		}
	})
}

func TestAnOverloadThatNoClientRetriesIsWaitedOut(t *testing.T) {
	t.Parallel()
	provider := play(emit(created, failed(overloaded)), emit(created, saidInDeltas("Hi."), completed))
	r := start(t, provider, profile("generic"))
	got := r.turn(streamedHello).ok().says("Healed", "overloaded")
	equal(t, "sends", r.logOf(got).Get("sends").Int(), 2)
	equal(t, "counted", r.metric("overloads_waited_total"), 1)
}

func TestAnOverloadIsWaitedOutOnATurnThatIsHeldForItsCount(t *testing.T) {
	t.Parallel()
	provider := play(emit(created, failed(overloaded)), emit(created, saidInDeltas("Hi."), completed))
	r := start(t, provider, profile("ollama"), window(6000))
	r.turn(request(fields{"stream": true}, simulator.User(strings.Repeat("7", 5600)))).ok()
	equal(t, "counted", r.metric("overloads_waited_total"), 1)
}

func TestOtherOverloadsAreRelayed(t *testing.T) {
	waiting := func(limit time.Duration) option { return upstream(func(u *proxy.Upstream) { u.OverloadWait = limit }) }
	for name, c := range map[string]struct {
		step  http.HandlerFunc
		wait  time.Duration
		sends int
	}{
		"a 503":             {answer(503, `{"error":`+overloaded+`}`), 0, 1},
		"after output":      {emit(created, saidInDeltas("Hi"), failed(overloaded)), 0, 1},
		"never waited":      {emit(created, failed(overloaded)), -1, 1},
		"outlasts the wait": {emit(created, failed(overloaded)), 50 * time.Millisecond, 2},
	} {
		t.Run(name, func(t *testing.T) {
			provider := play(c.step)
			contains(t, "reply", start(t, provider, waiting(c.wait)).turn(streamedHello).body, "server_is_overloaded")
			equal(t, "sends", len(provider.requests()), c.sends)
		})
	}
}

func TestA5xxThatNoRetryCanMendIsA400(t *testing.T) {
	const blind = `{"error":{"code":500,"message":"image input is not supported - hint: you may need to provide the mmproj","type":"server_error"}}`
	equal(t, "body", start(t, answer(500, blind)).turn(streamedHello).is(400).body, blind)
	start(t, answer(500, blind), reportMode()).turn(streamedHello).is(500)
}

// cutting is a server that reads the newest items which fit its window, counts those, and says CUT if it left one out.
func cutting(window int) http.HandlerFunc { return cuttingAt(window, 4) }

func cuttingAt(window, bytesPerToken int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body := must(io.ReadAll(r.Body))
		items := gjson.GetBytes(body, "input").Array()
		count, text := 0, summaryText
		for _, it := range slices.Backward(items) {
			if count+len(it.Raw)/bytesPerToken > window {
				text += " CUT"
				break
			}
			count += len(it.Raw) / bytesPerToken
		}
		usage := fmt.Sprintf(`"response":{"id":"resp_1","status":"completed","output":[],"usage":{"input_tokens":%d,"output_tokens":9}}`, count)
		emit(created, saidInDeltas(text), event("response.completed", usage))(w, r)
	}
}

func TestAServerThatCutsSilentlyIsNotLeftToGoOn(t *testing.T) {
	r := start(t, cutting(6000), profile("generic"))
	partial := 0
	for steps := range 25 {
		got := r.turn(request(fields{"stream": true}, chat(steps, 2000)...)).ok()
		partial += strings.Count(got.response().Raw, "CUT")
	}
	equal(t, "turns from a part of the history", partial, 1)
	equal(t, "resends", r.metric("resends_after_cut_total"), 1)

	other := r.turn(request(nil, simulator.User("Another. "+filler(20_000)))).ok()
	equal(t, "another conversation's window", r.logOf(other).Get("window").Int(), 0)
}

func TestACutThatCannotBeCompactedIsAnOverflow(t *testing.T) {
	r := start(t, cutting(6000), profile("ollama"), window(6000))
	r.turn(request(nil, chat(20, 2000)...), "X-Turnmend-Skip", "compaction").refused(400, "context_length_exceeded")
	got := r.turn(request(fields{"stream": true}, chat(20, 2000)...), "X-Turnmend-Skip", "compaction")
	lacks(t, "stream", got.body, "response.completed")
}

func TestAMisleadingCountShortensNothing(t *testing.T) {
	provider := play(emit(created, saidInDeltas("Hi."), completed))
	r := start(t, provider, profile("generic"))
	for steps := range 12 {
		body := request(fields{"stream": true}, chat(steps, 4000)...)
		r.turn(body).ok()
		equal(t, "request", provider.last().body, body)
	}
}

func TestDenseTextIsHeldForItsCountAndSentAgain(t *testing.T) {
	history := []item{}
	for n := range 60 {
		history = append(history, simulator.User(fmt.Sprintf("%x", sha512.Sum512([]byte{byte(n)}))+strings.Repeat("7", 100)), simulator.Say("Noted."))
	}
	history = append(history, simulator.User("And now?"))
	r := start(t, cuttingAt(6000, 2), profile("ollama"), window(6000))
	lacks(t, "reply", r.turn(request(fields{"stream": true}, history...)).ok().body, "CUT")
	equal(t, "resends", r.metric("resends_after_cut_total"), 1)
}
