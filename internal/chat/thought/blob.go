package thought

import (
	"crypto/sha256"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

// A blob is these, joined by dots: the mark, the format's version, the owner,
// the field, a JSON object of all else in URL-safe base64, and the text. The
// text is not encoded, so that each turn can copy it as it is.
const (
	mark    = "turnmend-thought"
	version = "1"
)

var encoding = base64.RawURLEncoding

// An Owner names the model that a thought may go back to.
type Owner string

// OwnerOf returns the owner for a model at a host. The model counts, since a gateway has many providers behind it.
func OwnerOf(host, model string) Owner {
	sum := sha256.Sum256([]byte(strings.ToLower(host) + " " + model))
	return Owner(encoding.EncodeToString(sum[:9]))
}

// IsBlob reports whether an encrypted_content is from [Encode], of any version and owner.
func IsBlob(blob responses.Value) bool { return blob.HasPrefix(mark + ".") }

// Encode returns the JSON string for a reasoning item's encrypted_content.
func Encode(t Thought, owner Owner) string {
	rest := responses.NewObject().Raw("signature", t.Signature).Raw("blocks", t.Blocks).Raw("extra", t.Extra)
	if len(t.Calls) > 0 {
		calls := make([]string, len(t.Calls))
		for at, call := range t.Calls {
			calls[at] = responses.NewObject().Str("id", call.ID).Raw("extra", call.Extra).String()
		}
		rest.Raw("calls", responses.Array(calls...))
	}
	var packed string
	if rest.Changed() {
		packed = encoding.EncodeToString([]byte(rest.String()))
	}
	text := `"`
	if t.Text != "" {
		text = t.Text[1:]
	}
	return strings.Join([]string{`"` + mark, version, string(owner), string(t.Field), packed, text}, ".")
}

// Decode opens an encrypted_content. It reports false for one that is not ours,
// is damaged, is of a later version, or has another owner.
func Decode(blob responses.Value, owner Owner) (Thought, bool) {
	t, whose, ok := open(blob)
	if !ok || whose != owner {
		return Thought{}, false
	}
	return t, true
}

// Masked returns a blob with other words, for the same owner and field. It
// reports false for one that does not open, or whose thought is signed.
func Masked(blob responses.Value, words string) (string, bool) {
	t, owner, ok := open(blob)
	if !ok || t.IsSigned() {
		return "", false
	}
	return Encode(Thought{Field: t.Field, Text: responses.Quote(words)}, owner), true
}

// TextSize returns about how many bytes of text a blob holds, whoever owns it.
func TextSize(blob responses.Value) int {
	t, _, ok := open(blob)
	if !ok {
		return 0
	}
	return max(blob.TextSize()-(len(blob.Raw())-len(t.Text)), 0)
}

func open(blob responses.Value) (Thought, Owner, bool) {
	if !IsBlob(blob) {
		return Thought{}, "", false
	}
	pieces := strings.SplitN(blob.Raw(), ".", 6)
	isEscaped := func(piece string) bool { return strings.Contains(piece, `\`) }
	if len(pieces) < 6 || slices.ContainsFunc(pieces[:5], isEscaped) { // a client may escape any character
		pieces = strings.SplitN(responses.Quote(blob.Str()), ".", 6)
	}
	if len(pieces) < 6 || pieces[1] != version {
		return Thought{}, "", false
	}
	t := Thought{Field: Field(pieces[3]), Text: `"` + pieces[5]}
	isKnown := slices.Contains([]Field{"", ReasoningContent, Reasoning, Details, Content}, t.Field)
	if !isKnown || !t.unpack(pieces[4]) {
		return Thought{}, "", false
	}
	return t, Owner(pieces[2]), true
}

// unpack reads all but the field and the text, and reports whether it could.
func (t *Thought) unpack(packed string) bool {
	if packed == "" {
		return true
	}
	text, err := encoding.DecodeString(packed)
	rest := responses.Read(string(text))
	if err != nil || !rest.IsObject() {
		return false
	}
	t.Signature = rest.Get("signature").Raw()
	t.Blocks = rest.Get("blocks").Raw()
	t.Extra = rest.Get("extra").Raw()
	for call := range rest.Get("calls").All() {
		t.Calls = append(t.Calls, Call{ID: call.Get("id").Str(), Extra: call.Get("extra").Raw()})
	}
	return true
}
