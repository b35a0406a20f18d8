package faults

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/turnmend/turnmend/internal/testenv"
)

func TestEntriesAreWholeAndDistinct(t *testing.T) {
	for _, entry := range Catalogue() {
		if found, _ := Lookup(entry.Code); found != entry {
			t.Errorf("%s is listed twice", entry.Code)
		}
		if entry.Party == "" || !strings.HasSuffix(entry.Cause, ".") || !strings.HasSuffix(entry.Fix, ".") {
			t.Errorf("%s lacks a party, or a whole sentence", entry.Code)
		}
	}
	if entry, ok := Lookup("rate_limit_exceeded"); ok {
		t.Errorf("a provider's code gave %+v", entry)
	}
}

func TestErrorsPageIsCurrent(t *testing.T) {
	var table strings.Builder
	table.WriteString("| Code | Status | Fault | Cause | What to do |\n|---|---|---|---|---|\n")
	for _, e := range Catalogue() {
		status := "none"
		if e.Status != 0 {
			status = strconv.Itoa(e.Status)
		}
		fmt.Fprintf(&table, "| <a id=\"%[1]s\"></a>`%[1]s` | %s | %s | %s | %s |\n", e.Code, status, e.Party, e.Cause, e.Fix)
	}
	frame, err := os.ReadFile("testdata/errors.md.in")
	if err != nil {
		t.Fatal(err)
	}
	const notice = "<!-- Generated from internal/faults/testdata/errors.md.in and the code: UPDATE=1 go test ./internal/faults -->\n"
	testenv.Golden(t, "docs/errors.md", notice+strings.Replace(string(frame), "TABLE\n", table.String(), 1))
}
