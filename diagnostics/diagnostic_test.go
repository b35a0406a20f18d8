package diagnostics

import (
	"bytes"
	"encoding/json"
	"log/slog"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/internal/testenv"
)

func TestDiagnosticHoldsNoContent(t *testing.T) {
	r := rejection.Read(400, []byte(`{"error":{"message":"Item with id 'rs_SECRET' not found: SECRET words",`+
		`"param":"input[0].SECRET","code":"said SECRET words","type":"SECRET`+strings.Repeat("t", 9000)+`"}}`))
	r.ResponseID, r.ResponseStatus, r.Event = "a SECRET", "a SECRET", "a SECRET"
	d := NewDiagnostic(r, Context{Kind: "a SECRET", ItemType: "a SECRET", ItemIndex: -1})
	recorded, err := json.Marshal(d)
	if err != nil || d.Reason != rejection.ItemNotFound || bytes.Contains(recorded, []byte("SECRET")) || d.ItemIndex != nil {
		t.Errorf("recorded %s, %v", recorded, err)
	}
}

func TestLogAndJSONHaveTheSameFields(t *testing.T) {
	d := NewDiagnostic(
		rejection.Rejection{Reason: rejection.Unknown, Status: 200, Code: "c", Type: "t", Event: "e", ResponseID: "r", ResponseStatus: "s", Fingerprint: "f"},
		Context{RequestID: "i", Upstream: "u", Kind: KindTurn, Model: "m", ProviderRequestID: "p", ItemType: "message", Action: Resent, Client: "c", TraceID: "t"})
	d.CompactionFailure = "empty"
	d.Outcome = Refused
	var line bytes.Buffer
	slog.New(slog.NewJSONHandler(&line, nil)).Info("", "D", d)
	encoded, _ := json.Marshal(d)

	var logged struct{ D map[string]any }
	var want map[string]any
	if json.Unmarshal(line.Bytes(), &logged) != nil || json.Unmarshal(encoded, &want) != nil || len(want) != reflect.TypeOf(d).NumField() {
		t.Fatalf("not every field is set in %s", encoded)
	}
	delete(want, "time")
	if !reflect.DeepEqual(logged.D, want) {
		t.Errorf("logged %v, want %v", logged.D, want)
	}
}

func TestOutsideStringsAreCutOnARune(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		model := strings.Repeat(rapid.StringOf(rapid.RuneFrom([]rune("aé€😀"))).Draw(t, "unit"), rapid.IntRange(1, 100).Draw(t, "times"))
		got := NewDiagnostic(rejection.Rejection{}, Context{Model: model}).Model
		kept, marked := strings.CutSuffix(got, truncatedMark)
		if len(got) > 256 || !utf8.ValidString(got) || !strings.HasPrefix(model, kept) || marked != (len(model) > 256) || !marked && got != model {
			t.Fatalf("%q became %q", model, got)
		}
	})
	if got := NewDiagnostic(rejection.Rejection{}, Context{Model: "a\nb\x1b\xff"}).Model; got != "a�b��" {
		t.Errorf("control characters became %q", got)
	}
}

func FuzzNewDiagnostic(f *testing.F) {
	f.Add([]byte(`{"error":{"message":"no","code":"\ud800` + strings.Repeat("é", 500) + `","param":"input[3].id"}}`))
	f.Add([]byte(`{"type":"response.failed","response":{"id":"` + strings.Repeat("\xff", 900) + `","error":{"message":"no"}}}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		for _, attr := range NewDiagnostic(rejection.Read(400, body), Context{}).LogValue().Group() {
			if value := attr.Value.String(); len(value) > maxRecorded || !utf8.ValidString(value) {
				t.Errorf("%s is recorded as %q", attr.Key, value)
			}
		}
	})
}
