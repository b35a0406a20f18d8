package cut_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/turnmend/turnmend/compaction/internal/cut"
	"github.com/turnmend/turnmend/responses"
)

func TestASummaryWaitsUntilItFreesMuchOrRoomIsShort(t *testing.T) {
	for _, c := range []struct {
		fixed cut.Tokens
		turns int
		due   bool
	}{{4000, 12, false}, {4000, 17, true}, {8000, 12, true}, {12_000, 6, false}} {
		g := goal(cut.Grown)
		g.Fixed = c.fixed
		if due := plan(chat(c.turns), g).Worthwhile(); due != c.due {
			t.Errorf("%+v: due is %v", c, due)
		}
	}
}

func TestShortOrdersComeBeforeToolResultsAndTheLedger(t *testing.T) {
	history := slices.Concat(toolLoop(0), step(100, "poll", 400))
	var orders []string
	for n := range 8 {
		orders = append(orders, fmt.Sprintf("MIDDLE-order%d.", n))
		history = append(history, user(long(fmt.Sprint("order", n), 100)), say("Yes."))
	}
	history = slices.Concat(history, []*responses.Item{user(long("review", 1500))}, toolLoop(12)[1:])
	g := goal(cut.Grown)
	g.Fixed = 5000
	forwarded := textOf(plan(history, g).WithSummary("Notes."))
	wantText(t, forwarded, true, append(orders, "MIDDLE-review.")...)
	wantText(t, forwarded, false, "END-100.", "newest first]")
}

func TestWhatAShortMessageAnswersOutlastsSummaries(t *testing.T) {
	for _, c := range []struct {
		proposal, answer int
		ends, middle     bool
	}{{500, 10, true, true}, {3000, 10, true, false}, {500, 400, false, false}} {
		earlier := slices.Concat(toolLoop(0), []*responses.Item{say(long("plan", c.proposal)), user(long("answer", c.answer))}, toolLoop(12)[1:])
		first := plan(earlier, goal(cut.Grown)).WithSummary("First.")
		whole := cut.NewView(slices.Concat(earlier, toolLoop(24)[37:]))
		second := cut.NewPlan(whole, slices.Concat(first, whole[len(earlier):]), goal(cut.Grown)).WithSummary("Second.")
		wantText(t, textOf(second), c.ends, "START-plan.", "END-plan.")
		wantText(t, textOf(second), c.middle, "MIDDLE-plan.")
	}
}

func TestASkillAndARareToolsReportStay(t *testing.T) {
	g := goal(cut.Grown)
	g.Window = 64_000
	history := slices.Concat(toolLoop(0), step(100, "skill", 4000), step(101, "task", 2000), toolLoop(50)[1:])
	p := plan(history, g)
	wantText(t, textOf(p.Masked()), true, "END-100.", "END-101.")
	wantText(t, textOf(p.Masked()), false, "END-0.")
	wantText(t, textOf(p.WithSummary("Notes.")), true, "END-100.")
}

func TestOnlyTheFirstStubExplainsItself(t *testing.T) {
	earlier := toolLoop(18)
	first := plan(earlier, goal(cut.Grown)).Masked()
	whole := cut.NewView(toolLoop(30))
	second := textOf(cut.NewPlan(whole, slices.Concat(first, whole[len(earlier):]), goal(cut.Grown)).Masked())
	if stubs, explained := strings.Count(second, "output hidden"), strings.Count(second, "never an action"); stubs < 20 || explained != 1 {
		t.Errorf("%d of %d stubs explain themselves", explained, stubs)
	}
}

func TestTheIDOfARunningProcessOutlastsEveryCut(t *testing.T) {
	server := step(100, "run", 0)
	server[2] = server[2].With("output", responses.Quote("Wall time: 1.0 seconds\nProcess running with session ID 62718\nOutput:\n"+long("log", 600)))
	p := plan(slices.Concat(toolLoop(4), server, toolLoop(8)[13:]), goal(cut.Grown))
	for _, view := range []cut.View{p.Masked(), p.WithSummary("Notes.")} {
		wantText(t, textOf(view), true, "running with session ID 62718")
		wantText(t, textOf(view), false, "MIDDLE-log.")
	}
}

func TestTheSummarySaysThatTheNewestMessageIsOpen(t *testing.T) {
	wantText(t, cut.SummaryMessage("Notes.").Raw(), true, "newest message is still open")
}

func TestStepsThatWereReadGiveWayBeforeTheNewestIsTrimmed(t *testing.T) {
	newest := step(101, "run", 1500)
	g := goal(cut.Overflowed)
	g.Fixed = 14_500
	view, method := plan(slices.Concat(toolLoop(5), step(100, "run", 2500), newest), g).WithoutModel()
	if method != cut.Mask {
		t.Errorf("the method is %s", method)
	}
	wantText(t, textOf(view), true, newest[2].Raw())
}
