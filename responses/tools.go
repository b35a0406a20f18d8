package responses

import (
	"iter"
	"slices"
)

const (
	// NamespaceTool is the type of a tool that holds others.
	NamespaceTool = "namespace"
	// DefaultNamespace is the one that tools outside any namespace are in.
	DefaultNamespace = "functions"
)

// A Tool is one definition of a tool. A namespace is a tool, and so is each of its members.
type Tool struct {
	Name       string // its name, an MCP server's label, or the type of a built-in tool
	Namespace  string // as given, which may be DefaultNamespace
	Type       string
	Definition Value
	Parent     Value // the definition of its namespace, if it has one
	From       *Item // the item that defines it; nil for one in `tools`
}

// Tools yields the tools on offer at the end of the history: those of
// [Request.DefinedTools] that the configuration updates in force leave. A tool
// that is defined twice may come twice, and then the later definition counts.
func (r *Request) Tools() iter.Seq[Tool] {
	return func(yield func(Tool) bool) {
		changes := r.toolChanges()
		for at, tool := range r.definitions {
			if changes.offers(tool, at) && !yield(tool) {
				return
			}
		}
	}
}

// OffersTools reports whether any tool is on offer.
func (r *Request) OffersTools() bool {
	for range r.Tools() {
		return true
	}
	return false
}

// DefinedTools yields every definition in order, on offer or not: those in `tools`,
// and then those in additional_tools items, search results and configuration updates.
func (r *Request) DefinedTools() iter.Seq[Tool] {
	return func(yield func(Tool) bool) {
		r.definitions(func(_ int, tool Tool) bool { return yield(tool) })
	}
}

// definitions yields each definition with its item's index, which is -1 for `tools`.
func (r *Request) definitions(yield func(at int, tool Tool) bool) {
	if !yieldTools(r.Get("tools"), Tool{}, func(tool Tool) bool { return yield(-1, tool) }) {
		return
	}
	for at, it := range r.items {
		if it.Kind.DefinesTools && !it.yieldTools(func(tool Tool) bool { return yield(at, tool) }) {
			return
		}
	}
}

// DefinedTools yields the definitions in one item.
func (it *Item) DefinedTools() iter.Seq[Tool] {
	return func(yield func(Tool) bool) {
		if it.Kind.DefinesTools {
			it.yieldTools(yield)
		}
	}
}

func (it *Item) yieldTools(yield func(Tool) bool) bool {
	outer := Tool{From: it}
	if it.Type != ConfigurationUpdate {
		return yieldTools(it.Get("tools"), outer, yield)
	}
	for _, key := range entryLists {
		for entry := range it.Get("tools").Get(key).All() {
			if definition := entry.Get("definition"); definition.Exists() && !yieldTool(definition, outer, yield) {
				return false
			}
		}
	}
	return true
}

func yieldTools(list Value, outer Tool, yield func(Tool) bool) bool {
	for definition := range list.All() {
		if !yieldTool(definition, outer, yield) {
			return false
		}
	}
	return true
}

func yieldTool(definition Value, outer Tool, yield func(Tool) bool) bool {
	tool := Tool{
		Name: toolName(definition), Namespace: outer.Name, Type: definition.Get("type").Str(),
		Definition: definition, Parent: outer.Definition, From: outer.From,
	}
	return yield(tool) && yieldTools(definition.Get("tools"), tool, yield)
}

func toolName(definition Value) string {
	if name := definition.Get("name").Str(); name != "" {
		return name
	}
	others := []Value{definition.Get("function").Get("name"), definition.Get("server_label"), definition.Get("type")}
	if at := slices.IndexFunc(others, func(v Value) bool { return v.Str() != "" }); at >= 0 {
		return others[at].Str()
	}
	return ""
}

// MapTools is [MapArray] for a list of tools. A namespace is passed to change after its members.
func MapTools(list Value, change func(tool Value) string) string {
	return MapArray(list, func(tool Value) string { return mapTool(tool, change) })
}

func mapTool(tool Value, change func(tool Value) string) string {
	if members := tool.Get("tools"); members.IsArray() {
		tool = Edit(tool).Raw("tools", MapTools(members, change)).Value()
	}
	return change(tool)
}

// EditTools is [MapTools] for the definitions in an item. If none changes, it returns the item itself.
func (it *Item) EditTools(change func(tool Value) string) *Item {
	if !it.Kind.DefinesTools {
		return it
	}
	given := it.Get("tools")
	if it.Type != ConfigurationUpdate {
		return it.Edited(Edit(it.Value).Raw("tools", MapTools(given, change)))
	}
	if !given.IsObject() {
		return it
	}
	update := Edit(given)
	for _, key := range entryLists {
		update.Raw(key, MapArray(given.Get(key), func(entry Value) string { return mapEntry(entry, change) }))
	}
	return it.Edited(Edit(it.Value).Object("tools", update))
}

func mapEntry(entry Value, change func(tool Value) string) string {
	definition := entry.Get("definition")
	if !definition.Exists() {
		return entry.Raw()
	}
	if raw := mapTool(definition, change); raw != "" {
		return Edit(entry).Raw("definition", raw).String()
	}
	return ""
}
