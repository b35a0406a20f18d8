package toolmap

import (
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

// Integers holds the outline of each function's schema that has an integer in
// it. It shares no memory with the request.
type Integers map[functionName]Outline

type functionName struct{ namespace, name string }

// An Outline is the JSON of a schema with only the keywords that say which type is where.
type Outline string

// IntegersOf returns the Integers of a request as it was sent.
func IntegersOf(request *responses.Request) Integers {
	integers := Integers{}
	var buffer []byte
	for tool := range request.DefinedTools() {
		name := functionName{withoutDefault(tool.Namespace), tool.Name}
		schema := tool.Definition.Get("parameters")
		if !schema.Mentions("integer") {
			delete(integers, name) // the later of two definitions counts
			continue
		}
		buffer = appendOutline(buffer[:0], schema)
		integers[functionName{strings.Clone(name.namespace), strings.Clone(name.name)}] = Outline(buffer)
	}
	return integers
}

// Of returns the outline of the function that an item calls, or "".
func (i Integers) Of(item *responses.Object) Outline {
	if item == nil || item.Get("type").Str() != responses.FunctionCall {
		return ""
	}
	return i[functionName{withoutDefault(item.Get("namespace").Str()), item.Get("name").Str()}]
}

// appendOutline takes a schema, or a list of them.
func appendOutline(out []byte, schema responses.Value) []byte {
	if schema.IsArray() {
		out = append(out, '[')
		for element := range schema.All() {
			out = append(appendOutline(out, element), ',')
		}
		return closeWith(out, ']')
	}
	out = append(out, '{')
	for member := range schema.All() {
		switch key := member.Key(); key {
		case "type", "$ref":
			out = append(append(appendKey(out, key), member.Raw()...), ',')
		case "items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf":
			out = append(appendOutline(appendKey(out, key), member), ',')
		case "properties", "$defs", "definitions":
			out = append(appendKey(out, key), '{')
			for named := range member.All() {
				out = append(appendOutline(appendKey(out, named.Key()), named), ',')
			}
			out = append(closeWith(out, '}'), ',')
		}
	}
	return closeWith(out, '}')
}

func appendKey(out []byte, key string) []byte { return append(responses.AppendQuoted(out, key), ':') }

func closeWith(out []byte, bracket byte) []byte {
	if last := len(out) - 1; out[last] == ',' {
		out = out[:last]
	}
	return append(out, bracket)
}

// Mend spells a whole number as an integer wherever the schema takes an integer and no other number. All else keeps its bytes.
func (o Outline) Mend(arguments string) string {
	parsed := responses.Read(arguments)
	if !parsed.IsObject() || !hasWholeFloat(parsed) {
		return arguments
	}
	root := responses.Read(string(o))
	return strings.Replace(arguments, parsed.Raw(), mendIntegers(parsed, []responses.Value{root}, root), 1)
}

func hasWholeFloat(v responses.Value) bool {
	for member := range v.All() {
		if hasWholeFloat(member) {
			return true
		}
	}
	integer := integerOf(v)
	return integer != "" && integer != v.Raw()
}

// mendIntegers returns the JSON of a value, given the schemas that it may follow.
func mendIntegers(v responses.Value, schemas []responses.Value, root responses.Value) string {
	if len(schemas) == 0 || v.IsString() {
		return v.Raw()
	}
	schemas = withAlternatives(schemas, root)
	switch {
	case v.IsObject():
		return responses.MapObject(v, func(member responses.Value) string {
			return mendIntegers(member, inner(schemas, "properties", member.Key(), "additionalProperties"), root)
		})
	case v.IsArray():
		return mendElements(v, schemas, root)
	case integerOf(v) != "" && allows(schemas, "integer") && !allows(schemas, "number"):
		return integerOf(v)
	}
	return v.Raw()
}

func mendElements(array responses.Value, schemas []responses.Value, root responses.Value) string {
	var out strings.Builder
	rest := array.Raw()[1:]
	out.WriteByte('[')
	at := 0
	for element := range array.All() {
		separator, after, _ := strings.Cut(rest, element.Raw())
		out.WriteString(separator)
		out.WriteString(mendIntegers(element, inner(schemas, "prefixItems", strconv.Itoa(at), "items"), root))
		rest = after
		at++
	}
	return out.String() + rest
}

// inner returns the schemas of a member or an element: the one that is listed for its key, or else the one for all others.
func inner(schemas []responses.Value, listed, key, others string) (found []responses.Value) {
	for _, schema := range schemas {
		own := child(schema.Get(listed), key)
		if !own.Exists() {
			own = schema.Get(others)
		}
		if own.IsArray() { // a tuple, as older drafts spell it
			own = child(own, key)
		}
		if own.Exists() {
			found = append(found, own)
		}
	}
	return found
}

// child returns an object's member, or an array's element by its number.
func child(v responses.Value, key string) responses.Value {
	if at, err := strconv.Atoi(key); err == nil && v.IsArray() {
		for element := range v.All() {
			if at == 0 {
				return element
			}
			at--
		}
	}
	return v.Get(key)
}

// maxAlternatives bounds the work for one value. Past it, the value is left alone.
const maxAlternatives = 256

// withAlternatives adds the schemas that some refer to or are made of, each once.
func withAlternatives(schemas []responses.Value, root responses.Value) []responses.Value {
	add := func(schema responses.Value) {
		if len(schemas) <= maxAlternatives && schema.Exists() && !slices.Contains(schemas, schema) {
			schemas = append(schemas, schema)
		}
	}
	for at := 0; at < len(schemas); at++ {
		add(resolve(schemas[at].Get("$ref").Str(), root))
		for _, key := range [...]string{"anyOf", "oneOf", "allOf"} {
			for alternative := range schemas[at].Get(key).All() {
				add(alternative)
			}
		}
	}
	if len(schemas) > maxAlternatives {
		return nil
	}
	return schemas
}

// resolve follows a reference within a schema.
func resolve(reference string, root responses.Value) responses.Value {
	steps := strings.Split(reference, "/")
	if steps[0] != "#" {
		return responses.Value{}
	}
	for _, step := range steps[1:] {
		root = child(root, strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~"))
	}
	return root
}

func allows(schemas []responses.Value, typeName string) bool {
	return slices.ContainsFunc(schemas, func(schema responses.Value) bool {
		return strings.Contains(schema.Get("type").Raw(), `"`+typeName+`"`)
	})
}

// integerOf returns the exact digits of a whole number, or "". It spells out none that is past 64 bits.
func integerOf(v responses.Value) string {
	const maxLength = 64
	raw := v.Raw()
	if !v.IsNumber() || len(raw) > maxLength {
		return ""
	}
	if !strings.ContainsAny(raw, ".eE") {
		return raw
	}
	if strings.Trim(raw, "-0.") == "" {
		return "0"
	}
	if near, err := strconv.ParseFloat(raw, 64); err != nil || math.Abs(near) < 1 || math.Abs(near) > math.MaxUint64 {
		return ""
	}
	if exact, isNumber := new(big.Rat).SetString(raw); isNumber && exact.IsInt() {
		return exact.Num().String()
	}
	return ""
}
