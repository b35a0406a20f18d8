package sanitize

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/turnmend/turnmend/responses"
)

// An Area is the part of a request in which a path starts.
type Area string

// The areas.
const (
	InParam Area = "param"
	InTool  Area = "tool"
	InItem  Area = "item"
)

// An Op is what is done to a field.
type Op string

// The operations.
const (
	Drop    Op = "drop"
	Set     Op = "set"      // to To
	AtLeast Op = "at_least" // a number is raised to Bound
	AtMost  Op = "at_most"  // a number is lowered to Bound
	Hash    Op = "hash"     // an opaque key that is longer than Bound, or has odd characters, becomes its hash
	Cut     Op = "cut"      // a text that is longer than Bound loses its middle
	Fill    Op = "fill"     // a field that is absent or empty gets its neutral value
	ToText  Op = "to_text"  // a list of text parts becomes one string
	ToParts Op = "to_parts" // a string becomes a list of one text part
)

// An Edit is one operation at one path, as a value that can be stored and applied
// to later requests. It holds names and short tokens of the protocol, never
// conversation text. Whoever makes one judges whether it is safe.
type Edit struct {
	Op   Op     `json:"op"`
	Area Area   `json:"in"`
	Type string `json:"type,omitempty"` // of the tools or items; "" for all
	// Path is dotted, and passes through arrays. With Drop, "" is a whole tool.
	Path string `json:"path,omitempty"`

	// If limits the edit to a field with this [Token].
	If string `json:"if,omitempty"`
	// When limits it to requests in which that parameter has the token Is, or any value if Is is [Present].
	When string `json:"when,omitempty"`
	Is   string `json:"is,omitempty"`

	To    string  `json:"to,omitempty"` // JSON
	Bound float64 `json:"bound,omitempty"`
}

// Present is the Is that any value matches.
const Present = "*"

var shortToken = regexp.MustCompile(`^"?[\w.+-]{0,40}"?$`)

// Token names a value: by its JSON if that is one short word, and else by a hash. An absent value is null.
func Token(v responses.Value) string {
	switch {
	case !v.Exists():
		return "null"
	case v.IsEmpty() && v.IsArray():
		return "[]"
	case v.IsEmpty() && v.IsObject():
		return "{}"
	case len(v.Raw()) <= 42 && shortToken.MatchString(v.Raw()):
		return strings.Clone(v.Raw())
	}
	return "#" + strconv.FormatUint(xxh3.HashString(v.Raw()), 36)
}

// ParamAt returns the parameter at a dotted path.
func ParamAt(request *responses.Request, path string) responses.Value {
	name, rest, _ := strings.Cut(path, ".")
	v := request.Get(name)
	for rest != "" {
		name, rest, _ = strings.Cut(rest, ".")
		v = v.Get(name)
	}
	return v
}

// holds reports whether the request meets the edit's When. Where an update has
// changed that setting, either value does, since the provider sees both.
func (e Edit) holds(request *responses.Request) bool {
	if e.When == "" {
		return true
	}
	meets := func(v responses.Value) bool { return Token(v) == e.Is || e.Is == Present && !v.IsNull() }
	path := strings.Split(e.When, ".")
	return meets(ParamAt(request, e.When)) || meets(request.Settings().Get(path[0], path[1:]...))
}

// applyToParam returns the request with a top-level field edited, or the request itself.
// An object that loses its last member is removed.
func (e Edit) applyToParam(request *responses.Request) *responses.Request {
	name, rest, nested := strings.Cut(e.Path, ".")
	given := request.Get(name)
	var raw string
	if nested {
		raw = e.within(given, name, rest, 0)
	} else {
		raw = e.change(site{key: name, value: given})
	}
	if raw == given.Raw() {
		return request
	}
	if raw == "" {
		return request.Without(name)
	}
	request = request.With(name, raw)
	if e.Op == Drop && request.Get(name).IsEmpty() {
		return request.Without(name)
	}
	return request
}

// apply returns the JSON of a tool or an item with the edit made. Ordinal tells
// it from equal ones in the request.
func (e Edit) apply(v responses.Value, ordinal int) string {
	return e.within(v, string(e.Area), e.Path, ordinal)
}

// A site is a field, which may be absent, and what holds it.
type site struct {
	holder  responses.Value
	within  string // the key that the holder is under, or the area
	key     string
	value   responses.Value
	ordinal int
}

func (e Edit) within(v responses.Value, under, path string, ordinal int) string {
	if v.IsArray() {
		return responses.MapArray(v, func(element responses.Value) string { return e.within(element, under, path, ordinal) })
	}
	if !v.IsObject() {
		return v.Raw()
	}
	key, rest, nested := strings.Cut(path, ".")
	member := v.Get(key)
	var raw string
	if nested {
		raw = e.within(member, key, rest, ordinal)
	} else {
		raw = e.change(site{v, under, key, member, ordinal})
	}
	return responses.Edit(v).Raw(key, raw).String()
}

// change returns a field's new JSON, which is "" for none.
func (e Edit) change(s site) string {
	v := s.value
	if e.Op == Fill {
		return filled(s)
	}
	hasOtherValue := e.If != "" && Token(v) != e.If
	if !v.Exists() || hasOtherValue {
		return v.Raw()
	}
	switch e.Op {
	case Drop:
		return ""
	case Set:
		return e.To
	case AtLeast, AtMost:
		return e.clamped(v)
	case Hash:
		return hashed(v, int(e.Bound))
	case Cut:
		return cut(v, int(e.Bound))
	case ToText:
		return asText(v)
	case ToParts:
		return asParts(s)
	}
	return v.Raw() // an operation of a later release
}

func (e Edit) clamped(v responses.Value) string {
	number, err := strconv.ParseFloat(v.Raw(), 64)
	inBounds := number >= e.Bound
	if e.Op == AtMost {
		inBounds = number <= e.Bound
	}
	if err != nil || inBounds {
		return v.Raw()
	}
	return strconv.FormatFloat(e.Bound, 'f', -1, 64)
}

// Mistral takes call ids of exactly nine letters and digits.
const mistralIDLength = 9

var (
	plainKey  = regexp.MustCompile(`^[\w-]*$`)
	mistralID = regexp.MustCompile(`^[A-Za-z0-9]{9}$`)
)

func hashed(v responses.Value, length int) string {
	key := v.Str()
	fits := len(key) <= length && (v.Key() != "call_id" || plainKey.MatchString(key))
	if length == mistralIDLength {
		fits = mistralID.MatchString(key)
	}
	if fits || key == "" {
		return v.Raw()
	}
	sum := sha256.Sum256([]byte(key))
	return responses.Quote(hex.EncodeToString(sum[:16])[:min(length, 32)])
}

func cut(v responses.Value, length int) string {
	if len(v.Raw()) <= length || len(v.Str()) <= length {
		return v.Raw()
	}
	return responses.Quote(responses.CutMiddle(v.Str(), length))
}

func asText(parts responses.Value) string {
	for part := range parts.All() {
		if !part.Get("text").IsString() && !part.Get("refusal").IsString() {
			return parts.Raw()
		}
	}
	if !parts.IsArray() {
		return parts.Raw()
	}
	return responses.Quote(responses.Text(parts))
}

func asParts(s site) string {
	partType := "input_text"
	switch {
	case !s.value.IsString():
		return s.value.Raw()
	case s.key == "summary":
		partType = "summary_text"
	case s.holder.Get("type").Str() == responses.Reasoning:
		partType = "reasoning_text"
	case s.holder.Get("role").Str() == "assistant":
		partType = "output_text"
	}
	return responses.Array(responses.TextPart(partType, s.value.Raw()))
}
