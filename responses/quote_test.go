package responses_test

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/turnmend/turnmend/internal/testenv"
	"github.com/turnmend/turnmend/responses"
)

func joinedFrom(pieces ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 40), func(drawn []string) string { return strings.Join(drawn, "") })
}

func TestQuoteIsReadBackAndEscapesOnlyWhatItMust(t *testing.T) {
	texts := joinedFrom("a", "seven b", " ", "!", "#", "]", "/", `"`, `\`, "\n", "\b", "\x00", "\x1f", "\x7f", "é", "\ufffd", "😀", "\xff", "\xe2\x82")
	testenv.Property(t, func(t *rapid.T) {
		text := texts.Draw(t, "text")
		want, quoted := string([]rune(text)), responses.Quote(text)
		var back string
		if err := json.Unmarshal([]byte(quoted), &back); err != nil || back != want || !utf8.ValidString(quoted) {
			t.Fatalf("%q reads as %q (%v)", quoted, back, err)
		}
		if got := responses.Read(quoted).Str(); got != want {
			t.Fatalf("we read %q as %q", quoted, got)
		}
		if rare := strings.Count(text, "\x00") + strings.Count(text, "\x1f"); strings.Count(quoted, `\u`) != rare {
			t.Fatalf("%q has an escape that it does not need", quoted)
		}
	})
}

func TestRequotedIsTheQuoteOfTheText(t *testing.T) {
	spellings := joinedFrom("a", "é", "\xff", `\"`, `\\`, `\n`, `\/`, `\u000a`, `\u0001`, `\u00e9`, `\ud83d`, `\ude00`)
	testenv.Property(t, func(t *rapid.T) {
		v := responses.Read(`"` + spellings.Draw(t, "spelling") + `"`)
		if got, want := v.Requoted(), responses.Quote(v.Str()); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
	if got := responses.Read(`{"a":1}`).Requoted(); got != `""` {
		t.Errorf("an object gave %s", got)
	}
}

func TestMentionsFindsWholeKeysAndStringsWithinTheValue(t *testing.T) {
	v := responses.Read(`{"own":{"key":["deep",{"n":1234}],"text":"a word"},"later":"outside"}`).Get("own")
	for word, want := range map[string]bool{"key": true, "deep": true, "n": true, "word": false, "23": false, "own": false, "outside": false} {
		if v.Mentions(word) != want {
			t.Errorf("Mentions(%q) is not %v", word, want)
		}
	}
	if v.Get("absent").Mentions("key") {
		t.Error("a value that does not exist mentions a word")
	}
}
