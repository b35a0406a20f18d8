package compaction

import (
	"fmt"
	"strings"
	"testing"
)

func TestOnlyLongNotesThatLoopAreChanged(t *testing.T) {
	var code strings.Builder
	for n := range 40 {
		fmt.Fprintf(&code, "if err := step%d(ctx, request); err != nil {\n\treturn err\n}\n", n)
	}
	short := strings.Repeat("It is wet. ", 9)
	for name, c := range map[string]struct{ answer, want string }{
		"short":             {short, short},
		"code":              {code.String(), code.String()},
		"sentences":         {"Go on. " + strings.Repeat("See v1.2 now. ", 90) + "See", "Go on. See v1.2 now. See v1.2 now. See"},
		"lines":             {"# A\n" + strings.Repeat("- a.go\n- b.go\n", 90) + "# B", "# A\n- a.go\n- a.go\n- b.go\n# B"},
		"Chinese sentences": {"开始。" + strings.Repeat("面粉湿了。", 90), "开始。面粉湿了。面粉湿了。"},
	} {
		if got := (question{tokens: 100}).withoutLoops(c.answer); got != c.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestTheLastOfEqualSentencesStays(t *testing.T) {
	const want = "# State\nThe tests fail.\n# State\nThe tests of the parser pass on Linux."
	if got := withoutRepeats("# State\nThe tests of the parser pass on Linux. The tests fail.\n# State\nThe tests of the parser pass on Linux."); got != want {
		t.Errorf("got %q", got)
	}
}

func TestAShortSentenceStaysWithWhatItSpeaksOf(t *testing.T) {
	const notes = "1. Order 17 was paid. It failed.\n2. Order 18 was paid.\n  - Refunded\n\n1. Order 19 was paid. It failed.\n2. Order 20 was paid.\n  - Refunded"
	if got := withoutRepeats(notes); got != notes {
		t.Errorf("got %q", got)
	}
}

func FuzzWithoutLoops(f *testing.F) {
	f.Add("A b. A b. A b.\nA b. A b.\n## C\nd")
	f.Fuzz(func(t *testing.T, answer string) {
		got := question{}.withoutLoops(answer)
		for _, word := range strings.Fields(answer) {
			if !strings.ContainsAny(word, "。！？") && !strings.Contains(got, word) {
				t.Fatalf("%q lacks %q", got, word)
			}
		}
	})
}
