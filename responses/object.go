package responses

import (
	"slices"
	"strconv"
	"strings"
)

// An Object writes a JSON object: a new one, or one that was read, with some
// members changed. What is not changed keeps its bytes and its place, and new
// members follow in the order in which they were set. Where a key that is
// changed is repeated, only its last member stays.
//
//	responses.NewObject().Str("type", "message").Int("index", 2).String()
//	responses.Edit(item.Value).Delete("id").Fill("summary", "[]").String()
type Object struct {
	base    Value
	changes []change
}

// A change is a member's new JSON, which is "" if the member is deleted.
type change struct {
	key, raw string
	given    Value   // the member that it replaces, if the base has one
	inner    *Object // from In: it stands for raw
	opened   bool    // In made the change, so only inner can differ from the base
}

func (c *change) matters() bool { return !c.opened || c.inner.Changed() }

func (c *change) appendJSON(out []byte) []byte {
	if c.inner != nil {
		return c.inner.AppendJSON(out)
	}
	return append(out, c.raw...)
}

// NewObject returns an object with no members.
func NewObject() *Object { return &Object{} }

// Edit returns an object that starts as v. A value that does not exist starts
// as {}. Any other that is no object takes no change, and is written as it is.
func Edit(v Value) *Object { return &Object{base: v} }

// Raw sets a member to a value that is JSON already. An empty one deletes it.
func (o *Object) Raw(key, raw string) *Object {
	if o.base.Exists() && !o.base.IsObject() {
		return o
	}
	given := o.base.Get(key)
	at := o.changeOf(key)
	switch {
	case given.Raw() == raw && at >= 0:
		o.changes = slices.Delete(o.changes, at, at+1)
	case given.Raw() == raw:
	case at >= 0:
		o.changes[at] = change{key: key, raw: raw, given: given}
	default:
		if o.changes == nil {
			o.changes = make([]change, 0, 4)
		}
		o.changes = append(o.changes, change{key: key, raw: raw, given: given})
	}
	return o
}

// Str sets a member to a string.
func (o *Object) Str(key, text string) *Object { return o.Raw(key, Quote(text)) }

// Int sets a member to a whole number.
func (o *Object) Int(key string, n int) *Object { return o.Raw(key, strconv.Itoa(n)) }

// Bool sets a member to true or false.
func (o *Object) Bool(key string, b bool) *Object { return o.Raw(key, strconv.FormatBool(b)) }

// Null sets a member to null.
func (o *Object) Null(key string) *Object { return o.Raw(key, "null") }

// Object sets a member to another object, as that is now.
func (o *Object) Object(key string, inner *Object) *Object { return o.Raw(key, inner.String()) }

// Delete removes a member.
func (o *Object) Delete(key string) *Object { return o.Raw(key, "") }

// Fill is Raw for a member that is absent or null. It leaves any other alone.
func (o *Object) Fill(key, raw string) *Object {
	if has := o.rawOf(key); has == "" || has == "null" {
		o.Raw(key, raw)
	}
	return o
}

// Get returns a member as it is now.
func (o *Object) Get(key string) Value {
	at := o.changeOf(key)
	if at < 0 {
		return o.base.Get(key)
	}
	if inner := o.changes[at].inner; inner != nil {
		return inner.Value()
	}
	return Read(o.changes[at].raw)
}

// In returns a member that is an object, to be edited in place, or else nil.
// However often it is edited, it is copied only when the whole is written.
func (o *Object) In(key string) *Object {
	at := o.changeOf(key)
	if at >= 0 && o.changes[at].inner != nil {
		return o.changes[at].inner
	}
	member := o.Get(key)
	if !member.IsObject() {
		return nil
	}
	inner := Edit(member)
	if at >= 0 {
		o.changes[at].inner = inner
	} else {
		o.changes = append(o.changes, change{key: key, raw: member.Raw(), given: member, inner: inner, opened: true})
	}
	return inner
}

// Changed reports whether the object differs from what it started as.
func (o *Object) Changed() bool {
	for at := range o.changes {
		if o.changes[at].matters() {
			return true
		}
	}
	return false
}

// Value returns the object as it is now, indexed.
func (o *Object) Value() Value {
	if o.base.Exists() && !o.Changed() {
		return o.base
	}
	return mustScan(o.String())
}

// String returns the object's JSON.
func (o *Object) String() string {
	if o.base.Exists() && !o.Changed() {
		return o.base.Raw()
	}
	size := len(o.base.Raw()) + len("{}")
	for _, c := range o.changes {
		size += len(c.key) + len(c.raw) + len(`,"":`)
		if c.inner == nil { // what a value takes the place of may be most of the base
			size -= len(c.given.Raw())
		}
	}
	return view(o.AppendJSON(make([]byte, 0, size)))
}

// AppendJSON appends the object's JSON to a buffer.
func (o *Object) AppendJSON(out []byte) []byte {
	if o.base.Exists() && !o.Changed() {
		return append(out, o.base.Raw()...)
	}
	out = append(out, '{')
	opened := len(out)
	out = o.appendBase(out)
	for at := range o.changes {
		c := &o.changes[at]
		if c.given.Exists() {
			continue
		}
		if len(out) > opened {
			out = append(out, ',')
		}
		out = append(AppendQuoted(out, c.key), ':')
		out = c.appendJSON(out)
	}
	return append(out, '}')
}

// appendBase appends the members that the object started with and still has, with the white space before each.
func (o *Object) appendBase(out []byte) []byte {
	if o.base.IsEmpty() {
		return out
	}
	text := o.base.doc.text
	from := o.base.node().start + 1
	if !slices.ContainsFunc(o.changes, func(c change) bool { return c.given.Exists() }) {
		return append(out, text[from:o.base.node().end-1]...)
	}
	opened := len(out)
	for member := range o.base.All() {
		n := member.node()
		lead := text[from:n.start] // a comma, the key and the colon
		from = n.end
		now := change{raw: member.Raw()}
		if at := o.changeOf(member.Key()); at >= 0 {
			now = o.changes[at]
			if isRepeat := member != now.given; isRepeat {
				continue
			}
		}
		if now.raw == "" {
			continue
		}
		out = now.appendJSON(appendMember(out, lead, "", len(out) == opened))
	}
	return out
}

func (o *Object) changeOf(key string) int {
	for at := range o.changes {
		if o.changes[at].key == key {
			return at
		}
	}
	return -1
}

func (o *Object) rawOf(key string) string {
	if at := o.changeOf(key); at >= 0 {
		return o.changes[at].raw
	}
	return o.base.Get(key).Raw()
}

// Array returns a JSON array of values that are JSON already.
func Array(values ...string) string {
	return "[" + strings.Join(values, ",") + "]"
}

// MapArray returns an array's JSON with each element passed through change,
// which returns the element's new JSON, or "" to remove it. What is no array comes back as it is.
func MapArray(array Value, change func(element Value) string) string {
	if !array.IsArray() {
		return array.Raw()
	}
	var few [4]string
	elements := few[:0]
	changed := false
	for element := range array.All() {
		raw := change(element)
		changed = changed || raw != element.Raw()
		if raw != "" {
			elements = append(elements, raw)
		}
	}
	if !changed {
		return array.Raw()
	}
	return Array(elements...)
}
