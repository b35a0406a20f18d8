package compaction_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/responses"
)

var oldKey, newKey = bytes.Repeat([]byte{1}, 32), bytes.Repeat([]byte{2}, 32)

func sealer(tb testing.TB, keys ...[]byte) *compaction.Sealer {
	tb.Helper()
	s, err := compaction.NewSealer(keys...)
	if err != nil {
		tb.Fatal(err)
	}
	return s
}

func conversation() []*responses.Item {
	return slices.Concat([]*responses.Item{responses.NewMessage("developer", "Rule one.")}, toolLoop(2), []*responses.Item{user("Go.")}, chat(10))
}

func sealed(t *testing.T) *responses.Item {
	t.Helper()
	short, _, err := newRig(t).begin(conversation()).Compact(context.Background())
	if err != nil {
		t.Fatal(err)
	}
	return responses.NewItem(sealer(t, oldKey).Seal(short, conversation()))
}

func messages(request *responses.Request) (starts []string) {
	for _, it := range request.Items() {
		text := responses.Text(it.Get("content"))
		starts = append(starts, it.Type+" "+it.Role+" "+text[:min(len(text), 12)])
	}
	return starts
}

func TestNothingIsDoubledOrLostWhateverTheClientKeeps(t *testing.T) {
	item := sealed(t)
	next := user("Next.")
	var respelled []*responses.Item
	for _, it := range conversation() {
		if it.IsUser() {
			respelled = append(respelled, responses.NewItem(`{"role":"user","content":`+responses.Quote(responses.Text(it.Get("content")))+`}`))
		}
	}
	var want []string
	for _, kept := range [][]*responses.Item{nil, respelled, conversation(), slices.Concat(conversation()[:1], respelled)} {
		opened, err := sealer(t, newKey, oldKey).Unseal(request(t, "", slices.Concat(kept, []*responses.Item{item, next})), nil)
		if err != nil {
			t.Fatal(err)
		}
		if want == nil {
			want = messages(opened)
			wantText(t, opened.String(), true, "Rule one.", "SUMMARY-1.", "Question 3.", "Answer 9.", "read1.go", "Next.")
			wantText(t, opened.String(), false, "Answer 3.", "compaction")
		}
		if got := messages(opened); !slices.Equal(got, want) {
			t.Errorf("with %d items kept, got\n%q, want\n%q", len(kept), got, want)
		}
	}
}

func TestAFirstMessageThatWasCutIsNotDoubled(t *testing.T) {
	pictures := strings.Repeat(`,{"type":"input_image","image_url":"data:image/png;base64,AAAA"}`, 8)
	for name, first := range map[string]*responses.Item{
		"text":     user(long("task", 8000)),
		"pictures": responses.NewItem(`{"role":"user","content":[{"type":"input_text","text":"START-task."}` + pictures + `]}`),
	} {
		history := slices.Concat([]*responses.Item{first}, chat(10)[1:])
		short, _, err := newRig(t).begin(history).Compact(t.Context())
		if err != nil || short[0].Raw() == first.Raw() {
			t.Fatalf("%s: it was not cut: %v", name, err)
		}
		item := responses.NewItem(sealer(t, oldKey).Seal(short, history))
		for _, c := range []struct {
			kept []*responses.Item
			want *responses.Item
		}{
			{nil, short[0]},
			{[]*responses.Item{user(long("other", 8000))}, short[0]},
			{history[:1], first},
			{history, first},
		} {
			opened, err := sealer(t, oldKey).Unseal(request(t, "", slices.Concat(c.kept, []*responses.Item{item})), nil)
			if err != nil {
				t.Fatal(err)
			}
			if text := opened.String(); strings.Count(text, "START-task.") != 1 || !strings.Contains(text, c.want.Raw()) {
				t.Errorf("%s, with %d items kept: got %q", name, len(c.kept), messages(opened))
			}
		}
	}
}

func TestTheClientsCurrentInstructionsReplaceTheSealedOnes(t *testing.T) {
	opened, err := sealer(t, oldKey).Unseal(request(t, "", []*responses.Item{responses.NewMessage("developer", "Rule two."), sealed(t)}), nil)
	if err != nil {
		t.Fatal(err)
	}
	wantText(t, opened.String(), false, "Rule one.")
}

func TestAnItemThatWillNotOpenSaysWhy(t *testing.T) {
	item := sealed(t)
	open := func(s *compaction.Sealer, it *responses.Item) error {
		_, err := s.Unseal(request(t, "", []*responses.Item{it}), nil)
		return err
	}
	withBlob := func(blob string) *responses.Item {
		return item.Without("id").With("encrypted_content", responses.Quote(blob))
	}
	blob := item.Blob()
	s := sealer(t, oldKey)
	for _, c := range []struct{ got, want error }{
		{open(sealer(t, newKey), item), compaction.ErrUnknownKey},
		{open(nil, item), compaction.ErrUnknownKey},
		{open(s, withBlob(strings.Replace(blob, ".1.", ".2.", 1))), compaction.ErrNewerVersion},
		{open(s, withBlob(blob[:len(blob)/2])), compaction.ErrChanged},
		{open(s, item.With("encrypted_content", `"gAAAA"`)), compaction.ErrChanged},
	} {
		if !errors.Is(c.got, c.want) {
			t.Errorf("got %v, want %v", c.got, c.want)
		}
	}
	for at := range blob {
		if changed := blob[:at] + string(blob[at]^1) + blob[at+1:]; open(s, withBlob(changed)) == nil {
			t.Fatalf("a change at byte %d went unnoticed", at)
		}
	}
	theirs := request(t, "", []*responses.Item{withBlob("gAAAAtheirs")})
	if opened, err := s.Unseal(theirs, nil); err != nil || opened != theirs {
		t.Errorf("a provider's item was touched: %v", err)
	}
}

// Clients hold these items for as long as they keep their conversations. Add a
// fixture for each new version, and never change one.
func TestEveryReleasedVersionOfASealedItemOpens(t *testing.T) {
	for _, fixture := range []struct{ path, version, releasedIn string }{
		{"testdata/sealed-v1.json", "1", "9cd4949"},
	} {
		t.Run("version "+fixture.version+" of commit "+fixture.releasedIn, func(t *testing.T) {
			raw, err := os.ReadFile(fixture.path)
			if err != nil {
				t.Fatal(err)
			}
			item := responses.NewItem(string(raw))
			if !strings.HasPrefix(item.Blob(), "turnmend."+fixture.version+".") {
				t.Fatalf("%s is of another version", fixture.path)
			}
			opened, err := sealer(t, oldKey).Unseal(request(t, "", append(conversation(), item)), nil)
			if err != nil {
				t.Fatal(err)
			}
			if len(opened.Items()) != 17 {
				t.Fatalf("got %q", messages(opened))
			}
			wantText(t, opened.String(), true, "Rule one.", "SUMMARY-1.", "Question 3.", "Answer 9.")
		})
	}
}

// FuzzUnseal tries both the envelope, and contents that were sealed with the right key.
func FuzzUnseal(f *testing.F) {
	s := sealer(f, oldKey)
	f.Add(responses.NewItem(s.Seal(chat(0), chat(1))).Blob(), `{"input":[{"role":"developer","content":"a"},{"role":"user","content":"b"},7,{"id":"rs_1"}]}`)
	f.Add("turnmend.99999999999999999999.", `{"input":"x"}`)
	f.Fuzz(func(t *testing.T, blob, body string) {
		forged := responses.NewItem(`{"type":"compaction","id":"cmp_turnmend","encrypted_content":` + responses.Quote(blob) + `}`)
		if opened, err := s.Unseal(request(t, "", []*responses.Item{forged}), nil); err == nil && opened.String() != request(t, "", chat(0)).String() {
			t.Fatalf("%q opened as %s", blob, opened)
		}
		given, err := responses.Parse(body)
		if err != nil {
			return
		}
		opened, err := s.Unseal(given.WithItems([]*responses.Item{responses.NewItem(s.Seal(given.Items(), given.Items()))}), nil)
		if err != nil || opened.String() != given.WithItems(respaced(given.Items())).String() {
			t.Fatalf("%s came back as %v, %v", body, opened, err)
		}
	})
}

// respaced returns copies that are joined with no whitespace between them.
func respaced(items []*responses.Item) (copies []*responses.Item) {
	for _, it := range items {
		copies = append(copies, responses.NewItem(it.Raw()))
	}
	return copies
}
