package reply

import (
	"slices"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

// A field is a key and the JSON of its value.
type field struct{ key, value string }

// A patch collects changes to a JSON object, and writes them in one pass.
type patch struct {
	responses.Value
	changes []field
}

func (p *patch) set(key, value string) {
	if p.Get(key).Raw() == value {
		return
	}
	p.changes = slices.DeleteFunc(p.changes, func(f field) bool { return f.key == key })
	p.changes = append(p.changes, field{key, value})
}

// fill sets the fields that are absent, and those that are null and may not be.
func (p *patch) fill(fields ...field) {
	for _, f := range fields {
		if isNull(p.Get(f.key)) {
			p.set(f.key, f.value)
		}
	}
}

func isNull(v responses.Value) bool { return !v.Exists() || v.Raw() == "null" }

// String returns the object with its changes. What is no object comes back as it is.
func (p *patch) String() string {
	if len(p.changes) == 0 || !p.IsObject() {
		return p.Raw()
	}
	members := make([]string, 0, len(p.changes)+8)
	for member := range p.All() {
		if !slices.ContainsFunc(p.changes, func(f field) bool { return f.key == member.Key() }) {
			members = append(members, responses.Quote(member.Key())+":"+member.Raw())
		}
	}
	for _, f := range p.changes {
		members = append(members, `"`+f.key+`":`+f.value)
	}
	return "{" + strings.Join(members, ",") + "}"
}

// withDefaults returns an object's JSON with the fields that it lacks.
func withDefaults(v responses.Value, fields ...field) string {
	p := patch{Value: v}
	p.fill(fields...)
	return p.String()
}

// parse indexes JSON. What is not JSON gives a Value that does not exist.
func parse(text string) responses.Value {
	v, _ := responses.ParseValue(text)
	return v
}
