package responses

// MapObject is [MapArray] for the members of an object. Unlike an [Object], it
// takes linear time however many members change.
func MapObject(object Value, change func(member Value) string) string {
	if !object.IsObject() {
		return object.Raw()
	}
	out := []byte{'{'}
	changed := false
	for member := range object.All() {
		raw := change(member)
		changed = changed || raw != member.Raw()
		if raw == "" {
			continue
		}
		if len(out) > len("{") {
			out = append(out, ',')
		}
		out = append(append(out, member.quotedKey()...), ':')
		out = append(out, raw...)
	}
	if !changed {
		return object.Raw()
	}
	return view(append(out, '}'))
}
