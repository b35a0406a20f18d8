package simulator

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// An Object is a decoded JSON object. Its values are only those that
// encoding/json decodes to, with numbers as json.Number; With keeps it so.
type Object map[string]any

// An Item is one element of a request's input or a response's output.
type Item = Object

// ParseItem decodes one JSON object.
func ParseItem(data []byte) (Item, error) {
	var item Item
	err := decode(data, &item)
	return item, err
}

// Str returns a field, or "" if it is not a string.
func (o Object) Str(field string) string {
	s, _ := o[field].(string)
	return s
}

// Has reports whether a field is present and not null.
func (o Object) Has(field string) bool { return o[field] != nil }

// Child returns a field, or nil if it is not an object.
func (o Object) Child(field string) Object {
	child, _ := o[field].(map[string]any)
	return child
}

// List returns the elements of an array field. One that is no object is nil.
func (o Object) List(field string) []Object {
	values, _ := o[field].([]any)
	list := make([]Object, len(values))
	for i, v := range values {
		list[i], _ = v.(map[string]any)
	}
	return list
}

// With returns a copy with a field set to any value that marshals as JSON.
func (o Object) With(field string, value any) Object {
	if _, plain := value.(string); !plain {
		data := encode(value)
		value = nil
		_ = decode(data, &value) // encode made it
	}
	changed := make(Object, len(o)+1)
	maps.Copy(changed, o)
	changed[field] = value
	return changed
}

// Without returns a copy that lacks the fields.
func (o Object) Without(fields ...string) Object {
	changed := maps.Clone(o)
	for _, field := range fields {
		delete(changed, field)
	}
	return changed
}

// JSON returns the object's compact encoding, with sorted keys.
func (o Object) JSON() json.RawMessage { return encode(o) }

// ID returns the item's id.
func (o Object) ID() string { return o.Str("id") }

// Type returns the item's type, also where the wire leaves it implied.
func (o Object) Type() string {
	switch {
	case o.Has("type"):
		return o.Str("type")
	case o.Has("role"):
		return "message"
	case o.Has("id"):
		return "item_reference"
	}
	return ""
}

// FromModel reports whether a model, and not a client, makes such an item.
func (o Object) FromModel() bool {
	return o.Str("role") == "assistant" || o.Str("execution") == "server" || shapes[o.Type()].fromModel
}

// Text returns all that a model would read in the item, a string a line.
func (o Object) Text() string {
	var lines []string
	walk("", map[string]any(o), func(field, s string) {
		if !unread[field] && !attachment[field] {
			lines = append(lines, s)
		}
	})
	return strings.Join(lines, "\n")
}

// walk visits each string in a value, with the name of the field that holds it.
func walk(field string, value any, visit func(field, s string)) {
	switch v := value.(type) {
	case string:
		visit(field, v)
	case []any:
		for _, element := range v {
			walk(field, element, visit)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			walk(key, v[key], visit)
		}
	}
}

func decode(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(into); err != nil {
		return err
	}
	if len(bytes.TrimSpace(data[decoder.InputOffset():])) > 0 {
		return json.Unmarshal(data, new(json.RawMessage)) // names what trails
	}
	return nil
}

// encode panics on a value that has no JSON form: that is the caller's bug.
func encode(value any) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}
