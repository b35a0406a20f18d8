package thought

import (
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/turnmend/turnmend/responses"
)

var (
	owner = OwnerOf("api.example", "m")
	full  = Thought{
		Field: Content, Text: `"One. \"Two\" é\n"`, Signature: `"S"`, Blocks: `[{"data":"D"}]`, Extra: `{"a":1}`,
		Calls: []Call{{"a", `{"b":2}`}, {ID: "b"}},
	}
)

func TestVersion1StillOpens(t *testing.T) {
	fixture, err := os.ReadFile("testdata/v1.json")
	if err != nil {
		t.Fatal(err)
	}
	for _, blob := range []string{string(fixture), Encode(full, owner), strings.ReplaceAll(string(fixture), ".", `\u002e`)} {
		if got, ok := Decode(responses.Read(blob), owner); !ok || !reflect.DeepEqual(got, full) {
			t.Errorf("%s opened as %+v", blob, got)
		}
	}
}

func TestOnlyTheOwnersSoundBlobOpens(t *testing.T) {
	blob := Encode(full, owner)
	for _, other := range []string{
		Encode(full, OwnerOf("other.example", "m")), Encode(full, OwnerOf("api.example", "n")), `"gAAAAAB"`, "null", blob[:40] + `"`,
		strings.Replace(blob, ".1.", ".2.", 1), strings.Replace(blob, ".content.", ".role.", 1), strings.Replace(blob, ".content.", ".content.A", 1),
	} {
		if got, ok := Decode(responses.Read(other), owner); ok {
			t.Errorf("%s opened as %+v", other, got)
		}
	}
}

func TestACallFindsItsSignature(t *testing.T) {
	for _, c := range []struct {
		position int
		id, want string
	}{{0, "a", `{"b":2}`}, {1, "a", `{"b":2}`}, {0, "renamed", `{"b":2}`}, {0, "b", ""}, {2, "c", ""}} {
		if got := full.CallExtra(c.position, c.id); got != c.want {
			t.Errorf("call %q at %d got %q", c.id, c.position, got)
		}
	}
}

func TestOnlyUnsignedThoughtsAreMasked(t *testing.T) {
	if _, ok := Masked(responses.Read(Encode(full, owner)), "x"); ok {
		t.Error("a signed thought was masked")
	}
	blob, _ := Masked(responses.Read(Encode(Thought{Field: Details, Text: `"long"`, Blocks: `[{"text":"long"}]`}, owner)), "x")
	masked, _ := Decode(responses.Read(blob), owner)
	if key, value := masked.Member(); key != "reasoning_details" || value != `[{"type":"reasoning.text","text":"x"}]` {
		t.Errorf("it goes back as %s: %s", key, value)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(Encode(full, owner))
	f.Fuzz(func(t *testing.T, blob string) {
		got, _ := Decode(responses.Read(blob), owner)
		_, member := got.Member()
		for _, raw := range []string{member, got.Part(), got.Extra, got.CallExtra(0, "a")} {
			if raw != "" && !responses.Read(raw).Exists() {
				t.Errorf("%q is not JSON", raw)
			}
		}
	})
}
