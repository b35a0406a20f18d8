package responses

// Add appends a member whose key the object does not have. It does not look for
// the key, so an object of any size is built in linear time.
func (o *Object) Add(key, raw string) *Object {
	o.changes = append(o.changes, change{key, raw, true})
	return o
}

// MapObject returns an object's JSON with each member passed through change,
// which returns the member's new JSON. It allocates nothing unless one changes.
// What is no object comes back as it is.
func MapObject(object Value, change func(member Value) string) string {
	if !object.IsObject() {
		return object.Raw()
	}
	var out []byte
	text := object.doc.text
	from := object.node().start
	for member := range object.All() {
		if raw := change(member); raw != member.Raw() {
			out = append(out, text[from:member.node().start]...)
			out = append(out, raw...)
			from = member.node().end
		}
	}
	if out == nil {
		return object.Raw()
	}
	return view(append(out, text[from:object.node().end]...))
}
