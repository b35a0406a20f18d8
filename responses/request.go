package responses

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
)

// A Request is an indexed request body.
type Request struct {
	body   string
	index  *document
	fields []field
	items  []*Item
	added  int // bytes of history that the body only names
	// What differs from body.
	fieldsEdited, itemsEdited bool
}

type field struct {
	name   string
	quoted string // the name as the client spelled it, which may not be valid UTF-8
	value  Value
}

// Parse validates and indexes a request body. A byte-order mark is ignored. A
// repeated key at the top level or in an item is an error, since parsers
// disagree on which one wins. A string input is read as one user message.
func Parse(body string) (*Request, error) { return parse(body, nil) }

// parse takes what it can from known, which may be nil.
func parse(body string, known *knownInput) (*Request, error) {
	body = strings.TrimPrefix(body, "\ufeff")
	if strings.HasPrefix(body, "\xff\xfe") || strings.HasPrefix(body, "\xfe\xff") {
		return nil, errors.New("the body is UTF-16, and JSON must be UTF-8")
	}
	if strings.TrimSpace(body) == "" {
		return nil, errors.New("the body is empty")
	}
	root, err := scan(body, MaxDepth, MaxValues, known)
	if err != nil {
		return nil, err
	}
	if !root.IsObject() {
		return nil, errors.New("the body is not a JSON object")
	}
	if key, ok := repeatedKey(root); ok {
		return nil, fmt.Errorf("the key %.64q is repeated at the top level", key)
	}
	r := &Request{body: body, index: root.doc, fields: make([]field, 0, 8)}
	for member := range root.All() {
		r.fields = append(r.fields, field{member.Key(), member.quotedKey(), member})
	}
	var sections []*section
	if known != nil {
		sections = known.sections
	}
	r.items, err = parseInput(r.Get("input"), sections)
	if err != nil {
		return nil, err
	}
	return r, nil
}

// parseInput is readInput with the checks that a client's input must pass.
func parseInput(input Value, known []*section) ([]*Item, error) {
	count := countElements(input)
	if count > MaxItems {
		return nil, fmt.Errorf("%w: more than %d input items", ErrTooLarge, MaxItems)
	}
	items := readInput(input, count, known)
	for n, it := range items {
		if it.facts != nil { // it passed before it was cached
			continue
		}
		if key, ok := repeatedKey(it.Value); ok {
			return nil, fmt.Errorf("the key %.64q is repeated in input[%d]", key, n)
		}
	}
	return items, nil
}

// readInput returns the history that a value of `input` stands for. It has
// count elements, of which the leading ones may be known.
func readInput(input Value, count int, known []*section) []*Item {
	if input.IsString() {
		// The text may be most of the body, and nested Objects would copy it three times.
		item := NewItem(`{"type":"message","role":"user","content":[{"type":"input_text","text":` + input.Raw() + `}]}`)
		item.Origin = 0
		return []*Item{item}
	}
	if !input.IsArray() {
		return nil
	}
	slab := make([]Item, count) // one allocation for all the items
	items := make([]*Item, 0, count)
	element := Value{input.doc, input.at + 1}
	add := func(s shape, f *facts) {
		it := &slab[len(items)]
		it.read(element, s, len(items))
		it.facts = f
		items = append(items, it)
		element.at += element.node().size
	}
	for _, s := range known {
		for at := range s.facts {
			add(s.facts[at].shape, &s.facts[at])
		}
	}
	for len(items) < count {
		add(shapeOf(element), nil)
	}
	return items
}

// countElements returns the length of an array, and 0 for any other value.
func countElements(array Value) int {
	if !array.IsArray() {
		return 0
	}
	count := 0
	for range array.All() {
		count++
	}
	return count
}

func repeatedKey(object Value) (string, bool) {
	if !object.IsObject() {
		return "", false
	}
	// Most objects are small, so the first keys go in an array on the stack.
	var few [12]string
	var many map[string]bool
	keys := few[:0]
	for member := range object.All() {
		key := member.Key()
		switch {
		case slices.Contains(keys, key) || many[key]:
			return key, true
		case len(keys) < len(few):
			keys = append(keys, key)
		case many == nil:
			many = map[string]bool{key: true}
		default:
			many[key] = true
		}
	}
	return "", false
}

// Items returns the history. The caller must not change the slice.
func (r *Request) Items() []*Item { return r.items }

// Get returns a top-level field. For "input" it is the value that was parsed,
// or set by With. WithItems builds no such value: Items has the history as it is now.
func (r *Request) Get(name string) Value {
	if at := r.find(name); at >= 0 {
		return r.fields[at].value
	}
	return Value{}
}

// Fields yields the top-level fields in order, each as [Request.Get] returns it.
func (r *Request) Fields() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		for _, f := range r.fields {
			if !yield(f.name, f.value) {
				return
			}
		}
	}
}

// SharesFields reports whether two requests come from one, and differ at most by [Request.WithItems].
func (r *Request) SharesFields(other *Request) bool {
	return slices.EqualFunc(r.fields, other.fields, func(a, b field) bool { return a.value == b.value })
}

func (r *Request) find(name string) int {
	return slices.IndexFunc(r.fields, func(f field) bool { return f.name == name })
}

// With returns the request with a top-level field set. It panics unless value
// is JSON. Setting "input" replaces the history, as if the value had been parsed.
func (r *Request) With(name, value string) *Request {
	next := *r
	next.fields = slices.Clone(r.fields)
	next.fieldsEdited = true
	if at := r.find(name); at >= 0 {
		next.fields[at].value = mustScan(value)
	} else {
		next.fields = append(next.fields, field{name, Quote(name), mustScan(value)})
	}
	if name == "input" {
		next.items = readInput(next.Get(name), countElements(next.Get(name)), nil)
		next.itemsEdited = false
	}
	return &next
}

// Filter returns the request with only the top-level fields that keep accepts.
// Without "input" it has no history.
func (r *Request) Filter(keep func(name string) bool) *Request {
	next := *r
	next.fields = slices.DeleteFunc(slices.Clone(r.fields), func(f field) bool { return !keep(f.name) })
	next.fieldsEdited = r.fieldsEdited || len(next.fields) != len(r.fields)
	if next.find("input") < 0 {
		next.items = nil
		next.itemsEdited = false
	}
	return &next
}

// Without returns the request without a top-level field.
func (r *Request) Without(name string) *Request {
	return r.Filter(func(other string) bool { return other != name })
}

// WithItems returns the request with another history, as an array. It keeps the slice.
func (r *Request) WithItems(items []*Item) *Request {
	next := *r
	if !r.Get("input").IsArray() {
		next = *r.With("input", "[]")
	}
	next.items = items
	next.itemsEdited = true
	return &next
}

// Expanded is WithItems for a history that the body only names, and that is some bytes longer than its input.
func (r *Request) Expanded(items []*Item, added int) *Request {
	next := r.WithItems(items)
	next.added += added
	return next
}

// Pieces returns the body as strings to be written in order. An unedited
// request is one piece, byte for byte what was parsed; in an edited one, each
// stretch of untouched items is one piece of the original.
func (r *Request) Pieces() []string {
	if !r.fieldsEdited && !r.itemsEdited {
		return []string{r.body}
	}
	pieces := append(make([]string, 0, 2*len(r.fields)+12), "{")
	separator := ""
	for _, f := range r.fields {
		pieces = append(pieces, separator+f.quoted+":")
		separator = ","
		if f.name == "input" && r.itemsEdited {
			pieces = appendItems(pieces, r.items)
		} else {
			pieces = append(pieces, f.value.Raw())
		}
	}
	return append(pieces, "}")
}

func appendItems(pieces []string, items []*Item) []string {
	pieces = append(pieces, "[")
	for from := 0; from < len(items); {
		first, last := items[from].Value, items[from].Value
		if from > 0 {
			pieces = append(pieces, ",")
		}
		for from++; from < len(items) && items[from].Value == (Value{last.doc, last.at + last.node().size}); from++ {
			last = items[from].Value
		}
		pieces = append(pieces, first.doc.text[first.node().start:last.node().end])
	}
	return append(pieces, "]")
}

// String returns the body.
func (r *Request) String() string { return strings.Join(r.Pieces(), "") }

// Clone returns an equal request that shares no memory with this one.
func (r *Request) Clone() (*Request, error) {
	pieces := r.Pieces()
	if len(pieces) == 1 {
		return Parse(strings.Clone(pieces[0]))
	}
	return Parse(strings.Join(pieces, ""))
}

// Size returns the length of the body that was parsed, and of what Expanded has added.
func (r *Request) Size() int { return len(r.body) + r.added }

// IndexSize returns about how much memory the index takes beside the body.
func (r *Request) IndexSize() int {
	const nodeSize, itemSize = 28, 256 // an item's share includes the tables that rules build
	return cap(r.index.nodes)*nodeSize + cap(r.index.optional)*4 + len(r.items)*itemSize
}

// HistoryOnServer reports whether the request continues one that the provider keeps.
func (r *Request) HistoryOnServer() bool {
	return !r.Get("previous_response_id").IsEmpty() || !r.Get("conversation").IsEmpty()
}

// ItemsDefineTools reports whether the history holds an item that may put tools on offer.
func (r *Request) ItemsDefineTools() bool {
	return slices.ContainsFunc(r.items, func(it *Item) bool { return it.Kind.DefinesTools })
}

// Has reports whether the history holds an item of a type.
func (r *Request) Has(itemType string) bool {
	return slices.ContainsFunc(r.items, func(it *Item) bool { return it.Type == itemType })
}

// EndsInTrigger reports whether the last item asks for a compaction.
func (r *Request) EndsInTrigger() bool {
	return len(r.items) > 0 && r.items[len(r.items)-1].Type == CompactionTrigger
}
