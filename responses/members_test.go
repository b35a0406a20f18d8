package responses

import "testing"

func TestMapObjectKeepsWhatItDoesNotChange(t *testing.T) {
	object := Read(`[{ "a": 1, "b" :2,"c":1 }]`)
	for inner := range object.All() {
		got := MapObject(inner, func(member Value) string {
			if member.Raw() == "1" {
				return NewObject().Add(member.Key(), "true").Add("z", "[]").String()
			}
			return member.Raw()
		})
		if want := `{ "a": {"a":true,"z":[]}, "b" :2,"c":{"c":true,"z":[]} }`; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if got := MapObject(object, func(Value) string { return "0" }); got != object.Raw() {
		t.Errorf("an array became %s", got)
	}
}
