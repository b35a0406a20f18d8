package proxy_test

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/turnmend/turnmend/internal/simulator"
)

const (
	smallWindow = 8000
	summaryText = "NOTES on all that came before. " + simulator.SummaryFiller
)

var (
	trigger = item{"type": "compaction_trigger"}
	tools   = []fields{simulator.Tool("run", "cmd")}
)

func filler(size int) string { return strings.Repeat("word ", size/5) }

// chat returns a history that only a summary can shorten. It ends with a user's message.
func chat(steps, size int) []item {
	items := []item{simulator.Message("developer", "RULES"), simulator.User("GOAL")}
	for step := range steps {
		items = append(items, simulator.Say(fmt.Sprintf("ANSWER-%d. %s", step, filler(size))), simulator.User(fmt.Sprintf("QUESTION-%d.", step)))
	}
	return items
}

// longChat fills about 70% of smallWindow, and hugeChat twice all of it.
func longChat() []item { return chat(20, 1000) }

func hugeChat() []item { return chat(60, 1000) }

// toolLoop returns a history that masking can shorten.
func toolLoop(steps, size int) []item {
	items := []item{simulator.User("GOAL")}
	for step := range steps {
		id := fmt.Sprint("call_", step)
		items = append(items, simulator.Call(id, "run", `{"cmd":"ls"}`), simulator.Output(id, fmt.Sprintf("file%d.go %s", step, filler(size))))
	}
	return items
}

// continued returns a history with one more exchange.
func continued(history []item, question string) []item {
	return append(slices.Clone(history), simulator.Say("Noted."), simulator.User(question))
}

// thought returns a whole run: reasoning with an id and a blob, and its follower.
func thought(name string) []item {
	return []item{simulator.Reasoning("rs_"+name, "BLOB-"+name), simulator.Say("SAID-"+name).With("id", "msg_"+name), simulator.User("ASKED-" + name)}
}

// unanswered returns a history whose call has lost its output.
func unanswered() []item {
	return []item{simulator.User("GOAL"), simulator.Call("call_1", "run", "{}"), simulator.User("Go on.")}
}

func isSummary(r simulator.Request) bool {
	return len(r.Items) > 0 && strings.HasPrefix(last(r.Items).Text(), "[turnmend: summary request]")
}

func summaries(provider *simulator.Provider) []simulator.Request {
	return slices.DeleteFunc(provider.Requests(), func(r simulator.Request) bool { return !isSummary(r) })
}

// onSummary returns a model that answers our summary requests with write, and turns with a word.
func onSummary(write simulator.Model) simulator.Model {
	return func(ctx context.Context, r simulator.Request) simulator.Reply {
		if isSummary(r) {
			return write(ctx, r)
		}
		return simulator.Reply{Output: []item{simulator.Say("Noted.")}}
	}
}

func summarizing() simulator.Model { return onSummary(simulator.Always(simulator.Say(summaryText))) }

func slowSummaries(writing gate) simulator.Model {
	return onSummary(func(ctx context.Context, _ simulator.Request) simulator.Reply {
		writing.wait(ctx.Done())
		return simulator.Reply{Output: []item{simulator.Say(summaryText)}}
	})
}

func always(reply simulator.Reply) simulator.Model {
	return func(context.Context, simulator.Request) simulator.Reply { return reply }
}

// continuing sends the turn that came before a request, and then the request.
// Background work starts only for a history that was seen to continue.
func (r *rig) continuing(body string, headers ...string) reply {
	r.t.Helper()
	top := must(simulator.ParseItem([]byte(body)))
	items := top.List("input")
	for !last(items).FromModel() {
		items = items[:len(items)-1]
	}
	for last(items).FromModel() {
		items = items[:len(items)-1]
	}
	r.logOf(r.turn(request(top.Without("input"), items...), headers...).ok())
	return r.turn(body, headers...)
}

// checkpoint sends a history that is due for one, and waits until it is stored.
func (r *rig) checkpoint(body string, headers ...string) {
	r.t.Helper()
	got := r.continuing(body, headers...).ok()
	r.logLine("msg", "compaction", "outcome", "committed", "request_id", got.Header.Get("X-Turnmend-Request-Id"))
}

// compactedBy requires the method of the checkpoint that was applied.
func (got reply) compactedBy(method string) reply {
	got.rig.t.Helper()
	var before, after int
	header := got.Header.Get("X-Turnmend-Compaction")
	if _, err := fmt.Sscanf(header, method+"; before=%d; after=%d", &before, &after); err != nil || after >= before {
		got.rig.t.Errorf("X-Turnmend-Compaction is %q, want %s and fewer tokens after than before", header, method)
	}
	return got
}
