// Package toolmap offers every kind of tool that a client runs to a server that
// has only functions, and gives the model's calls back in the client's form.
//
// A [Map] is a pure function of the request, and names are given in the order of
// the request's tools. So a longer history is mapped to a longer copy of the same,
// and the provider's prompt cache keeps working.
package toolmap

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"iter"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

const maxNameLength = 64

// An identity is what the client knows a tool by.
type identity struct {
	kind            *kind
	namespace, name string
}

// A Map holds the function that stands for each tool of one request. Names are
// looked up in it and never split, since a name can itself hold the separator.
// It shares no memory with the request.
type Map struct {
	names      map[identity]string
	identities map[string]identity
	members    map[string][]string     // the functions in each namespace
	namesakes  map[identity][]identity // the tools that differ from the key only in their namespace
}

// NewMap returns the map of a request. It names every tool that is defined there, on
// offer or not, so it also serves for the request with its configuration updates folded in.
func NewMap(request *responses.Request) *Map {
	var ids []identity
	for tool := range offers(request.DefinedTools()) {
		if tool.identity.kind != nil {
			ids = append(ids, tool.identity)
		}
	}
	m := &Map{
		names: make(map[identity]string, len(ids)), identities: make(map[string]identity, len(ids)),
		members: map[string][]string{}, namesakes: make(map[identity][]identity, len(ids)),
	}
	for _, id := range ids {
		m.add(id)
	}
	return m
}

func (m *Map) add(id identity) {
	if _, known := m.names[id]; known {
		return
	}
	id.namespace = strings.Clone(id.namespace)
	id.name = strings.Clone(id.name)
	name := m.nameOf(id)
	m.names[id] = name
	m.identities[name] = id
	if id.kind.named() {
		m.members[id.namespace] = append(m.members[id.namespace], name)
	}
	bare := identity{kind: id.kind, name: id.name}
	m.namesakes[bare] = append(m.namesakes[bare], id)
}

// plainName returns a name with _ for each character that is not in [A-Za-z0-9_-].
func plainName(name string) string {
	return strings.Map(func(r rune) rune {
		isLetter := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
		isDigit := '0' <= r && r <= '9'
		if isLetter || isDigit || r == '-' {
			return r
		}
		return '_'
	}, name)
}

// nameOf returns the function's name for a tool, which need not be on offer any more.
func (m *Map) nameOf(id identity) string {
	if name, known := m.names[id]; known {
		return name
	}
	name := cmp.Or(id.name, id.kind.tool)
	if id.namespace != "" {
		name = id.namespace + "__" + name
	}
	name = plainName(name)
	if _, taken := m.identities[name]; !taken && len(name) <= maxNameLength {
		return name
	}
	sum := sha256.Sum256([]byte(id.kind.tool + "\x00" + id.namespace + "\x00" + id.name))
	for {
		suffix := "_" + hex.EncodeToString(sum[:4])
		hashed := name[:min(len(name), maxNameLength-len(suffix))] + suffix
		if _, taken := m.identities[hashed]; !taken {
			return hashed
		}
		sum = sha256.Sum256(sum[:])
	}
}

// withoutDefault returns "" for the default namespace.
func withoutDefault(namespace string) string {
	if namespace == responses.DefaultNamespace {
		return ""
	}
	return namespace
}

func identityOf(k *kind, namespace string, v responses.Value) identity {
	if k == nil || !k.named() {
		return identity{kind: k}
	}
	return identity{k, withoutDefault(namespace), v.Get("name").Str()}
}

// An offer is one tool in a request.
type offer struct {
	tool     responses.Value
	identity identity // its kind is nil unless the client runs it
	// about is its namespace's description, for the first member only.
	about    string
	inUpdate bool
}

// offers yields the tools that a map is about. A namespace is not one, but its members are.
func offers(tools iter.Seq[responses.Tool]) iter.Seq[offer] {
	return func(yield func(offer) bool) {
		var described responses.Value
		for tool := range tools {
			inOtherTool := tool.Parent.Exists() && tool.Parent.Get("type").Str() != responses.NamespaceTool
			if tool.Type == responses.NamespaceTool || inOtherTool {
				continue
			}
			o := offer{tool: tool.Definition, inUpdate: tool.FromUpdate()}
			if runByClient(tool.Definition) {
				o.identity = identityOf(kindOfTool(tool.Type), tool.Namespace, tool.Definition)
			}
			if tool.Parent != described {
				o.about = tool.Parent.Get("description").Str()
				described = tool.Parent
			}
			if !yield(o) {
				return
			}
		}
	}
}

// runByClient reports whether a tool is of a kind that we can map, and is not the provider's own form of it.
func runByClient(tool responses.Value) bool {
	switch toolType := tool.Get("type").Str(); toolType {
	case "tool_search":
		return tool.Get("execution").Str() == "client"
	case "shell":
		return cmp.Or(tool.Get("environment").Get("type").Str(), "local") == "local"
	case "function", "custom":
		return tool.Get("name").Str() != ""
	default:
		return kindOfTool(toolType) != nil
	}
}

// IsHosted reports whether a tool is one that the provider would have to run or to define itself.
func IsHosted(tool responses.Value) bool {
	switch tool.Get("type").Str() {
	case "", responses.NamespaceTool, "function":
		return false
	}
	return !runByClient(tool)
}
