package responses_test

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/sys/cpu"
	"pgregory.net/rapid"

	"github.com/turnmend/turnmend/internal/testenv"
	"github.com/turnmend/turnmend/responses"
)

func decodeWithLibrary(t *testing.T, text string) (value any) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		t.Fatalf("encoding/json refuses %q: %v", text, err)
	}
	return value
}

func decodeWithIndex(v responses.Value) any {
	switch {
	case v.IsObject():
		object := map[string]any{}
		for member := range v.All() {
			if v.Get(member.Key()) == member {
				object[member.Key()] = decodeWithIndex(member)
			}
		}
		return object
	case v.IsArray():
		array := []any{}
		for element := range v.All() {
			array = append(array, decodeWithIndex(element))
		}
		return array
	case v.IsString():
		return v.Str()
	case v.IsTrue() || v.IsFalse():
		return v.IsTrue()
	case v.IsEmpty():
		return nil
	}
	return json.Number(v.Raw())
}

// FuzzIndex holds the index to encoding/json, so that we and a provider never read a body differently.
func FuzzIndex(f *testing.F) {
	for _, seed := range []string{
		`{"model":"m","input":[{"role":"user","content":"caf\u00e9 \ud83d\ude00 \ud83d \ud83dx\/\\"},{"\u0069d":"rs_1"}]}`,
		` {"a" : [ -0.5e+10, true,false,null,{"":{}} ],"b":{"k":1,"k":2}}` + "\r\n",
		`{"input":"\"\\\\"}`, `{"input":[1,"x",[],{"id":null}]}`, `"\u+123"`, `"\u1_23"`, "\"\x7f\x1f\"", `-`, `1.`, `[1,]`, `{"a"}`,
		`{"input":[{"id":"a","output":"` + strings.Repeat(`0123456\n\\\"`, 12) + `!\"#\u00e9"}]}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		value, err := responses.ParseValue(text)
		if valid := json.Valid([]byte(text)); valid != (err == nil) && (err == nil || !strings.Contains(err.Error(), "nested")) {
			t.Fatalf("encoding/json says valid=%v, and the index says %v", valid, err)
		}
		if err != nil || !utf8.ValidString(text) { // we pass on the bytes that encoding/json replaces
			return
		}
		want := decodeWithLibrary(t, text)
		if got := decodeWithIndex(value); !reflect.DeepEqual(got, want) {
			t.Fatalf("read as %#v, want %#v", got, want)
		}
		request, err := responses.Parse(text)
		if err != nil || !request.Get("input").IsArray() {
			return
		}
		// An edit must change what it names, and nothing else.
		items := slices.Clone(request.Items())
		for at, item := range want.(map[string]any)["input"].([]any) {
			if object, ok := item.(map[string]any); ok && at%2 == 0 {
				delete(object, "id")
				object["type"] = "message"
				items[at] = items[at].Without("id").With("type", `"message"`)
			}
		}
		if got := decodeWithLibrary(t, request.WithItems(items).String()); !reflect.DeepEqual(got, want) {
			t.Fatalf("edited to %#v, want %#v", got, want)
		}
	})
}

func TestStringsAreScannedAlikeOnAnyProcessor(t *testing.T) {
	defer func(has bool) { cpu.X86.HasAVX2 = has }(cpu.X86.HasAVX2)
	for _, processor := range []string{"this", "plain"} {
		t.Run(processor+"/bytes", everyByteAtEveryOffset)
		t.Run(processor+"/escapes", escapesAcrossBlocks)
		cpu.X86.HasAVX2 = false
	}
}

// The scanner reads a block at a time, and the last one in another way. So each
// byte is tried at each offset, both far from the end and near it.
func everyByteAtEveryOffset(t *testing.T) {
	for offset := range 80 {
		for b := range 256 {
			for _, before := range []string{"", `\`, `\\`} {
				for _, after := range []int{20, 70} {
					text := `["` + strings.Repeat("a", offset) + before + string([]byte{byte(b)}) + strings.Repeat("z", after) + `"]`
					if _, err := responses.ParseValue(text); (err == nil) != json.Valid([]byte(text)) {
						t.Fatalf("%q: got %v", text, err)
					}
				}
			}
		}
	}
}

func escapesAcrossBlocks(t *testing.T) {
	pieces := []string{`\\`, `\"`, `\n`, `\r`, `\/`, `\u00e9`, `\ud83d\ude00`, `","`, "a", "n", "é", "0123456789abcdef", strings.Repeat(`\\`, 33)}
	testenv.Property(t, func(t *rapid.T) {
		body := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 60).Draw(t, "pieces"), "")
		for offset := range 64 {
			text := `["` + strings.Repeat("a", offset) + body + `"]`
			var want, got []string
			if err := json.Unmarshal([]byte(text), &want); err != nil {
				t.Fatal(err)
			}
			value, err := responses.ParseValue(text)
			for element := range value.All() {
				got = append(got, element.Str())
			}
			if err != nil || !slices.Equal(got, want) {
				t.Fatalf("%s read as %q: %v", text, got, err)
			}
		}
	})
}
