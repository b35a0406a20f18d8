package compaction_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/responses"
)

// An agent's history grows a call at a time. Each turn's background work ends before the next.
type agent struct {
	*rig
	history []*responses.Item
	sees    string
}

func newAgent(t *testing.T) *agent {
	return &agent{rig: newRig(t), history: []*responses.Item{user("Go.")}}
}

func (a *agent) add(items ...*responses.Item) {
	a.history = append(a.history, items...)
	turn := a.begin(a.history)
	turn.Prepare(time.Minute)
	a.sees = turn.Request().String()
	if !turn.Fits() {
		a.t.Fatalf("a turn of %d tokens would have to wait", turn.Result().After)
	}
	if done := turn.Advance(); done != nil {
		<-done
	}
}

func (a *agent) use(tool, arguments, output string) {
	id := fmt.Sprint("c", len(a.history))
	call := responses.NewObject().Str("type", "function_call").Str("call_id", id).Str("name", tool).Str("arguments", arguments)
	answer := responses.NewObject().Str("type", "function_call_output").Str("call_id", id).Str("output", output)
	a.add(responses.NewItem(call.String()), responses.NewItem(answer.String()))
}

func (a *agent) read(name string, tokens int) {
	a.use("read", `{"path":"`+name+`"}`, long(name, tokens))
}

// readOthers reads files that it never reads again.
func (a *agent) readOthers(count int) {
	for range count {
		a.read(fmt.Sprint("other", len(a.history)), 1200)
	}
}

func (a *agent) talkUntilSummarised() {
	for next := fmt.Sprintf("SUMMARY-%d.", a.calls()+1); !strings.Contains(a.sees, next); {
		a.use("patch", long("patch", 800), "Done.")
	}
}

func TestAnAgentThatReadsAgainSeesAllItsFilesAtOnce(t *testing.T) {
	a := newAgent(t)
	files := strings.Fields("a b c d e f g h") // 60% of the window
	isMissing := func(name string) bool { return !strings.Contains(a.sees, "MIDDLE-"+name+".") }
	for turns := 0; slices.ContainsFunc(files, isMissing); turns++ {
		if turns == 2*len(files) {
			t.Fatal("it has read each file twice, and still lacks one")
		}
		name := files[slices.IndexFunc(files, isMissing)]
		a.use("run", fmt.Sprintf(`{"cmd":"cat %s","timeout":%d}`, name, turns), long(name, 1500))
	}
}

func TestWhatWasReadAgainStaysUntilTheUserWritesOrSixtyCallsPass(t *testing.T) {
	for name, lapse := range map[string]func(*agent){
		"the user writes": func(a *agent) { a.add(say("Done."), user("Next.")) },
		"calls pass":      func(a *agent) { a.readOthers(40) },
	} {
		t.Run(name, func(t *testing.T) {
			a := newAgent(t)
			a.read("wanted", 1500)
			a.readOthers(9)
			wantText(t, a.sees, false, "MIDDLE-wanted.")
			a.read("wanted", 1500)
			a.readOthers(9)
			a.talkUntilSummarised()
			wantText(t, a.sees, true, "MIDDLE-wanted.")
			lapse(a)
			a.readOthers(12)
			wantText(t, a.sees, false, "MIDDLE-wanted.")
		})
	}
}

func TestAPointerToAHiddenReadShowsItsText(t *testing.T) {
	for answer, points := range map[string]bool{
		"File unchanged since last read.": true,
		`{"status": "unchanged"}`:         true,
		"5 files left unchanged.":         false,
	} {
		a := newAgent(t)
		a.read("wanted", 1500)
		a.readOthers(9)
		a.use("read", `{"path":"another"}`, answer)
		wantText(t, a.sees, false, "MIDDLE-wanted.")
		before := strings.TrimSuffix(a.sees, "]}")
		a.use("read", `{"path":"wanted"}`, answer)
		wantText(t, a.sees, points, "MIDDLE-wanted.")
		if !strings.HasPrefix(a.sees, before) {
			t.Errorf("%s: what the provider has cached was changed", answer)
		}
		a.readOthers(9)
		wantText(t, a.sees, points, "MIDDLE-wanted.")
		a.talkUntilSummarised()
		wantText(t, a.sees, points, "MIDDLE-wanted.")
	}
}

func TestACheckpointIsFoundWhenTheModelGoesOnAfterIt(t *testing.T) {
	r := newRig(t)
	head := chat(24)
	head = head[:len(head)-1]
	r.advance(append(slices.Clip(head), user(long("taken back", 2500))))
	history := append(slices.Clip(head), say("One more thing."), user("Go on."))
	r.advance(history)
	r.wantMethod(history, compaction.Summary)
	r.wantOutcome(compaction.Committed, 1)
}

func TestATurnIsMaskedForItselfWhileASummaryIsWritten(t *testing.T) {
	r := newRig(t)
	started, release := r.hold()
	history := chat(22)
	summarised := r.begin(history).Advance()
	<-started
	history = append(history, toolLoop(14)[1:]...)
	turn := r.begin(history)
	if turn.Fits() {
		t.Fatal("the history fits as it is")
	}
	turn.Prepare(0)
	if !turn.Fits() || turn.Result().Method != compaction.Mask {
		t.Errorf("the turn would wait: %+v", turn.Result())
	}
	turn.Sent().Accepted(0)
	release()
	<-summarised
	if turn.Advance() != nil {
		t.Error("work was started on a mask that is not stored")
	}
	r.wantMethod(history, compaction.Summary)
}

func TestABreakpointEndsEachMaskOnlyForAClientThatSetsThem(t *testing.T) {
	const key = `"prompt_cache_breakpoint"`
	marked := responses.NewItem(`{"role":"developer","content":[{"type":"input_text","text":"Rules.",` + key + `:{"mode":"explicit"}}]}`)
	a := newAgent(t)
	a.history = append([]*responses.Item{marked}, a.history...)
	a.readOthers(9)
	firstMask := a.sees[:strings.LastIndex(a.sees, key)+len(key)]
	if count := strings.Count(a.sees, key); count != 2 {
		t.Fatalf("%d breakpoints after one mask", count)
	}
	for range 9 {
		if a.readOthers(1); strings.Count(a.sees, key) == 3 {
			break
		}
	}
	if strings.Count(a.sees, key) != 3 || !strings.HasPrefix(a.sees, firstMask) {
		t.Error("the second mask does not repeat the first up to its breakpoint, and add one")
	}
	wantText(t, a.forwards(a.history[1:]), true, "output hidden")
	wantText(t, a.forwards(a.history[1:]), false, key)
	wantText(t, a.forwards(append(a.history[1:], user("What is "+key+"?"))), false, key)
}
