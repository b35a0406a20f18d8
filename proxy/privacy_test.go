package proxy_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/internal/simulator"
)

func TestNothingPrivateIsRecorded(t *testing.T) {
	t.Parallel()
	const secret = "SECRET"
	quoting := fields{"message": "No " + secret + " for org-" + secret, "param": secret, "code": secret + " code", "type": secret + " type"}
	provider := simulate(simulator.Options{Dialect: "generic", Window: smallWindow, Model: onSummary(simulator.Always(simulator.Say(secret)))})
	provider.Know(simulator.Knowledge{BadBlobs: []string{"BLOB-" + secret}, UnknownFields: []string{secret}})
	mux := http.NewServeMux()
	mux.Handle("/", provider)
	mux.Handle("/v1/error/", answer(http.StatusBadRequest, `{"error":`+string(quoting.JSON())+`}`))
	mux.Handle("/v1/failed/", emit(created, delta, failed(string(quoting.JSON()))))
	mux.Handle("/v1/cut/", emit(created, event("response."+secret, `"delta":"`+secret+`"`)))
	r := start(t, mux)
	before := r.fixedSeries()

	top := fields{"user": secret, "instructions": secret, "stream": true}
	said := []item{simulator.User(secret), simulator.Call("call_"+secret, secret+".tool", "{}")}
	for path, body := range map[string]string{
		"blob/responses":    request(top, thought(secret)...),
		"field/responses":   request(top, simulator.User(secret).With(secret, 1)),
		"type/responses":    request(top, item{"type": secret, "id": secret}),
		"long/responses":    request(top, slices.Concat(said, chat(36, 1000))...),
		"responses/compact": request(top, slices.Concat(said, chat(6, 1000))...),
		"sealed/responses":  request(top, item{"type": "compaction", "encrypted_content": "turnmend.1." + secret}),
		"json/responses":    `{"` + secret + `":1,"` + secret + `":2}`,
		"error/responses":   request(top, said...),
		"failed/responses":  request(top, said...),
		"cut/responses":     request(top, said...),
		"error/" + secret:   secret,
		"../" + secret:      secret,
	} {
		r.logOf(r.post("/v1/"+path+"?key="+secret, body, "Authorization", "Bearer "+secret, "X-Request-Id", secret, "X-Turnmend-Request-Id", secret))
	}
	r.dial(secret + " " + secret + "\r\n\r\n").reply().is(http.StatusBadRequest)

	recent := r.options.Monitor.Recent(diagnostics.Filter{})
	for name, text := range map[string]string{
		"log":         r.logText(),
		"metrics":     fmt.Sprint(must(r.options.Monitor.Gatherer().Gather())),
		"diagnostics": string(must(json.Marshal(recent))),
	} {
		lacks(t, name, strings.ToUpper(text), secret)
		contains(t, name, text, "invalid_encrypted_content", "context_length_exceeded", "unknown")
	}
	equal(t, "series", r.fixedSeries(), before)
}

// fixedSeries counts the series that exist from the start: all but those with a model.
func (r *rig) fixedSeries() (count int) {
	for _, family := range must(r.options.Monitor.Gatherer().Gather()) {
		if !strings.Contains(family.String(), `"model"`) {
			count += len(family.GetMetric())
		}
	}
	return count
}

// Bodies lie in pooled memory, so whatever outlives a request must have copied
// what it keeps. Here tenants' bodies of one size keep taking each other's
// memory while summaries, lessons, sealed items and streams live on.
func TestNoTenantSeesAnothersBytes(t *testing.T) {
	t.Parallel()
	marks := regexp.MustCompile(`tenant[A-Z]`)
	only := func(what, mark, text string) {
		if found := slices.Compact(marks.FindAllString(text, -1)); len(found) != 1 || found[0] != mark {
			t.Errorf("%s of %s names %v", what, mark, found)
		}
	}
	writing := newGate()
	provider := simulate(simulator.Options{Dialect: "generic", Model: func(ctx context.Context, r simulator.Request) simulator.Reply {
		if isSummary(r) {
			writing.wait(ctx.Done())
		}
		if isSummary(r) && len(r.Tools) > 0 { // so the history is read again, long after its turn
			return simulator.Reply{}
		}
		reply := simulator.Reply{Output: []item{simulator.Say("Notes of " + r.Model + " " + simulator.SummaryFiller)}}
		if last(r.Items).Text() == "Cut it." {
			reply.CutAfter = 4
		}
		return reply
	}})
	provider.Know(simulator.Knowledge{UnknownFields: []string{"mood"}})
	r := start(t, provider, window(smallWindow))
	tenants := []string{"tenantA", "tenantB", "tenantC", "tenantD"}
	send := func(mark string, stream bool, items ...item) reply {
		body := request(fields{"model": mark, "tools": tools, "stream": stream}, items...)
		got := r.turn(strings.ReplaceAll(body, "word word", mark+"  "), "Authorization", mark)
		only("a reply", mark, got.body)
		return got
	}
	history := append(longChat(), simulator.User("And?").With("mood", "fine"))

	ids := map[string]string{}
	for _, mark := range tenants {
		r.logOf(send(mark, true, chat(19, 1000)...).ok()) // so that the history is seen to continue
		ids[send(mark, true, history...).ok().says("Healed", "unknown_item_field").Header.Get("X-Turnmend-Request-Id")] = mark
	}
	for _, mark := range tenants {
		await(t, "a summary request", writing.reached)
		send(mark, true, continued(history, "Cut it.")...).broken()
	}
	writing.open()
	for id, mark := range ids {
		r.logLine("msg", "compaction", "outcome", "committed", "request_id", id)
		send(mark, false, continued(history, "More.")...).ok().says("Healed", "").compactedBy("summary")
		sealed := send(mark, true, append(slices.Clone(history), trigger)...).compactionItem()
		send(mark, false, sealed, simulator.User("More.")).ok()
	}
	for _, sent := range provider.Requests() {
		only("a request", sent.Header.Get("Authorization"), string(sent.Body))
	}
	for id, mark := range ids {
		for _, d := range r.options.Monitor.Recent(diagnostics.Filter{RequestID: id}) {
			equal(t, "model in a diagnostic", d.Model, mark)
		}
	}
}
