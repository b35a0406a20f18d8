package responses

import (
	"iter"
	"slices"
	"strconv"
	"unicode/utf8"
)

// A Value is one JSON value of an indexed document. The zero Value does not
// exist, and every method takes it. Strings that a Value returns may share
// memory with the whole document: clone those that outlive it.
type Value struct {
	doc *document
	at  uint32
}

// ParseValue indexes any JSON text, within MaxDepth and MaxValues.
func ParseValue(text string) (Value, error) {
	return scan(text, MaxDepth, MaxValues, nil)
}

// Read is ParseValue for text that may be anything. What is not JSON gives a Value that does not exist.
func Read(text string) Value {
	v, _ := ParseValue(text)
	return v
}

// mustScan indexes JSON that was put together from valid parts. Its limits
// leave room for an edit to a value that was just inside ParseValue's.
func mustScan(text string) Value {
	v, err := scan(text, 4*MaxDepth, 8*MaxValues, nil)
	if err != nil {
		panic("responses: an edit is not JSON: " + err.Error())
	}
	return v
}

func (v Value) node() *node { return &v.doc.nodes[v.at] }

func (v Value) first() byte {
	if v.doc == nil {
		return 0
	}
	return v.doc.text[v.node().start]
}

// Exists reports whether the value is there at all, null included.
func (v Value) Exists() bool { return v.doc != nil }

// IsString reports whether the value is a string.
func (v Value) IsString() bool { return v.first() == '"' }

// IsArray reports whether the value is an array.
func (v Value) IsArray() bool { return v.first() == '[' }

// IsObject reports whether the value is an object.
func (v Value) IsObject() bool { return v.first() == '{' }

// IsTrue reports whether the value is the literal true.
func (v Value) IsTrue() bool { return v.first() == 't' }

// IsFalse reports whether the value is the literal false.
func (v Value) IsFalse() bool { return v.first() == 'f' }

// IsNumber reports whether the value is a number.
func (v Value) IsNumber() bool { return v.first() == '-' || v.first()-'0' < 10 }

// IsNull reports whether the value is absent or null.
func (v Value) IsNull() bool { return v.first() == 0 || v.first() == 'n' }

// IsEmpty reports whether the value is absent, null, "", [] or {}.
func (v Value) IsEmpty() bool {
	switch v.first() {
	case 0, 'n':
		return true
	case '"':
		return len(v.Raw()) == len(`""`)
	case '[', '{':
		return v.node().size == 1
	}
	return false
}

// Raw returns the value's JSON as it was written.
func (v Value) Raw() string {
	if v.doc == nil {
		return ""
	}
	n := v.node()
	return v.doc.text[n.start:n.end]
}

// Str returns a string's text, and "" for any other value.
func (v Value) Str() string {
	if !v.IsString() {
		return ""
	}
	return unquote(v.Raw(), v.node().backslashes > 0)
}

// Requoted returns Quote(v.Str()). A string that is spelled so already is not decoded.
func (v Value) Requoted() string {
	if v.IsString() && !v.node().hasOptional && utf8.ValidString(v.Raw()) {
		return v.Raw()
	}
	return Quote(v.Str())
}

// Mentions reports whether a word, spelled with no escapes, is a whole key or
// a whole string anywhere in the value. It reads no text of another length.
func (v Value) Mentions(word string) bool {
	if v.doc == nil {
		return false
	}
	text := v.doc.text
	isWord := func(start, end uint32) bool {
		return int(end-start) == len(word)+len(`""`) && text[start] == '"' && text[start+1:end-1] == word
	}
	nodes := v.doc.nodes[v.at : v.at+v.node().size]
	for at := range nodes {
		n := &nodes[at]
		if isWord(n.start, n.end) || at > 0 && isWord(n.key, n.keyEnd) {
			return true
		}
	}
	return false
}

// HasPrefix reports whether the value is a string that starts with a prefix,
// without decoding the rest of it.
func (v Value) HasPrefix(prefix string) bool {
	if !v.IsString() {
		return false
	}
	rest := v.Raw()[1:]
	for _, want := range prefix {
		r, width := utf8.DecodeRuneInString(rest)
		if r == '"' {
			return false
		}
		if r == '\\' {
			r, width = readEscape(rest)
		}
		rest = rest[width:]
		if r != want {
			return false
		}
	}
	return true
}

// TextSize returns about len(v.Str()), without decoding the string.
func (v Value) TextSize() int {
	if !v.IsString() {
		return 0
	}
	size := len(v.Raw()) - len(`""`) - int(v.node().backslashes)
	for _, at := range v.optionalEscapes() {
		if v.doc.text[at+1] == 'u' {
			size -= 3 // it stands for one to three bytes
		}
	}
	return size
}

// optionalEscapes returns the document offsets of a string's \u and \/ escapes.
func (v Value) optionalEscapes() []uint32 {
	n := v.node()
	if !n.hasOptional {
		return nil
	}
	return v.doc.optionalBetween(n.start, n.end)
}

func (d *document) optionalBetween(start, end uint32) []uint32 {
	from, _ := slices.BinarySearch(d.optional, start)
	to, _ := slices.BinarySearch(d.optional, end)
	return d.optional[from:to]
}

// appendCanonical appends a string's JSON with no more escapes than it needs.
func (v Value) appendCanonical(out []byte) []byte {
	text := v.doc.text[:v.node().end]
	from := v.node().start
	for _, at := range v.optionalEscapes() {
		if at >= from { // or it is the second half of a surrogate pair
			r, width := readEscape(text[at:])
			out = appendEscaped(append(out, text[from:at]...), r)
			from = at + uint32(width)
		}
	}
	return append(out, text[from:]...)
}

// Int returns a number's whole part, and 0 for any other value.
func (v Value) Int() int {
	if !v.IsNumber() {
		return 0
	}
	if n, err := strconv.Atoi(v.Raw()); err == nil && n == int(int32(n)) {
		return n
	}
	f, err := strconv.ParseFloat(v.Raw(), 64)
	if err != nil || f > 1<<53 || f < -1<<53 {
		return 0
	}
	return int(f)
}

// Key returns the name that the value has in its object.
func (v Value) Key() string {
	if v.doc == nil {
		return ""
	}
	n := v.node()
	if n.keyEnd == 0 {
		return ""
	}
	return unquote(v.quotedKey(), n.keyEscaped)
}

// quotedKey returns the key of an object's member as it stands in the text.
func (v Value) quotedKey() string {
	n := v.node()
	return v.doc.text[n.key:n.keyEnd]
}

// All yields an array's elements or an object's members.
func (v Value) All() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if v.doc == nil {
			return
		}
		nodes := v.doc.nodes
		for at, end := v.at+1, v.at+nodes[v.at].size; at < end; at += nodes[at].size {
			if !yield(Value{v.doc, at}) {
				return
			}
		}
	}
}

// Get returns an object's member. Of two with one name it returns the last,
// as most servers do.
func (v Value) Get(key string) Value {
	var found Value
	if !v.IsObject() {
		return found
	}
	nodes := v.doc.nodes[:v.at+v.node().size]
	quotedLength := uint32(len(key) + len(`""`))
	for at := int(v.at) + 1; at < len(nodes); at += int(nodes[at].size) {
		n := &nodes[at]
		member := Value{v.doc, uint32(at)}
		if n.keyEscaped {
			if member.Key() == key {
				found = member
			}
		} else if n.keyEnd-n.key == quotedLength && v.doc.text[n.key+1:n.keyEnd-1] == key {
			found = member
		}
	}
	return found
}

// Set returns a JSON object with one member set to a value that is JSON already.
func Set(object, key, value string) string { return Edit(mustScan(object)).Raw(key, value).String() }

// Delete returns a JSON object without one member.
func Delete(object, key string) string { return Edit(mustScan(object)).Delete(key).String() }
