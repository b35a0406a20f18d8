package sanitize

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

func storeFalse(p *pass) {
	if p.Purpose != Auxiliary {
		p.setParam("store", "false")
	}
}

func streamTrue(p *pass) {
	if p.Purpose != Auxiliary {
		p.setParam("stream", "true")
	}
}

func addInstructions(p *pass) {
	if given := p.request.Get("instructions"); given.IsEmpty() && !given.IsString() {
		p.setParam("instructions", `""`)
	}
}

func inputArray(p *pass) {
	if p.request.Get("input").IsString() {
		p.setRequest("input", p.request.WithItems(p.items))
	}
}

func dropParams(p *pass) {
	for _, path := range p.Profile.DropParams {
		p.dropParam(path)
	}
	for remedy := range p.remedies {
		for _, path := range remedy.Params {
			p.dropParam(path)
		}
		for _, value := range remedy.Includes {
			p.dropInclude(value)
		}
	}
	for e := range p.edits {
		if e.Op == Drop && e.Area == InParam {
			p.applyEdit(e)
		}
	}
}

func lowerMaxOutput(p *pass) {
	const name = "max_output_tokens"
	for remedy := range p.remedies {
		overRoom := remedy.OutputRoom > 0 && p.request.Get(name).Int() > remedy.OutputRoom
		if overRoom && !p.keeps(name) {
			p.setParam(name, strconv.Itoa(remedy.OutputRoom))
		}
	}
}

func (p *pass) dropParam(path string) {
	name, inner, nested := strings.Cut(path, ".")
	given := p.request.Get(name)
	if !given.Exists() || p.keeps(path) {
		return
	}
	if name == "store" && given.IsFalse() {
		return // the client may have promised its users that nothing is stored
	}
	if !nested {
		p.setRequest(path, p.request.Without(name))
		return
	}
	if name == "input" && given.IsArray() {
		// The history is p.items. The value of `input` may be older.
		p.edit(func(it *responses.Item) *responses.Item { return itemWithoutPath(it, inner) })
		return
	}
	p.applyEdit(Edit{Op: Drop, Area: InParam, Path: path})
}

func (p *pass) dropInclude(value string) {
	if p.keeps("include") {
		return
	}
	p.setParam("include", responses.MapArray(p.request.Get("include"), func(element responses.Value) string {
		if element.Str() == value {
			return ""
		}
		return element.Raw()
	}))
}

// moveAdditionalTools lets a later definition of a tool replace an earlier one.
func moveAdditionalTools(p *pass) {
	if !p.current().Has(responses.AdditionalTools) {
		return
	}
	var tools []string
	index := map[[2]string]int{}
	add := func(defined iter.Seq[responses.Tool]) {
		for tool := range defined {
			if tool.Parent.Exists() {
				continue // it moves with its namespace
			}
			raw := tool.Definition.Raw()
			key := [2]string{tool.Type, tool.Definition.Get("name").Str()}
			if key[1] == "" || tool.Type == responses.NamespaceTool {
				key[1] = raw
			}
			if at, ok := index[key]; ok {
				tools[at] = raw
			} else {
				index[key] = len(tools)
				tools = append(tools, raw)
			}
		}
	}
	add(p.request.Without("input").DefinedTools())
	moved := false
	p.edit(func(it *responses.Item) *responses.Item {
		if it.Type != responses.AdditionalTools {
			return it
		}
		for tool := range it.DefinedTools() {
			// This provider silently ignores other types in `tools`. The item stays, so
			// that the request is rejected and not answered without the tool.
			if p.Has(responses.OnlyPlainItems) && tool.Type != "function" {
				return it
			}
		}
		add(it.DefinedTools())
		moved = true
		return nil
	})
	if moved {
		p.request = p.request.With("tools", responses.Array(tools...))
	}
}

func dropToolChoice(p *pass) {
	choice := p.request.Get("tool_choice")
	harmless := p.Purpose == Summary || choice.IsEmpty() || choice.Str() == "auto" || choice.Str() == "none"
	if choice.Exists() && harmless && !p.current().OffersTools() {
		p.setRequest("tool_choice", p.request.Without("tool_choice"))
	}
}

func summaryToolChoice(p *pass) {
	if p.Purpose != Summary || p.request.Get("tool_choice").Str() == "none" {
		return
	}
	request := p.current()
	takesChoice := request.OffersTools() || !p.Has(responses.ToolChoiceNeedsTools)
	if takesChoice && !forcesOfferedTool(request) {
		p.setParam("tool_choice", `"none"`)
	}
}

func forcesOfferedTool(request *responses.Request) bool {
	choice := request.Settings().ToolChoice()
	if choice.Str() == "required" || choice.Get("mode").Str() == "required" {
		return request.OffersTools()
	}
	names := []string{choice.Get("name").Str(), choice.Get("server_label").Str(), choice.Get("type").Str()}
	for tool := range request.Tools() {
		if tool.Name != "" && slices.Contains(names, tool.Name) {
			return true
		}
	}
	return false
}

// MissingTools returns those of the required tools that a request does not
// offer. A tool in a namespace may be required as name or namespace.name.
func MissingTools(request *responses.Request, required []string) []string {
	if len(required) == 0 {
		return nil
	}
	missing := slices.Clone(required)
	for tool := range request.Tools() {
		missing = slices.DeleteFunc(missing, func(name string) bool {
			return name == tool.Name || tool.Namespace != "" && name == tool.Namespace+"."+tool.Name
		})
	}
	return missing
}
