package sanitize

import (
	"cmp"
	"slices"

	"github.com/turnmend/turnmend/responses"
)

func changesTools(update *responses.Item) bool { return update.Get("tools").IsObject() }

// foldTools leaves only the definitions that are on offer, and moves those of the updates into `tools`.
func foldTools(p *pass) {
	request := p.current()
	offered := offeredIn(request)
	var list toolList
	for tool := range request.Tools() {
		belongsInTools := tool.From == nil || tool.FromUpdate()
		if belongsInTools && !tool.Parent.Exists() {
			list.add(responses.Read(offered.part(tool.Definition)))
		}
	}
	if len(list.tools) > 0 || p.request.Get("tools").Exists() {
		p.setParam("tools", list.String())
	}
	p.edit(func(it *responses.Item) *responses.Item {
		if !it.Kind.DefinesTools || isUpdate(it) {
			return it
		}
		it = it.EditParts("tools", offered.part)
		if it.Type == responses.AdditionalTools && it.Get("tools").IsEmpty() {
			return nil
		}
		return it
	})
}

// definitions are a set of the tools in one request.
type definitions map[responses.Value]bool

// offeredIn returns the definitions on offer, with only the last of a tool that is defined twice.
func offeredIn(request *responses.Request) definitions {
	offered := definitions{}
	last := map[[3]string]responses.Value{}
	for tool := range request.Tools() {
		offered[tool.Definition] = true
		if tool.Type == responses.NamespaceTool {
			continue // each definition of a namespace adds to its members
		}
		key := [3]string{tool.Type, cmp.Or(tool.Namespace, responses.DefaultNamespace), tool.Name}
		delete(offered, last[key])
		last[key] = tool.Definition
	}
	return offered
}

// part returns the JSON of as much of a definition as is in the set, or "".
func (d definitions) part(tool responses.Value) string {
	if !d[tool] {
		return ""
	}
	if tool.Get("type").Str() != responses.NamespaceTool {
		return tool.Raw()
	}
	members := responses.MapArray(tool.Get("tools"), d.part)
	if members == "[]" {
		return ""
	}
	return responses.Edit(tool).Raw("tools", members).String()
}

// A toolList is a list of tools in which each namespace comes once.
type toolList struct {
	tools   []responses.Value
	members map[string][]string // by namespace
}

func (l *toolList) add(tool responses.Value) {
	if !tool.Exists() {
		return
	}
	if tool.Get("type").Str() != responses.NamespaceTool {
		l.tools = append(l.tools, tool)
		return
	}
	if l.members == nil {
		l.members = map[string][]string{}
	}
	name := tool.Get("name").Str()
	if _, listed := l.members[name]; !listed {
		l.tools = append(l.tools, tool)
	}
	l.members[name] = appendElements(l.members[name], tool.Get("tools"))
}

func (l *toolList) String() string {
	raws := make([]string, len(l.tools))
	for at, tool := range l.tools {
		raws[at] = tool.Raw()
		if tool.Get("type").Str() == responses.NamespaceTool {
			raws[at] = responses.Edit(tool).Raw("tools", responses.Array(l.members[tool.Get("name").Str()]...)).String()
		}
	}
	return responses.Array(raws...)
}

func appendElements(raws []string, array responses.Value) []string {
	for element := range array.All() {
		raws = append(raws, element.Raw())
	}
	return raws
}

// A toolUpdate is the `tools` of several updates as one.
type toolUpdate struct {
	replace     string
	remove, add []string
}

// take adds a later update's change, unless one update cannot say both: within
// an update, what puts a tool on offer wins over what takes it away.
func (u *toolUpdate) take(change responses.Value) bool {
	if change.IsEmpty() {
		return true
	}
	isKnown := func(member responses.Value) bool {
		isList := member.IsArray() || member.IsNull()
		return isList && slices.Contains([]string{"replace", "remove", "add"}, member.Key())
	}
	for member := range change.All() {
		if !isKnown(member) {
			return false
		}
	}
	replaces := change.Get("replace").IsArray()
	takesAway := replaces || !change.Get("remove").IsEmpty()
	hasOffered := u.replace != "" || len(u.add) > 0
	if !change.IsObject() || takesAway && hasOffered {
		return false
	}
	if replaces {
		u.replace = change.Get("replace").Raw()
	}
	u.remove = appendElements(u.remove, change.Get("remove"))
	u.add = appendElements(u.add, change.Get("add"))
	return true
}

// String returns the JSON of the change, or "" if there is none.
func (u *toolUpdate) String() string {
	change := responses.NewObject().Raw("replace", u.replace)
	if len(u.remove) > 0 {
		change.Raw("remove", responses.Array(u.remove...))
	}
	if len(u.add) > 0 {
		change.Raw("add", responses.Array(u.add...))
	}
	if !change.Changed() {
		return ""
	}
	return change.String()
}
