package cut_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/turnmend/turnmend/compaction/internal/cut"
	"github.com/turnmend/turnmend/responses"
)

func goal(reason cut.Reason) cut.Goal {
	return cut.Goal{Reason: reason, Window: 20_000, Limit: 20_000, Start: 0.5, Target: 0.2, Tail: 0.08}
}

// plan plans the first cut of a history.
func plan(history []*responses.Item, g cut.Goal) *cut.Plan {
	whole := cut.NewView(history)
	return cut.NewPlan(whole, whole, g)
}

func textOf(view cut.View) string {
	var text strings.Builder
	for _, it := range view.Items() {
		text.WriteString(it.Raw())
	}
	return text.String()
}

func user(text string) *responses.Item { return responses.NewMessage("user", text) }
func say(text string) *responses.Item  { return responses.NewMessage("assistant", text) }

// long returns a text of about so many tokens, with marks at its start, middle and end.
func long(name string, tokens int) string {
	half := strings.Repeat("more", tokens/2)
	return fmt.Sprintf("START-%s. %s MIDDLE-%[1]s. %[2]s END-%[1]s.", name, half)
}

// chat is prose alone, about 600 tokens a turn, which masking cannot shrink.
func chat(turns int) []*responses.Item {
	var items []*responses.Item
	for n := range turns {
		items = append(items, user(fmt.Sprintf("Question %d.", n)), say(fmt.Sprintf("Answer %d. ", n)+strings.Repeat("word ", 470)))
	}
	return append(items, user(fmt.Sprintf("Question %d.", turns)))
}

// step is a whole run with one call, and its output of about so many tokens.
func step(n int, tool string, tokens int) []*responses.Item {
	return []*responses.Item{
		responses.NewItem(fmt.Sprintf(`{"type":"reasoning","id":"rs_%d","summary":[],"encrypted_content":"gAAAA"}`, n)),
		responses.NewItem(fmt.Sprintf(`{"type":"function_call","id":"fc_%d","call_id":"c%[1]d","name":%q,"arguments":"{\"cmd\":\"cat src/read%[1]d.go\"}"}`, n, tool)),
		responses.NewItem(fmt.Sprintf(`{"type":"function_call_output","call_id":"c%d","output":"OUTPUT-%[1]d. pkg/seen%[1]d.py %s END-%[1]d."}`, n, strings.Repeat("text", tokens))),
	}
}

func toolLoop(steps int) []*responses.Item {
	items := []*responses.Item{user("Go.")}
	for n := range steps {
		items = append(items, step(n, "run", 600)...)
	}
	return items
}

func wantText(t *testing.T, text string, there bool, words ...string) {
	t.Helper()
	for _, word := range words {
		if strings.Contains(text, word) != there {
			t.Errorf("%q: there is %v, want %v", word, !there, there)
		}
	}
}
