package apierror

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
	const notice = "<!-- Generated from internal/apierror/testdata/errors.md.in and the code: UPDATE=1 go test ./internal/apierror -->\n"
	testenv.Golden(t, "docs/errors.md", notice+strings.Replace(string(frame), "TABLE\n", table.String(), 1))
}

func TestEachMessageIsRecognized(t *testing.T) {
	for _, e := range declared {
		if e.Message == "" || e == StreamBroke {
			continue
		}
		for _, message := range []string{e.Message, StreamBroke.With(e.Message).Message} {
			if found, _ := Recognize(message); found != e {
				t.Errorf("%q was taken for %v", message, found)
			}
		}
	}
	if found, ok := Recognize("Rate limit reached."); ok {
		t.Errorf("a provider's message gave %s", found.Code)
	}
}
