package sanitize_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/turnmend/turnmend/internal/simulator"
	"github.com/turnmend/turnmend/internal/simulator/histories"
	"github.com/turnmend/turnmend/internal/testenv"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

func mend(t rapid.TB, body string, options sanitize.Options) (*responses.Request, []sanitize.Repair) {
	t.Helper()
	request, err := responses.Parse(body)
	if err != nil {
		t.Fatal(err)
	}
	return sanitize.Mend(request, options)
}

func damaged(t *rapid.T) histories.History {
	return histories.Damaged(histories.Valid(histories.Options{MinTurns: 1}).Draw(t, "valid")).Draw(t, "damaged")
}

func anyOptions(t *rapid.T) sanitize.Options {
	return sanitize.Options{
		Profile: rapid.SampledFrom(responses.Profiles()).Draw(t, "profile"),
		IDs:     rapid.SampledFrom([]sanitize.IDPolicy{sanitize.IDsAuto, sanitize.IDsAuto, sanitize.IDsStrip}).Draw(t, "ids"),
		Purpose: rapid.SampledFrom([]sanitize.Purpose{sanitize.Turn, sanitize.Turn, sanitize.Summary}).Draw(t, "purpose"),
	}
}

func TestAValidHistoryIsUnchanged(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		body := string(histories.Respelled(histories.Valid(histories.Options{}).Draw(t, "valid").Body()).Draw(t, "body"))
		if mended, findings := mend(t, body, sanitize.Options{}); mended.String() != body || len(findings) > 0 {
			t.Fatalf("found %v, and made %s", findings, mended)
		}
	})
}

func TestTheSimulatorAcceptsAMendedHistory(t *testing.T) {
	learnt := sanitize.Options{Remedies: []sanitize.Remedy{quirk(responses.ShortCallIDs)}}
	testenv.Property(t, func(t *rapid.T) {
		h := damaged(t)
		mended, _ := mend(t, string(histories.Respelled(h.Body()).Draw(t, "body")), learnt)
		dialects := []string{"openai", "unique-call-ids"}
		if mended.Has(responses.Compaction) { // only its maker reads one
			dialects = dialects[:1]
		}
		for _, dialect := range dialects {
			if err := simulator.Validate([]byte(mended.String()), dialect, h.Knowledge); err != nil {
				t.Fatalf("%s: %v\n%s", dialect, err, mended)
			}
		}
	})
}

func TestMendingTwiceEqualsOnce(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		options := anyOptions(t)
		once, _ := mend(t, string(damaged(t).Body()), options)
		if twice, findings := mend(t, once.String(), options); len(findings) > 0 || twice.String() != once.String() {
			t.Fatalf("the second pass found %v in\n%s", findings, once)
		}
	})
}

func TestWhatACacheRemembersChangesNoRepair(t *testing.T) {
	// Only the items of whole sections are cached, so white space fills the last.
	padding := strings.Repeat(" ", 32<<10)
	testenv.Property(t, func(t *rapid.T) {
		cache := responses.NewCache(1 << 20)
		h := damaged(t)
		for range 4 {
			request, err := responses.Parse(string(h.Body()))
			if err != nil {
				t.Fatal(err)
			}
			body := request.With("input", strings.TrimSuffix(request.Get("input").Raw(), "]")+padding+"]").String()
			cached, err := cache.Parse("tenant", body)
			if err != nil {
				t.Fatal(err)
			}
			options := anyOptions(t)
			got, gotFindings := sanitize.Mend(cached, options)
			want, wantFindings := mend(t, body, options)
			if got.String() != want.String() || !reflect.DeepEqual(gotFindings, wantFindings) {
				t.Fatalf("found %v with the cache, and %v without", gotFindings, wantFindings)
			}
			if rapid.Bool().Draw(t, "grows") {
				h = histories.Continued(h).Draw(t, "continued")
			}
		}
	})
}

func TestNoTextIsLostOrChangesHands(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		h := damaged(t)
		mended, _ := mend(t, string(h.Body()), anyOptions(t))
		for _, text := range h.Texts() {
			holds := func(it *responses.Item) bool { return strings.Contains(it.Raw(), text.Marker) }
			if !strings.Contains(mended.String(), text.Marker) {
				t.Fatalf("%+v is not in\n%s", text, mended)
			}
			if text.Role == "tool" && slices.ContainsFunc(mended.Items(), func(it *responses.Item) bool { return holds(it) && it.Type == responses.Message }) {
				t.Fatalf("%+v became a message in\n%s", text, mended)
			}
		}
	})
}

func TestAppendingATurnKeepsThePrefix(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		h, options := damaged(t), anyOptions(t)
		before, _ := mend(t, string(h.Body()), options)
		after, _ := mend(t, string(histories.Continued(h).Draw(t, "continued").Body()), options)
		stable, end := before.Items(), len(before.Items())
		for end > 0 && stable[end-1].Origin < 0 && stable[end-1].IsOutput() {
			end--
		}
		if end > 0 && stable[end-1].ByModel() && stable[end-1].Origin >= 0 {
			stable = stable[:end] // the last stand-ins follow a reply that may go on
		}
		for at, it := range stable {
			if at >= len(after.Items()) || after.Items()[at].Raw() != it.Raw() {
				t.Fatalf("item %d moved:\n%s\n%s", at, before, after)
			}
		}
	})
}

// FuzzApply requires valid JSON, and no panic, whatever shape the items have.
func FuzzApply(f *testing.F) {
	for _, c := range ruleCases {
		f.Add(c.body(), uint8(len(c.name)))
	}
	f.Add(`{"input":[null,1,"x",[],{},{"type":5,"id":[],"call_id":{}},{"type":"message","content":[3,"x",{"type":"image_url"}]}],"tools":7}`, uint8(11))
	profiles := responses.Profiles()
	f.Fuzz(func(t *testing.T, body string, profile uint8) {
		request, err := responses.Parse(body)
		if err != nil {
			return
		}
		mended, findings := sanitize.Mend(request, sanitize.Options{Profile: profiles[int(profile)%len(profiles)], Purpose: sanitize.Purpose(profile >> 7)})
		if _, err := responses.Parse(mended.String()); err != nil && !strings.Contains(err.Error(), "nested") {
			t.Fatalf("made %s: %v", mended, err)
		}
		if len(findings) == 0 && mended != request {
			t.Fatalf("a silent edit made %s", mended)
		}
	})
}
