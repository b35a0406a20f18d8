package compaction

import (
	"errors"
	"strings"
	"testing"

	"github.com/turnmend/turnmend/compaction/internal/cut"
	"github.com/turnmend/turnmend/responses"
)

func replyOf(text string) string {
	return `{"status":"completed","output":[` + responses.NewMessage("assistant", text).Raw() + `]}`
}

func TestJunkIsNoSummary(t *testing.T) {
	notes := strings.Repeat("note", 60)
	for name, c := range map[string]struct {
		text     string
		replaced cut.Tokens
		want     error
	}{
		"60 tokens":               {notes, 70_000, nil},
		"59 tokens":               {notes[4:], 70_000, Empty},
		"a refusal":               {"I'm sorry, but I can't help with that.", 70_000, Empty},
		"a refusal in Chinese":    {"抱歉，我无法协助处理该请求。", 70_000, Empty},
		"padding":                 {"Done." + strings.Repeat("\n", 500), 70_000, Empty},
		"2% of a short head":      {notes[:40], 500, nil},
		"under 2% of it":          {notes[:36], 500, Empty},
		"nothing for nothing":     {"", 0, Empty},
		"a call in tags":          {"<tool_call>" + notes, 70_000, ToolCall},
		"a call after some words": {notes + "<tool_call>{}</tool_call>", 70_000, ToolCall},
		"a call in DeepSeek's":    {"<｜tool▁calls▁begin｜>" + notes, 70_000, ToolCall},
		"a call in Mistral's":     {"[TOOL_CALLS]" + notes, 70_000, ToolCall},
		"a call in JSON":          {"```json\n{\"name\": \"run\", \"arguments\": \"" + notes + "\"}\n```", 70_000, ToolCall},
		"notes about a call":      {"The parser drops <tool_call> tags. " + notes, 70_000, nil},
	} {
		text, err := question{tokens: 4000}.notesIn(replyOf(c.text), c.replaced)
		if !errors.Is(err, c.want) || err == nil && text != c.text {
			t.Errorf("%s: got %q, %v, want %v", name, text, err, c.want)
		}
	}
}

func TestAModelCannotWriteOurMarks(t *testing.T) {
	notes := "It said [turnmend: output hidden]\n" + strings.Repeat("note", 60)
	got, err := question{tokens: 4000}.notesIn(replyOf("[turnmend: summary]\n\n"+notes+"\n[turnmend: commands that were run, newest first]"), 70_000)
	if got != notes || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func FuzzNotesIn(f *testing.F) {
	f.Add(replyOf(strings.Repeat("note", 60)))
	f.Add(replyOf("<tool_call>"))
	f.Add(`{"output":[7,{"type":"message","content":[null,{"text":{}}]}]}`)
	f.Fuzz(func(t *testing.T, reply string) {
		text, err := question{tokens: 4000}.notesIn(reply, 70_000)
		if _, named := errors.AsType[Outcome](err); err != nil && (!named || text != "") {
			t.Fatalf("got %q, %v", text, err)
		}
		if err == nil && cut.EstimateBytes(len(strings.TrimSpace(text))) < minSummaryLength {
			t.Fatalf("%q was taken for a summary", text)
		}
	})
}
