package responses

import (
	"errors"
	"fmt"
	"strings"
)

// Limits on what Parse takes. They bound the index's memory and stack.
const (
	MaxDepth  = 256
	MaxValues = 1 << 22
	MaxItems  = 1 << 19
)

// ErrTooLarge marks a body that is well formed but over a limit of size.
var ErrTooLarge = errors.New("too large")

// A node locates one JSON value. Nodes are in document order, so a node's
// descendants are the size-1 nodes after it.
type node struct {
	key, keyEnd uint32 // the member's name with its quotes; empty in an array
	start, end  uint32
	size        uint32
	backslashes uint32 // in a string
	keyEscaped  bool
	hasOptional bool // a string holds \u or \/, which another encoder may spell otherwise
}

// A document is JSON text and its index.
type document struct {
	text  string
	nodes []node
	// optional has the offset of each \u and \/ escape. A digest must respell
	// those, and the list saves it a search through all the other escapes.
	optional []uint32
}

// scanner accepts exactly what encoding/json accepts, within its limits.
type scanner struct {
	document
	maxDepth, maxValues int
	known               *knownInput // nil if there is no cache, or it has been asked
	err                 error
}

func scan(text string, maxDepth, maxValues int, known *knownInput) (Value, error) {
	if uint64(len(text)) >= 1<<32 {
		return Value{}, fmt.Errorf("%w: over 4 GiB", ErrTooLarge)
	}
	s := &scanner{maxDepth: maxDepth, maxValues: maxValues, known: known}
	s.nodes = make([]node, 0, min(len(text)/256, 1<<14)+12)
	return s.scanAll(text)
}

// rescan indexes another text in the memory of the last, whose Values it ends.
// What is not JSON gives a Value that does not exist.
func (s *scanner) rescan(text string) Value {
	if text == "" {
		return Value{}
	}
	*s = scanner{document: document{nodes: s.nodes[:0], optional: s.optional[:0]}, maxDepth: 2 * MaxDepth, maxValues: MaxValues}
	if s.nodes == nil {
		s.nodes = make([]node, 0, 16)
	}
	v, _ := s.scanAll(text)
	return v
}

func (s *scanner) scanAll(text string) (Value, error) {
	s.text = text
	at := s.value(s.skipSpace(0), 0, node{})
	if s.err == nil && s.skipSpace(at) < len(text) {
		s.fail(s.skipSpace(at), "the end of the body")
	}
	if s.err != nil {
		return Value{}, s.err
	}
	return Value{doc: &s.document}, nil
}

// fail records the first error, and returns the end of the text so that the
// scan stops. The error gives a position and never quotes the body.
func (s *scanner) fail(at int, wanted string) int {
	if s.err != nil {
		return len(s.text)
	}
	if at >= len(s.text) {
		s.err = fmt.Errorf("the JSON ends after %d bytes, where %s should follow", len(s.text), wanted)
	} else {
		line := 1 + strings.Count(s.text[:at], "\n")
		column := at - strings.LastIndexByte(s.text[:at], '\n')
		s.err = fmt.Errorf("invalid JSON at line %d, column %d: expected %s", line, column, wanted)
	}
	return len(s.text)
}

// peek returns the byte at an offset, or 0 past the end.
func (s *scanner) peek(at int) byte {
	if at < len(s.text) {
		return s.text[at]
	}
	return 0
}

// skipSpace returns the first offset from at that is not white space.
func (s *scanner) skipSpace(at int) int {
	for c := s.peek(at); c <= ' ' && (c == ' ' || c == '\n' || c == '\t' || c == '\r'); c = s.peek(at) {
		at++
	}
	return at
}

// value indexes the value at an offset as n, and returns the offset after it.
func (s *scanner) value(at, depth int, n node) int {
	self := len(s.nodes)
	if self >= s.maxValues {
		s.err = fmt.Errorf("%w: more than %d JSON values", ErrTooLarge, s.maxValues)
		return len(s.text)
	}
	if self == cap(s.nodes) {
		s.grow(at)
	}
	n.start = uint32(at)
	s.nodes = append(s.nodes, n)
	switch c := s.peek(at); c {
	case '"':
		optional := len(s.optional)
		end, backslashes := s.string(at)
		s.nodes[self].backslashes = uint32(backslashes)
		s.nodes[self].hasOptional = len(s.optional) > optional
		at = end
	case '{', '[':
		if depth == 1 && c == '[' && s.known != nil && s.text[n.key:n.keyEnd] == `"input"` {
			at = s.input(at)
		} else {
			at = s.container(at, depth+1)
		}
	default:
		at = s.literal(at)
	}
	s.nodes[self].end = uint32(at)
	s.nodes[self].size = uint32(len(s.nodes) - self)
	return at
}

// grow makes room for as many nodes as the text so far suggests, so that a
// large index is not built through a series of copies.
func (s *scanner) grow(at int) {
	have := len(s.nodes)
	expected := int(1.125 * float64(have) * float64(len(s.text)) / float64(at+1))
	s.nodes = append(make([]node, 0, min(max(min(expected, 16*have), have+have/2), s.maxValues)), s.nodes...)
}

// input indexes a request's history. It scans only what follows the items that the cache knows.
func (s *scanner) input(at int) int {
	const depth = 2
	end := s.known.restore(s, at)
	s.known = nil
	if end == 0 {
		return s.container(at, depth)
	}
	at, closed := s.afterMember(end, ']')
	if closed {
		return at
	}
	return s.members(at, depth, ']')
}

func (s *scanner) container(at, depth int) int {
	if depth > s.maxDepth {
		s.err = fmt.Errorf("the JSON is nested more than %d levels deep", s.maxDepth)
		return len(s.text)
	}
	closer := s.text[at] + 2 // '{'+2 is '}', and '['+2 is ']'
	at = s.skipSpace(at + 1)
	if s.peek(at) == closer {
		return at + 1
	}
	return s.members(at, depth, closer)
}

// members indexes a container's members from the one at an offset, and returns the offset after its end.
func (s *scanner) members(at, depth int, closer byte) int {
	for closed := false; !closed; {
		var n node
		if closer == '}' {
			if s.peek(at) != '"' {
				return s.fail(at, "a key in double quotes")
			}
			end, backslashes := s.string(at)
			n = node{key: uint32(at), keyEnd: uint32(end), keyEscaped: backslashes > 0}
			at = s.skipSpace(end)
			if s.peek(at) != ':' {
				return s.fail(at, "a colon")
			}
			at = s.skipSpace(at + 1)
		}
		at, closed = s.afterMember(s.value(at, depth, n), closer)
	}
	return at
}

// afterMember returns the offset of the next member, or else the one after the container.
func (s *scanner) afterMember(at int, closer byte) (next int, closed bool) {
	at = s.skipSpace(at)
	switch s.peek(at) {
	case ',':
		return s.skipSpace(at + 1), false
	case closer:
		return at + 1, true
	}
	return s.fail(at, "a comma or "+string(closer)), true
}

func (s *scanner) literal(at int) int {
	for _, name := range [...]string{"true", "false", "null"} {
		if strings.HasPrefix(s.text[at:], name) {
			return at + len(name)
		}
	}
	if s.peek(at) == '-' {
		at++
	}
	if s.peek(at) == '0' {
		at++
	} else {
		at = s.digits(at, "a value")
	}
	if s.peek(at) == '.' {
		at = s.digits(at+1, "a digit")
	}
	if s.peek(at)|0x20 == 'e' {
		at++
		if s.peek(at) == '+' || s.peek(at) == '-' {
			at++
		}
		at = s.digits(at, "a digit")
	}
	return at
}

func (s *scanner) digits(start int, wanted string) int {
	at := start
	for s.peek(at)-'0' < 10 {
		at++
	}
	if at == start {
		return s.fail(at, wanted)
	}
	return at
}
