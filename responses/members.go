package responses

import "strings"

// Add appends a member whose key the object does not have. It does not look for
// the key, so an object of any size is built in linear time.
func (o *Object) Add(key, raw string) *Object {
	o.changes = append(o.changes, change{key: key, raw: raw})
	return o
}

// MapObject returns an object's JSON with each member passed through change,
// which returns the member's new JSON, or "" to remove it. It takes linear time,
// and allocates nothing unless a member changes. What is no object comes back as it is.
func MapObject(object Value, change func(member Value) string) string {
	if !object.IsObject() {
		return object.Raw()
	}
	var out []byte
	text := object.doc.text
	from := object.node().start + 1
	for member := range object.All() {
		raw := change(member)
		if out == nil && raw != member.Raw() {
			out = []byte(text[object.node().start:from])
		}
		if out != nil && raw != "" {
			out = appendMember(out, text[from:member.node().start], raw, len(out) == len("{"))
		}
		from = member.node().end
	}
	if out == nil {
		return object.Raw()
	}
	return view(append(out, text[from:object.node().end]...))
}

// appendMember appends a value after its lead: what stood between it and the member
// before. A member that has become the first loses the lead's comma.
func appendMember(out []byte, lead, raw string, isFirst bool) []byte {
	if rest, hasComma := strings.CutPrefix(strings.TrimLeft(lead, " \t\r\n"), ","); isFirst && hasComma {
		lead = rest
	}
	return append(append(out, lead...), raw...)
}
