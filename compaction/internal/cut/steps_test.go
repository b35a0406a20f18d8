package cut_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/turnmend/turnmend/compaction/internal/cut"
	"github.com/turnmend/turnmend/responses"
)

func items(raws ...string) (all []*responses.Item) {
	for _, raw := range raws {
		all = append(all, responses.NewItem(raw))
	}
	return all
}

func task(text string) []*responses.Item {
	return items(fmt.Sprintf(`{"type":"function_call_output","name":"send","output":%q}`, text))
}

func TestATaskThatCameAsAnOutputOutlastsEveryCut(t *testing.T) {
	history := slices.Concat(task(long("first", 600)), chat(2), task(long("later", 600)), toolLoop(20)[1:])
	p := plan(history, goal(cut.Grown))
	masked, _ := p.WithoutModel()
	for _, view := range []cut.View{masked, p.WithSummary("Notes.")} {
		wantText(t, textOf(view), true, "MIDDLE-first.", "MIDDLE-later.", "Question 2.")
		wantText(t, textOf(view), false, "END-0.")
	}

	history = slices.Concat(toolLoop(0), step(0, "run", 30_000), task(long("newest", 10_000)))
	trimmed, _ := plan(history, goal(cut.Overflowed)).WithoutModel()
	wantText(t, textOf(trimmed), true, "MIDDLE-newest.", "cut here to fit")
}

func TestAHugeTaskKeepsItsEndsAndIsKnownAgain(t *testing.T) {
	history := slices.Concat(task(long("task", 9000)), chat(30)[1:])
	kept := plan(history, goal(cut.Overflowed)).WithSummary("Notes.")[0].Item
	wantText(t, kept.Get("output").Str(), true, "START-task.", "END-task.", "cut here to fit")
	if at := cut.UncutCopy(kept, history); at != 0 {
		t.Errorf("its whole copy is said to be at %d", at)
	}
}

func TestTheTailHoldsOutputsThatTheModelHasNotRead(t *testing.T) {
	history := slices.Concat(toolLoop(12), step(99, "run", 5000), []*responses.Item{user(long("log", 2000)), user("And this.")})
	for _, reason := range []cut.Reason{cut.Grown, cut.Overflowed, cut.Asked} {
		wantText(t, textOf(plan(history, goal(reason)).Tail), true, "read99.go", "END-99.")
	}
}

func TestCallsOfUnknownTypesAreSteps(t *testing.T) {
	picture := strings.Repeat("QUJD", 500)
	for output, masks := range map[string]bool{
		fmt.Sprintf("%q", long("text", 900)):                                 true,
		`{"frames":[{"image_url":"data:image/png;base64,` + picture + `"}]}`: true,
		fmt.Sprintf(`{"rows":%q}`, long("text", 900)):                        false,
	} {
		history := slices.Concat(toolLoop(0), items(`{"type":"new_call","call_id":"waiting"}`, `{"type":"new_state"}`))
		for n := range 20 {
			history = append(history, items(
				fmt.Sprintf(`{"type":"new_call","id":"n%d","call_id":"c%[1]d"}`, n),
				fmt.Sprintf(`{"type":"new_call_output","call_id":"c%d","output":%s}`, n, output))...)
		}
		p := plan(history, goal(cut.Grown))
		if _, method := p.WithoutModel(); (method == cut.Mask) != masks {
			t.Errorf("%.12s: the method is %s", output, method)
		}
		summarised := textOf(p.WithSummary("Notes."))
		wantText(t, summarised, true, `"waiting"`, "new_state")
		wantText(t, summarised, false, `"c3"`)
		if first := p.Tail[0].Item; first.Type != "new_call" {
			t.Errorf("the tail starts with %s", first.Type)
		}
		chunk, _ := cut.NewChunks(p.Head, 100_000).Current()
		wantText(t, textOf(cut.NewView(chunk)), true, "new_call_output")
		wantText(t, textOf(cut.NewView(chunk)), false, picture)
	}
}

func TestAClipThatIsNamedByIDIsUnseen(t *testing.T) {
	for partType, want := range map[string]cut.Content{"input_audio": cut.HasUnseen, "input_video": cut.HasUnseen, "file_citation": 0} {
		view := cut.NewView(items(`{"role":"user","content":[{"type":"` + partType + `","file_id":"file-1"}]}`))
		if view[0].Content != want {
			t.Errorf("%s holds %d, want %d", partType, view[0].Content, want)
		}
	}
}

func TestAnUpdatesToolsAreSizedAsTheRequestsAre(t *testing.T) {
	tool := `{"type":"function","name":"f","parameters":{"type":"object","properties":{"` + strings.Repeat("k", 4000) + `":{}}}}`
	if size := cut.EstimateItem(items(`{"type":"configuration_update","tools":{"add":[{"definition":` + tool + `}]}}`)[0]); size < 1000 {
		t.Errorf("the size is %d", size)
	}
}

func TestATaskThatAReleaseHidIsRecognised(t *testing.T) {
	if !cut.IsHiddenTask(task("[turnmend: 900 bytes removed]")[0]) || cut.IsHiddenTask(task("Rename it.")[0]) {
		t.Error("a stub and a task are not told apart")
	}
}

func TestShortResultsDoNotKeepAllTheirReasoningBesideASummary(t *testing.T) {
	history := toolLoop(0)
	for n := range 40 {
		history = append(history, items(
			fmt.Sprintf(`{"type":"reasoning","id":"rs_%d","encrypted_content":"gAAAA%s"}`, n, strings.Repeat("x", 4000)),
			fmt.Sprintf(`{"type":"clock_call","id":"clk_%d","call_id":"c%[1]d"}`, n),
			fmt.Sprintf(`{"type":"clock_call_output","call_id":"c%d","output":"noon"}`, n))...)
	}
	if size := plan(history, goal(cut.Overflowed)).WithSummary("Notes.").Total(); size > 4000 {
		t.Errorf("%d tokens are left", size)
	}
}
