package heal

import (
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

// freeForm lists the fields whose keys the client or the model chose. Their insides are not the protocol's.
var freeForm = map[string]bool{
	"parameters": true, "schema": true, "format": true, "arguments": true, "metadata": true, "client_metadata": true,
	"headers": true, "variables": true, "env": true, "tools": true, "input": true,
}

const maxInventoryDepth = 3

// inventory lists the request's parameters, tools and items and the fields in
// them, with one example of each shape and short value.
func inventory(sent *responses.Request) []target {
	list := fieldList{seen: map[[5]string]bool{}}
	sent.Filter(func(name string) bool {
		if name != "input" && name != "tools" && fieldName.MatchString(name) {
			list.add(target{area: sanitize.InParam, path: []string{name}, value: sent.Get(name)})
		}
		return true
	})
	for _, tool := range toolsOf(sent) {
		list.add(target{area: sanitize.InTool, owner: tool, value: tool})
	}
	for _, it := range sent.Items() {
		list.add(target{area: sanitize.InItem, owner: it.Value, item: it, value: it.Value})
	}
	return list.fields
}

type fieldList struct {
	fields []target
	seen   map[[5]string]bool
}

func (l *fieldList) add(t target) {
	key := [5]string{string(t.area), t.owner.Get("type").Str(), t.owner.Get("role").Str(), t.dotted(), shapeOf(t.value)}
	if !l.seen[key] {
		l.seen[key] = true
		l.fields = append(l.fields, t)
	}
	if len(t.path) == maxInventoryDepth || freeForm[t.key()] && t.dotted() != "text.format" {
		return
	}
	for member := range t.value.All() {
		if t.value.IsArray() {
			element := t
			element.value = member
			l.add(element)
		} else if fieldName.MatchString(member.Key()) {
			l.add(t.child(member.Key(), member))
		}
	}
}

// shapeOf is equal for values that call for the same edit: an object's keys, or a short value itself.
func shapeOf(v responses.Value) string {
	switch {
	case v.IsObject():
		shape := v.Get("type").Str()
		for member := range v.All() {
			if !member.IsEmpty() && len(shape) < 256 {
				shape += " " + member.Key()
			}
		}
		return shape
	case len(v.Raw()) > 48 || v.Key() == "id" || v.Key() == "call_id":
		return v.Raw()[:1]
	}
	return v.Raw()
}

func toolsOf(sent *responses.Request) []responses.Value {
	var tools []responses.Value
	for tool := range sent.DefinedTools() {
		tools = append(tools, tool.Definition)
	}
	return tools
}
