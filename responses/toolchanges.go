package responses

import "cmp"

// entryLists are the members of an update's `tools` that put tools on offer.
// Each entry holds a definition, or a reference to an earlier one.
var entryLists = [...]string{"replace", "add"}

// A toolKey is what a reference names a tool by.
type toolKey struct{ toolType, namespace, name string }

func keyOf(toolType, namespace, name string) toolKey {
	return toolKey{toolType, cmp.Or(namespace, DefaultNamespace), name}
}

func namespaceKey(name string) toolKey {
	return keyOf(NamespaceTool, "", cmp.Or(name, DefaultNamespace))
}

func referenceKey(reference Value) toolKey {
	name := cmp.Or(reference.Get("server_label").Str(), toolName(reference))
	return keyOf(reference.Get("type").Str(), reference.Get("namespace").Str(), name)
}

// toolChanges say when the configuration updates in force last touched each tool. A
// time is the update's index plus 1, so that 0 is never. Keeping times, and not
// the list of tools, makes the work linear however many updates there are.
type toolChanges struct {
	first    int // updates before this index have ended
	replaced int
	removed  map[toolKey]int
	restored map[toolKey]int
	reopened map[toolKey]int // namespaces, by the return of a member
}

func (r *Request) toolChanges() toolChanges {
	c := toolChanges{first: r.afterCompaction()}
	for at := c.first; at < len(r.items); at++ {
		if it := r.items[at]; it.Type == ConfigurationUpdate && it.Get("tools").IsObject() {
			c.read(it.Get("tools"), at+1)
		}
	}
	return c
}

func (c *toolChanges) read(update Value, time int) {
	if c.removed == nil {
		c.removed = map[toolKey]int{}
		c.restored = map[toolKey]int{}
		c.reopened = map[toolKey]int{}
	}
	if update.Get("replace").IsArray() {
		c.replaced = time
	}
	for reference := range update.Get("remove").All() {
		if !isOneMethod(reference) { // an MCP server stays on offer for its other methods
			c.removed[referenceKey(reference)] = time
		}
	}
	for _, list := range entryLists {
		for entry := range update.Get(list).All() {
			if reference := entry.Get("reference"); reference.IsObject() {
				c.restored[referenceKey(reference)] = time
				c.reopened[namespaceKey(reference.Get("namespace").Str())] = time
			}
		}
	}
}

// offers reports whether a tool that the item at an index defines is still on offer.
func (c *toolChanges) offers(tool Tool, at int) bool {
	if at < c.first && tool.FromUpdate() {
		return false
	}
	if c.removed == nil {
		return true
	}
	key := keyOf(tool.Type, tool.Namespace, tool.Name)
	on := max(at+1, c.restored[key], c.reopened[key])
	off := max(c.replaced, c.removed[key])
	if tool.Parent.Exists() {
		on = max(on, c.restored[namespaceKey(tool.Namespace)])
		off = max(off, c.removed[namespaceKey(tool.Namespace)])
	}
	return on >= off
}

// FromUpdate reports whether a configuration update defines the tool.
func (t Tool) FromUpdate() bool { return t.From != nil && t.From.Type == ConfigurationUpdate }

func isOneMethod(reference Value) bool {
	return reference.Get("server_label").Exists() && !reference.Get("name").IsEmpty()
}

// RemovesOneMethod reports whether an update takes one method from an MCP server, which [Request.Tools] cannot show.
func (s Settings) RemovesOneMethod() bool {
	for _, update := range s.updates {
		for reference := range update.Get("tools").Get("remove").All() {
			if isOneMethod(reference) {
				return true
			}
		}
	}
	return false
}
