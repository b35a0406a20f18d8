package apierror

import (
	"strings"
	"testing"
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
