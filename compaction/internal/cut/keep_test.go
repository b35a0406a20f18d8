package cut_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/turnmend/turnmend/compaction/internal/cut"
	"github.com/turnmend/turnmend/responses"
)

func readOfInstructions(n, tokens int) []*responses.Item {
	items := step(n, "run", tokens)
	items[1] = items[1].With("arguments", `"cat AGENTS.md"`)
	return items
}

func TestAMaskSparesShortRecentAndPinnedOutputs(t *testing.T) {
	g := goal(cut.Grown)
	g.KeepTools = []string{"plan"}
	history := slices.Concat(toolLoop(0),
		step(100, "run", 50),                             // short
		step(101, "order", 600), step(102, "order", 600), // only the newer fits the tool's share
		readOfInstructions(103, 900), readOfInstructions(104, 900), // the same read twice
		step(105, "plan", 4000), step(106, "plan", 1500), // the older is over a sixth of the window
		toolLoop(12)[1:])
	view, method := plan(history, g).WithoutModel()
	if method != cut.Mask {
		t.Fatalf("the method is %s", method)
	}
	wantText(t, textOf(view), true, "END-100.", "END-102.", "END-104.", "END-106.")
	wantText(t, textOf(view), false, "END-101.", "END-103.", "END-105.", "END-0.")
}

func TestSparedPairsOutlastSummaries(t *testing.T) {
	start := slices.Concat(toolLoop(0), readOfInstructions(100, 900), step(101, "order", 200), step(102, "search", 1500))
	earlier := slices.Concat(start, chat(20))
	first := plan(earlier, goal(cut.Grown)).WithSummary("SUMMARY-1.")
	whole := cut.NewView(slices.Concat(start, chat(40)))
	view := cut.NewPlan(whole, slices.Concat(first, whole[len(earlier):]), goal(cut.Grown)).WithSummary("SUMMARY-2.")
	wantText(t, textOf(view), true, "SUMMARY-2.", "cat AGENTS.md", "END-100.", `"name":"order"`, "END-101.")
	wantText(t, textOf(view), false, "END-102.", `"c102"`)
}

func TestTheFirstMessageStaysWholeUpToAThirdOfTheWindow(t *testing.T) {
	for tokens, whole := range map[int]bool{6500: true, 7000: false} {
		history := slices.Concat([]*responses.Item{user(long("task", tokens))}, chat(30)[1:])
		forwarded := textOf(plan(history, goal(cut.Overflowed)).WithSummary("SUMMARY-1."))
		wantText(t, forwarded, true, "SUMMARY-", "START-task.", "END-task.")
		wantText(t, forwarded, whole, "MIDDLE-task.")
	}
}

func TestOlderUserMessagesYieldFirstThenDeveloperMessagesThenSparedOutputs(t *testing.T) {
	marks := []string{"MIDDLE-wish.", "MIDDLE-rule.", "END-100."}
	for yielded, task := range []int{100, 1500, 3000, 4500} {
		history := slices.Concat(
			[]*responses.Item{user(long("task", task))}, readOfInstructions(100, 1400),
			[]*responses.Item{responses.NewMessage("developer", long("rule", 1400)), user(long("wish", 1400)), say("Yes.")},
			chat(30))
		forwarded := textOf(plan(history, goal(cut.Overflowed)).WithSummary("SUMMARY-1."))
		wantText(t, forwarded, true, "SUMMARY-", "MIDDLE-task.")
		wantText(t, forwarded, false, marks[:yielded]...)
		wantText(t, forwarded, true, marks[yielded:]...)
	}
}

func TestTheNewestDeveloperMessagesStayAndTheSummaryReadsTheRest(t *testing.T) {
	history := []*responses.Item{user("Go.")}
	for n := range 8 {
		history = append(history, say("Yes."), responses.NewMessage("developer", long(fmt.Sprint(n), 1000)))
	}
	history = append(history, chat(8)...)
	p := plan(history, goal(cut.Grown))
	view := p.WithSummary("Notes.")
	wantText(t, textOf(view), true, "MIDDLE-5.", "MIDDLE-6.", "MIDDLE-7.")
	wantText(t, textOf(view), false, "MIDDLE-0.", "MIDDLE-4.")
	wantText(t, textOf(p.Head), true, "MIDDLE-0.", "MIDDLE-4.")
}
