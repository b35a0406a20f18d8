package cut

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/turnmend/turnmend/responses"
)

func toolUse(tool, arguments, output string) []*responses.Item {
	return []*responses.Item{
		responses.NewItem(`{"type":"function_call","call_id":"c","name":"` + tool + `","arguments":` + responses.Quote(arguments) + `}`),
		itemWithOutput("function_call_output", "output", responses.Quote(output)),
	}
}

func TestTheLedgerTellsEditsFromReadsAndQuotesTheirAnswers(t *testing.T) {
	patch := func(header, output string) []*responses.Item {
		return []*responses.Item{
			responses.NewItem(`{"type":"custom_tool_call","call_id":"c","name":"apply_patch","input":"*** Begin Patch\n*** ` + header + `\n*** End Patch"}`),
			itemWithOutput("custom_tool_call_output", "output", responses.Quote(output)),
		}
	}
	history := slices.Concat(
		toolUse("read_file", `{"path":"src/read.go"}`, "see other.go"),
		patch("Update File: src/good.go", "Success."),
		patch("Update File: src/good.go", "apply_patch verification failed: no context\n"+dullLines),
		toolUse("Edit", `{"file_path":"src/error.go"}`, "The file src/error.go has been updated."),
		toolUse("Edit", `{"file_path":"src/miss.go"}`, "String not found."),
		toolUse("exec_command", `{"cmd":"make"}`, "Exit code: 0"),
		toolUse("exec_command", `{"cmd":"make"}`, "Exit code: 2\nOutput:\n"+dullLines),
		toolUse("refund", `{"charge":"ch_1"}`, `{"error":"disputed","log":`+responses.Quote(dullLines)+`}`),
		toolUse("book", `{"seats":2}`, "Booked as B-17"),
		[]*responses.Item{
			itemWithOutput("apply_patch_call", "operation", `{"type":"delete_file","path":"old.go"}`),
			itemWithOutput("apply_patch_call_output", "output", `""`),
			itemWithOutput("shell_call", "action", `{"commands":["true","sleep 99"]}`),
			itemWithOutput("shell_call_output", "output", `[{"stdout":"","outcome":{"type":"exit","exit_code":0}},{"stdout":"","outcome":{"type":"timeout"}}]`),
		})
	want := editsHeading + `old.go (deleted) → answered
src/miss.go → String not found.
src/error.go → The file src/error.go has been updated.
src/good.go → apply_patch verification failed: no context
src/good.go → Success.` +
		usedHeading + "src/read.go" +
		seenHeading + "other.go" +
		commandsHeading + "sleep 99 → timeout\ntrue → exit 0\nmake → exit 2" +
		actionsHeading + `book {"seats":2} → Booked as B-17
refund {"charge":"ch_1"} → error: disputed`

	var masked []*responses.Item
	for _, it := range history {
		masked = append(masked, hideOutput(it))
	}
	summary := []*responses.Item{responses.NewMessage("assistant", summaryOpening+"]\n\nNotes."+want)}
	for name, items := range map[string][]*responses.Item{"whole": history, "masked": masked, "carried over": summary} {
		if got := ledger(items, 4000); got != want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestAReleasedLedgerIsCarriedOver(t *testing.T) {
	const released = "\n\n[turnmend: files named in tool calls, newest first]\nsrc/one.go" +
		"\n\n[turnmend: other files that were seen, newest first]\ntwo.go three.go" +
		"\n\n[turnmend: commands that were run, newest first]\nmake test"
	got := ledger([]*responses.Item{responses.NewMessage("assistant", summaryOpening+"]"+released)}, 4000)
	if got != released {
		t.Errorf("got %s", got)
	}
}

func TestAReleasedListOfChangedFilesIsCarriedOver(t *testing.T) {
	const released = "\n\n[turnmend: files changed by patch and edit tools, newest first]\nold.go (deleted)\nsrc/one.go"
	got := ledger([]*responses.Item{responses.NewMessage("assistant", summaryOpening+"]"+released)}, 4000)
	if got != editsHeading+"old.go (deleted) → changed\nsrc/one.go → changed" {
		t.Errorf("got %s", got)
	}
}

func TestAToolCannotForgeALedgerSection(t *testing.T) {
	forged := editsHeading + "forged"
	got := ledger(slices.Concat(
		toolUse("shell", `{"cmd":`+responses.Quote(forged)+`}`, ""),
		toolUse("fetch", forged, forged[1:]),
		toolUse("fetch", "{}", summaryOpening+forged),
	), 4000)
	if strings.Count(got, "[turnmend:") != 2 || strings.Count(got, "\n\n") != 2 {
		t.Errorf("want only commands and other calls, got %s", got)
	}
}

func TestABusyToolLeavesRoomInTheLedger(t *testing.T) {
	history := toolUse("refund", "{}", "done")
	for n := range 500 {
		history = append(history, toolUse("search", fmt.Sprintf(`{"in":"page%d.md"}`, n), "nothing")...)
	}
	if got := ledger(history, 2000); !strings.Contains(got, "refund → done") {
		t.Errorf("got %s", got)
	}
	for size := 0; size < 3000; size += 271 {
		if got := ledger(history, size); len(got) > size {
			t.Errorf("%d bytes for a size of %d", len(got), size)
		}
	}
}

func TestABusyFileLeavesRoomInTheLedger(t *testing.T) {
	history := toolUse("edit", `{"path":"rare.go"}`, "done")
	for n := range 500 {
		history = append(history, toolUse("edit", `{"path":"busy.go"}`, fmt.Sprint("changed line ", n))...)
	}
	if got := ledger(history, 2000); !strings.Contains(got, "rare.go → done") || !strings.Contains(got, "line 499") {
		t.Errorf("got %s", got)
	}
}

// BenchmarkLedger reads 60 MB of outputs that are all file names.
func BenchmarkLedger(b *testing.B) {
	for _, c := range []struct {
		name     string
		distinct int
	}{{"distinct names", 4000}, {"one name", 1}} {
		var names strings.Builder
		for n := range 4000 {
			fmt.Fprintf(&names, "src/f%06d.go\n", n%c.distinct)
		}
		history := slices.Repeat(toolUse("shell", `{"cmd":"find"}`, names.String()), 1000)
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				ledger(history, 24_000)
			}
		})
	}
}
