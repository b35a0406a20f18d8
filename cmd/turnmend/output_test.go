package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/turnmend/turnmend/responses"
)

// unruly would clear a screen, turn text around, and hide a letter.
const unruly = "é 世界 \x1b[2J \u009b2J \r \u202e \U000e0041 \x7f"

func TestPrintableEscapesOnlyWhatATerminalActsOn(t *testing.T) {
	if got, want := printable(unruly+"\n"), `é 世界 \x1b[2J \u009b2J \r \u202e \U000e0041 \x7f`+"\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPrintableJSONKeepsItsMeaning(t *testing.T) {
	text := printableJSON(responses.Quote(unruly))
	var back string
	if err := json.Unmarshal([]byte(text), &back); err != nil || back != unruly || printable(text) != text {
		t.Errorf("%q reads as %q, %v", text, back, err)
	}
}

func TestAnItemsTypeCannotForgeALine(t *testing.T) {
	var out strings.Builder
	err := report{Findings: []finding{{Index: new(0), Type: "x\n" + unruly, Rule: "r"}}}.print(&out, false)
	if text := out.String(); err != nil || printable(text) != text || strings.Count(text, "\n") != 3 {
		t.Errorf("%q, %v", text, err)
	}
}
