package responses_test

import (
	"encoding/json"
	"maps"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/turnmend/turnmend/responses"
)

func TestObject(t *testing.T) {
	edit := func(raw string) *responses.Object { return responses.Edit(responses.Read(raw)) }
	const spaced = "{ \"a\" : 1.0 ,\n\"\\u0062\":\"\\/\", \"c\": [ ] }"
	for name, c := range map[string]struct {
		object  *responses.Object
		want    string
		changed bool
	}{
		"empty": {responses.NewObject(), `{}`, false},
		"each type": {
			responses.NewObject().Str("s\"", "<\n").Int("i", -1).Bool("b", true).Null("n").Object("o", responses.NewObject().Raw("r", "[]")),
			`{"s\"":"<\n","i":-1,"b":true,"n":null,"o":{"r":[]}}`, true,
		},
		"set twice":              {responses.NewObject().Int("a", 1).Int("b", 2).Int("a", 3), `{"a":3,"b":2}`, true},
		"set and deleted":        {responses.NewObject().Int("a", 1).Delete("a"), `{}`, false},
		"what does not exist":    {edit("").Int("a", 1), `{"a":1}`, true},
		"what is no object":      {edit("[1]").Int("a", 1), `[1]`, false},
		"null":                   {edit("null").Int("a", 1), `null`, false},
		"only white space":       {edit("{ }").Int("a", 1), `{"a":1}`, true},
		"the same value":         {edit(spaced).Raw("a", "1.0").Delete("z"), spaced, false},
		"changed back":           {edit(spaced).Delete("a").Raw("a", "1.0"), spaced, false},
		"added":                  {edit(spaced).Int("d", 4), strings.TrimSuffix(spaced, "}") + `,"d":4}`, true},
		"an escaped key":         {edit(spaced).Int("b", 2), "{ \"a\" : 1.0 ,\n\"\\u0062\":2, \"c\": [ ]}", true},
		"the first deleted":      {edit(spaced).Delete("a"), "{\n\"\\u0062\":\"\\/\", \"c\": [ ]}", true},
		"the last deleted":       {edit(spaced).Delete("c"), "{ \"a\" : 1.0 ,\n\"\\u0062\":\"\\/\"}", true},
		"all deleted, one added": {edit(spaced).Delete("a").Delete("b").Delete("c").Int("d", 4), `{"d":4}`, true},
		"a comma in a key":       {edit(`{"a":1,"b,c":2}`).Delete("a"), `{"b,c":2}`, true},
		"a repeated key set":     {edit(`{"a":1,"b":2,"a":3}`).Int("a", 4), `{"b":2,"a":4}`, true},
		"a repeated key deleted": {edit(`{"a":1,"b":2,"a":3}`).Delete("a"), `{"b":2}`, true},
		"a repeated key left":    {edit(`{"a":1,"b":2,"a":3}`).Int("b", 4), `{"a":1,"b":4,"a":3}`, true},
		"filled":                 {edit(`{"a":null,"b":""}`).Fill("a", "1").Fill("b", "2").Fill("c", "3").Fill("c", "4"), `{"a":1,"b":"","c":3}`, true},
	} {
		if got := c.object.String(); got != c.want || c.object.Changed() != c.changed {
			t.Errorf("%s: got %s (changed: %t), want %s", name, got, c.object.Changed(), c.want)
		}
		if got := string(c.object.AppendJSON([]byte("x"))); got != "x"+c.want || c.object.Value().Raw() != c.want {
			t.Errorf("%s: appended %s, and the value is %s", name, got, c.object.Value().Raw())
		}
	}
}

func TestMapArrayAndMapObject(t *testing.T) {
	change := func(v responses.Value) string {
		switch v.Raw() {
		case "0":
			return ""
		case "1":
			return "true"
		}
		return v.Raw()
	}
	for given, want := range map[string][2]string{
		`[ 2, 3 ]`:                    {`[ 2, 3 ]`, `[ 2, 3 ]`},
		`[0, 1, [ 0 ], 2, 3, 4, 0]`:   {`[true,[ 0 ],2,3,4]`, `[0, 1, [ 0 ], 2, 3, 4, 0]`},
		`[0]`:                         {`[]`, `[0]`},
		`{ "a": 2 }`:                  {`{ "a": 2 }`, `{ "a": 2 }`},
		`{"a":0, "\u0062":1, "c":[]}`: {`{"a":0, "\u0062":1, "c":[]}`, `{ "\u0062":true, "c":[]}`},
		`{ "a":2 ,"b":0,"c":1 }`:      {`{ "a":2 ,"b":0,"c":1 }`, `{ "a":2,"c":true }`},
		`{"a":0,"b":0}`:               {`{"a":0,"b":0}`, `{}`},
		`0`:                           {`0`, `0`},
		``:                            {``, ``},
	} {
		v := responses.Read(given)
		if got := [2]string{responses.MapArray(v, change), responses.MapObject(v, change)}; got != want {
			t.Errorf("%s: got %s, want %s", given, got, want)
		}
	}
}

// rawMembers reads an object with encoding/json, and keeps the bytes of each value.
func rawMembers(t *testing.T, object string) map[string]string {
	t.Helper()
	var decoded map[string]json.RawMessage
	if err := json.Unmarshal([]byte(object), &decoded); err != nil {
		t.Fatalf("%s: %v", object, err)
	}
	members := map[string]string{}
	for key, raw := range decoded {
		members[key] = string(raw)
	}
	return members
}

// FuzzObject makes the same edits to an Object and to a map that encoding/json has read.
// Each byte of steps picks an operation and one of two keys.
func FuzzObject(f *testing.F) {
	f.Add(`{"a":1,"b":2}`, "a", "c", `[1, 2]`, []byte{0, 1, 2, 4, 5})
	f.Add(`{ "a" : null , "\u0061": "\/", "b,":{ } }`, "a", "b,", `"x"`, []byte{2, 1})
	f.Add("{\n}", "\"\n", "", `null`, []byte{0, 4, 1, 3})
	f.Add(`{"a":1,"b":2,"a":3}`, "a", "b", `1`, []byte{0, 3})
	f.Fuzz(func(t *testing.T, given, first, second, value string, steps []byte) {
		base, raw := responses.Read(given), responses.Read(value).Raw()
		isText := utf8.ValidString(given) && utf8.ValidString(first) && utf8.ValidString(second)
		if !base.IsObject() || raw == "" || !isText {
			return
		}
		want := rawMembers(t, base.Raw())
		object := responses.Edit(base)
		for _, step := range steps {
			key := [...]string{first, second}[step%2]
			switch step / 2 % 3 {
			case 0:
				object.Raw(key, raw)
				want[key] = raw
			case 1:
				object.Delete(key)
				delete(want, key)
			case 2:
				object.Fill(key, raw)
				if want[key] == "" || want[key] == "null" {
					want[key] = raw
				}
			}
			if got := object.Get(key).Raw(); got != want[key] {
				t.Fatalf("Get(%q) is %s, want %s", key, got, want[key])
			}
		}
		if got := rawMembers(t, object.String()); !maps.Equal(got, want) {
			t.Fatalf("got %s, want %v", object, want)
		}
		if object.Changed() == maps.Equal(want, rawMembers(t, base.Raw())) {
			t.Fatalf("%s became %s, and Changed is %t", given, object, object.Changed())
		}
	})
}
