package main

import (
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/turnmend/turnmend/responses"
)

// step returns the items of one step of an agent: about 1,000 tokens, which a mask can hide or only a summary.
func step(agent string, n int, maskable bool) []string {
	text := responses.Quote(fmt.Sprint(agent, " step ", n, ". ", strings.Repeat("Some words of a file. ", 170)))
	if !maskable {
		return []string{`{"role":"assistant","content":` + text + `}`, `{"role":"user","content":"Go on."}`}
	}
	return []string{
		fmt.Sprintf(`{"type":"function_call","call_id":"call_%d","name":"read","arguments":"{}"}`, n),
		fmt.Sprintf(`{"type":"function_call_output","call_id":"call_%d","output":%s}`, n, text),
	}
}

func sessionOf(steps int, maskable bool) string {
	var file strings.Builder
	file.WriteString(`{"type":"response_item","payload":{"role":"user","content":"Read the files."}}` + "\n")
	for n := range steps {
		for _, item := range step("Ann", n, maskable) {
			file.WriteString(`{"type":"response_item","payload":` + item + "}\n")
		}
	}
	return file.String()
}

func replayed(t *testing.T, file string, args ...string) string {
	t.Helper()
	var out, notes strings.Builder
	if status := run(append([]string{"replay"}, args...), terminal{strings.NewReader(file), &out, &notes}); status != 0 {
		t.Fatalf("exit status %d: %s", status, &notes)
	}
	return out.String()
}

// figures returns the numbers that a pattern's groups match in a report.
func figures(t *testing.T, report, pattern string) []int {
	t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(strings.ReplaceAll(report, ",", ""))
	if match == nil {
		t.Fatalf("no %q in\n%s", pattern, report)
	}
	var numbers []int
	for _, text := range match[1:] {
		n, _ := strconv.Atoi(text)
		numbers = append(numbers, n)
	}
	return numbers
}

func TestReplayComparesOnlyTurnsThatCouldHaveGoneWhole(t *testing.T) {
	const comparison = `(\d+) turns could have gone whole: (\d+) with turnmend (\d+) without`
	long := replayed(t, sessionOf(80, true), "--context-window", "32k")
	fitting := figures(t, long, comparison)
	failed := figures(t, long, `(\d+) turns \(the first is turn (\d+)\) would have failed whole`)
	if fitting[0]+failed[0] != 81 || failed[1] != fitting[0]+1 {
		t.Errorf("each of 81 turns should be counted once:\n%s", long)
	}
	if sizes := figures(t, long, `request has (\d+) tokens with turnmend and (\d+) without`); sizes[0] > 32_000 || sizes[1] < 75_000 {
		t.Errorf("the sizes are wrong:\n%s", long)
	}
	short := replayed(t, sessionOf(fitting[0]-1, true), "--context-window", "32k")
	if got := figures(t, short, comparison); fmt.Sprint(got) != fmt.Sprint(fitting) || strings.Contains(short, "failed") {
		t.Errorf("the turns that would have failed changed the comparison:\n%s\n%s", long, short)
	}
}

func TestReplayShowsWhatTheModelWouldSee(t *testing.T) {
	for mark, maskable := range map[string]bool{"[turnmend": true, "stand-in": false} {
		seen := replayed(t, sessionOf(60, maskable), "--context-window", "32k", "--turn", "50")
		if _, err := responses.Parse(seen); err != nil {
			t.Fatal(err)
		}
		for words, want := range map[string]bool{mark: true, "Read the files.": true, "step 48.": true, "step 49.": false} {
			if strings.Contains(seen, words) != want {
				t.Errorf("with %s, %q is there: %t", mark, words, !want)
			}
		}
		if whole := len(sessionOf(49, maskable)); len(seen) > whole*2/3 {
			t.Errorf("with %s, it has %d bytes of %d", mark, len(seen), whole)
		}
	}
}

func TestReplaySummarisesConversationsThatTakeTurns(t *testing.T) {
	var file strings.Builder
	histories := map[string][]string{}
	for n := range 30 {
		for _, agent := range []string{"Ann", "Bob", "Cy"} {
			if n == 0 {
				histories[agent] = []string{responses.NewMessage("user", "You are "+agent).Raw()}
			}
			histories[agent] = append(histories[agent], step(agent, n, false)...)
			file.WriteString(`{"model":"m","input":` + responses.Array(histories[agent]...) + "}\n")
		}
	}
	report := replayed(t, file.String(), "--context-window", "16k")
	if figures(t, report, `summaries \((\d+) here\)`)[0] < 6 || strings.Contains(report, "with turnmend too") {
		t.Errorf("each conversation should be summarised, and fit:\n%s", report)
	}
}

func TestReplayGoesOnAfterATurnThatNoCutFits(t *testing.T) {
	huge := `{"instructions":"` + strings.Repeat("Be brief. ", 10_000) + `","input":"Hello"}`
	report := replayed(t, huge+"\n"+`{"input":"Hello"}`, "--context-window", "8k")
	figures(t, report, `1 turn could have gone whole.*\n  1 turn \(turn 1\) would fail with turnmend too`)
}

func TestProgressShowsOnATerminalAndMakesWayForNotes(t *testing.T) {
	for isTerminal, want := range map[bool]string{
		true:  "\rReplaying turn 1, 25% of the file\r" + strings.Repeat(" ", 33) + "\rnote\n",
		false: "note\n",
	} {
		var screen strings.Builder
		p := &progress{source: strings.NewReader("12345678"), screen: &screen, isTerminal: isTerminal, size: 8, due: time.Time{}}
		_, _ = io.CopyN(io.Discard, p, 2)
		p.turn()
		fmt.Fprintln(p, "note")
		p.erase()
		if screen.String() != want {
			t.Errorf("got %q, want %q", &screen, want)
		}
	}
}

func BenchmarkReplay(b *testing.B) {
	file := sessionOf(2500, true)
	b.SetBytes(int64(len(file)))
	for b.Loop() {
		if status := run([]string{"replay"}, terminal{strings.NewReader(file), io.Discard, io.Discard}); status != 0 {
			b.Fatal("exit status", status)
		}
	}
}
