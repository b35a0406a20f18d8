package compaction

import (
	"fmt"
	"strings"
	"testing"
)

// notesIn writes each section by a format, which is given its number and its heading.
func notesIn(format string, outline []section) string {
	var notes strings.Builder
	for at, s := range outline {
		fmt.Fprintf(&notes, format, at+1, s.heading)
	}
	return notes.String()
}

func TestHeadingsMayHaveAnyForm(t *testing.T) {
	for _, format := range []string{
		"## %[2]s\nFact %[1]d.\n\n", "### %d. %s:\r\n- A fact.\r\n", "**%[2]s**\nFact %[1]d.\n", "%d) **%s:** A fact.\n",
		"%[2]s: fact %[1]d.\n", "%[2]s\n=====\nFact %[1]d.\n", "- __%[2]s__ – fact %[1]d.\n", "## 📌 %[2]s (so far)\nFact %[1]d.\n",
		"## %[2]s：用户想要修复第%[1]d个错误。\n", "## 部分%d (%s)\n事实。\n", "  \"%[2]s\": \"Fact %[1]d\",\n", "## %[2]s: fact %[1]d. ",
	} {
		for _, q := range []question{{form: fullNotes}, {form: shortNotes}, {form: addition}} {
			notes := notesIn(format, q.outline())
			for _, text := range []string{notes, strings.ToUpper(notes), "Here are the notes:\n\n" + notes} {
				if !q.isAnsweredBy(text) {
					t.Errorf("not taken: %q", text)
				}
			}
		}
	}
}

func TestOnlyWholeNotesAnswerTheQuestion(t *testing.T) {
	const format = "## %[2]s\nThe parser drops row %[1]d of the sales table.\n\n"
	q := question{tokens: 1000}
	whole := notesIn(format, fullOutline)
	for name, c := range map[string]struct {
		notes string
		want  bool
	}{
		"two headings left out":      {notesIn(format, fullOutline[2:]), true},
		"three left out":             {notesIn(format, fullOutline[3:]), false},
		"a line of the question":     {whole + fullOutline[0].holds, true},
		"the question":               {q.prompt(), false},
		"its outline, and a remark":  {q.prompt()[strings.Index(q.prompt(), "## "):strings.Index(q.prompt(), "Include all")] + "I hope this helps!", false},
		"half":                       {whole[:len(whole)/2], false},
		"cut after the last heading": {notesIn(format, fullOutline[:5]) + "## Next steps\n1.", false},
		"the last heading first":     {notesIn(format, fullOutline[5:]) + notesIn(format, fullOutline[:4]), false},
		"a refusal that names them":  {"I cannot state the goal.\nI have done nothing.\nDecisions are yours.\nNext steps: ask again.", false},
		"an essay with headings":     {strings.Repeat("## Bread\nKnead it well.\n", 6), false},
	} {
		if got := q.isAnsweredBy(c.notes); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func FuzzSummaryShape(f *testing.F) {
	f.Add(notesIn("## %[2]s\nFact %[1]d.\n", fullOutline))
	f.Fuzz(func(t *testing.T, notes string) {
		if (question{tokens: 1000}).isAnsweredBy(notes) && !strings.Contains(strings.ToLower(notes), "next") {
			t.Fatalf("%q was taken without its last heading", notes)
		}
	})
}
