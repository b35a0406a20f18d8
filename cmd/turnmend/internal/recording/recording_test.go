package recording

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/turnmend/turnmend/responses"
)

const meta = `{"type":"session_meta","payload":{"id":"a"}}`

func message(role, text string) string { return responses.NewMessage(role, text).Raw() }
func line(kind, payload string) string { return `{"type":"` + kind + `","payload":` + payload + `}` }
func user(text string) string          { return line("response_item", message("user", text)) }
func model(text string) string         { return line("response_item", message("assistant", text)) }

// read returns the words of each turn's items, and the flaws.
func read(name, text string) (turns, flaws []string, found Contents, err error) {
	r := Reader{MaxRecord: 1 << 10, ParseRequest: responses.Parse, OnFlaw: func(flaw error) { flaws = append(flaws, flaw.Error()) }}
	r.OnTurn = func(turn Turn) error {
		var words []string
		for _, it := range turn.Request.Items() {
			words = append(words, responses.Text(it.Get("content")))
		}
		turns = append(turns, strings.Join(words, " "))
		return nil
	}
	found, err = r.Read(name, bufio.NewReader(strings.NewReader(text)))
	return turns, flaws, found, err
}

func TestSessionsGiveTheRequestsThatCodexSent(t *testing.T) {
	for name, c := range map[string]struct{ lines, want []string }{
		"a turn for each reply": {
			[]string{meta, user("a"), model("b"), model("c"), user("d"), model("e")}, []string{"a", "a b c d"}},
		"a request with no reply": {
			[]string{meta, user("a"), model("b"), user("c")}, []string{"a", "a b c"}},
		"a note of Codex's is no request": {
			[]string{meta, user("a"), model("b"), user("<turn_aborted>")}, []string{"a"}},
		"two replies in a row": {
			[]string{meta, user("a"), model("b"), line("token_usage_record", "{}"), model("c")}, []string{"a", "a b"}},
		"lines and items that are not sent": {
			[]string{meta, line("novelty", "7"), user("a"), line("response_item", `{"type":"ghost_snapshot"}`), model("b")}, []string{"a"}},
		"a compaction, without the request for its summary": {
			[]string{
				meta, user("a"), model("b"), line("event_msg", `{"type":"task_started"}`), model("notes"),
				line("compacted", `{"message":"So far: notes","replacement_history":[`+message("user", "short")+`]}`), user("c"), model("d"),
			}, []string{"a", "short c"}},
		"a compaction with only its summary": {
			[]string{meta, user("a"), model("b"), line("compacted", `{"message":"notes"}`), user("c")}, []string{"a", "a notes c"}},
		"a rollback": {
			[]string{
				meta, user("a"), model("b"), user("c"), model("d"), user("<turn_aborted>"),
				line("event_msg", `{"type":"thread_rolled_back","num_turns":1}`), user("e"), model("f"),
			}, []string{"a", "a b c", "a b e"}},
		"the first format": {
			[]string{`{"id":"a","timestamp":"t","instructions":null}`, `{"record_type":"state"}`, message("user", "a"), message("assistant", "b")}, []string{"a"}},
	} {
		var indented bytes.Buffer
		for _, text := range c.lines {
			_ = json.Indent(&indented, []byte(text+"\n"), "", "\t")
		}
		for _, text := range []string{strings.Join(c.lines, "\n"), "\ufeff" + strings.Join(c.lines, "\r\n\r\n  "), indented.String()} {
			if got, flaws, _, err := read("f", text); err != nil || flaws != nil || !slices.Equal(got, c.want) {
				t.Errorf("%s: got %q %q %v, want %q, from\n%s", name, got, flaws, err, c.want, text)
			}
		}
	}
}

func TestALineThatIsCutAnywhereIsNamedAndHarmsNoTurnBeforeIt(t *testing.T) {
	start := meta + "\n" + user("a") + "\n" + model("b") + "\n"
	whole := user(`c "{`)
	for end := 1; end < len(whole); end++ {
		turns, flaws, found, err := read("f", start+whole[:end])
		if err != nil || flaws != nil || found.HalfWritten != 4 || len(turns) != 1 {
			t.Errorf("ending in %s: got %q %q %+v %v", whole[:end], turns, flaws, found, err)
		}
		turns, flaws, _, err = read("f", start+whole[:end]+"\n"+user("d")+"\n"+model("e"))
		if err != nil || len(flaws) != 1 || !strings.HasPrefix(flaws[0], "f: line 4: ") || !slices.Equal(turns, []string{"a", "a b d"}) {
			t.Errorf("with %s inside: got %q %q %v", whole[:end], turns, flaws, err)
		}
	}
}

func TestAFileThatCannotBeReadEndsTheReading(t *testing.T) {
	for words, text := range map[string]string{
		"gave up after 10 lines":            strings.Repeat("Some prose.\n", 100),
		"f at line 2: it is over the limit": meta + "\n" + user(strings.Repeat("a", 2000)),
	} {
		if _, _, _, err := read("f", text); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
}

func TestAForkBeginsInTheFileThatItNames(t *testing.T) {
	home := t.TempDir()
	numbered := func(first int, lines ...string) string {
		for at := range lines {
			lines[at] = responses.Set(lines[at], "ordinal", fmt.Sprint(first+at))
		}
		return strings.Join(lines, "\n")
	}
	fork := numbered(3, line("session_meta", `{"history_base":{"thread_id":"abc","end_ordinal_exclusive":3}}`), user("e"), model("f"))
	name := filepath.Join(home, "sessions/2026/01/02/rollout-2-def.jsonl")
	if _, flaws, _, _ := read(name, fork); len(flaws) != 1 || !strings.Contains(flaws[0], "rollout-*abc.jsonl") {
		t.Errorf("without the earlier file, got the flaws %q", flaws)
	}

	base := filepath.Join(home, "sessions/2025/12/31/rollout-1-abc.jsonl")
	write := func(text string) {
		if err := os.MkdirAll(filepath.Dir(base), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(base, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write(numbered(0, meta, user("a"), model("b"), user("c"), model("d")))
	if turns, flaws, _, err := read(name, fork); err != nil || flaws != nil || !slices.Equal(turns, []string{"a", "a b e"}) {
		t.Errorf("got %q %q %v", turns, flaws, err)
	}
	write(numbered(0, line("session_meta", `{"history_base":{"thread_id":"abc","end_ordinal_exclusive":3}}`)))
	if _, flaws, _, _ := read(name, fork); len(flaws) != 1 {
		t.Errorf("with a file that goes on from itself, got the flaws %q", flaws)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(meta + "\n" + user("a") + "\n" + model("b") + "\n" + line("compacted", `{"replacement_history":[1,{}]}`) + "\n" + model("c"))
	f.Add("{\n\"input\": [\n{}\n]}\n{\"input\":")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		if _, flaws, found, _ := read(filepath.Join(dir, "f"), text); len(flaws) != found.Flaws {
			t.Errorf("%d flaws were told, and %d counted", len(flaws), found.Flaws)
		}
	})
}
