package compaction_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/turnmend/turnmend/internal/testenv"
	"github.com/turnmend/turnmend/responses"
)

func update(members string) *responses.Item {
	return responses.NewItem(`{"type":"configuration_update",` + members + `}`)
}

var changes = []string{
	`"reasoning":{"effort":"low"}`, `"reasoning":{"effort":"high","summary":"auto"}`, `"reasoning":{"effort":null}`,
	`"text":{"format":{"type":"json_object"}}`, `"tool_choice":"required"`, `"tools":{"replace":[]}`,
	`"tools":{"add":[{"definition":{"type":"function","name":"a"}}]}`, `"tools":{"remove":[{"type":"function","name":"a"}]}`,
	`"tools":{"add":[{"reference":{"type":"function","name":"a"}}]}`,
}

func inForce(r *responses.Request) string {
	s := r.Settings()
	all := []string{s.Effort(), s.Get("reasoning", "summary").Raw(), s.Format().Raw(), s.ToolChoice().Raw()}
	for tool := range r.Tools() {
		all = append(all, tool.Name)
	}
	return strings.Join(all, "|")
}

func hasAdjacentUpdates(r *responses.Request) bool {
	items := r.Items()
	for at := 1; at < len(items); at++ {
		if items[at].Type == responses.ConfigurationUpdate && items[at-1].Type == responses.ConfigurationUpdate {
			return true
		}
	}
	return false
}

func TestCheckpointsKeepWhatIsInForceAndJoinNoUpdates(t *testing.T) {
	testenv.Property(t, func(rt *rapid.T) {
		r := newRig(rt)
		var history []*responses.Item
		for n := range 36 {
			history = append(history, user(long(fmt.Sprint(n), 400)))
			if rapid.Bool().Draw(rt, "changes") {
				history = append(history, update(rapid.SampledFrom(changes).Draw(rt, "change")))
			}
			history = append(history, say(long("answer", 900)))
			if n%18 != 17 {
				continue
			}
			sent := r.fit(history).Request()
			if got, want := inForce(sent), inForce(request(rt, "", history)); got != want || hasAdjacentUpdates(sent) {
				rt.Fatalf("in force is %s, want %s; adjacent: %v", got, want, hasAdjacentUpdates(sent))
			}
		}
	})
}

func TestASealedItemEndsUpdatesAndKeepsTasks(t *testing.T) {
	task := responses.NewItem(`{"type":"function_call_output","name":"send","output":"TASK."}`)
	whole := []*responses.Item{user("One."), task, update(changes[1]), say("Done."), update(changes[6])}
	s := sealer(t, oldKey)
	for _, short := range [][]*responses.Item{whole, whole[2:]} {
		item := responses.NewItem(s.Seal(short, whole))
		for _, kept := range [][]*responses.Item{whole[:2], whole} {
			opened, err := s.Unseal(request(t, "", slices.Concat(kept, []*responses.Item{item, update(changes[3]), user("Two.")})), nil)
			if err != nil {
				t.Fatal(err)
			}
			if inForce(opened) != `||{"type":"json_object"}|` || strings.Count(opened.String(), "TASK.") != 1 {
				t.Errorf("it opens as %s", opened)
			}
		}
	}
}

func TestASummaryRequestHasNoBackgroundWindow(t *testing.T) {
	r := newRig(t)
	turn := r.engine.Begin(t.Context(), request(t, `"background":true,"background_options":{"completion_window":"2h"},`, chat(40)), r.options)
	if err := turn.Fit(t.Context()); err != nil {
		t.Fatal(err)
	}
	wantText(t, r.requests[0].String(), false, `"background`)
}

func TestNoUpdateLetsASummaryCallAToolOrTakeAFormat(t *testing.T) {
	for _, change := range changes {
		r := newRig(t)
		// The head ends in an update, since the tail is the long answer after it.
		r.advance(slices.Concat([]*responses.Item{user("Go."), update(changes[6])}, chat(16), []*responses.Item{update(change), say(long("last", 2000))}))
		r.wantOutcome("committed", 1)
		asked := r.requests[0]
		wantText(t, asked.String(), true, `"name":"a"`, change)
		choice := asked.Settings().ToolChoice().Str()
		mayCall := choice == "required" || asked.OffersTools() && choice != "none"
		hasFormat := asked.Settings().Format().Get("type").Str() == "json_object"
		if mayCall || hasFormat || hasAdjacentUpdates(asked) {
			t.Errorf("after %s, a summary request has %s; adjacent updates: %v", change, inForce(asked), hasAdjacentUpdates(asked))
		}
	}
}
