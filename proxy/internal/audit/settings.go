package audit

import (
	"cmp"
	"slices"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

func (c *comparison) lostSetting() *Loss {
	asked, sent := c.asked.state.Settings(), c.sent.state.Settings()
	var name string
	switch {
	case !sameFormat(asked.Format(), sent.Format()):
		name = "text.format"
	case !c.sameChoice(asked.ToolChoice(), sent.ToolChoice()):
		name = "tool_choice"
	case asked.Effort() != "" && asked.Effort() != sent.Effort() && !c.effortMayGo():
		name = "reasoning.effort"
	case asked.ForbidsStorage() && !sent.ForbidsStorage() && !c.Profile.Has(responses.Stateless):
		name = "store"
	default:
		return nil
	}
	return &Loss{Kind: Setting, Name: name}
}

func (c *comparison) effortMayGo() bool {
	rejected := c.Profile.DropParams
	return c.EffortRefused || slices.Contains(rejected, "reasoning") || slices.Contains(rejected, "reasoning.effort")
}

func sameFormat(asked, sent responses.Value) bool {
	if asked.Get("type").Str() == "json_object" && sent.Get("schema").Raw() == responses.AnyObjectSchema {
		return true
	}
	sameType := cmp.Or(asked.Get("type").Str(), "text") == cmp.Or(sent.Get("type").Str(), "text")
	sameSchema := asked.Get("schema").IsEmpty() || asked.Get("schema").Raw() == sent.Get("schema").Raw()
	asStrict := !asked.Get("strict").IsTrue() || sent.Get("strict").IsTrue()
	return sameType && sameSchema && asStrict
}

func (c *comparison) sameChoice(asked, sent responses.Value) bool {
	if asked.Raw() == sent.Raw() {
		return true
	}
	wanted, given := modeOf(asked), modeOf(sent)
	noCalls := given == "none" || !c.sent.state.OffersTools()
	switch {
	case c.Summary && noCalls:
		return true
	case wanted == "none":
		return noCalls
	case wanted == "auto" && !c.sent.state.OffersTools():
		return true // if there were tools, they are the loss
	case c.narrowed():
		return c.offersOnlyChosen()
	case wanted == oneTool && given == oneTool:
		return !c.namesAnotherTool(asked, sent)
	}
	return wanted == given
}

const oneTool = "one tool"

// modeOf returns what a tool_choice demands, apart from which tools.
func modeOf(choice responses.Value) string {
	switch {
	case choice.IsEmpty():
		return "auto"
	case !choice.IsObject():
		return choice.Str()
	case choice.Get("type").Str() == "allowed_tools":
		return "some tools, " + cmp.Or(choice.Get("mode").Str(), "auto")
	}
	return oneTool
}

// namesAnotherTool takes a name that the client does not know for that of a function that stands for its choice.
func (c *comparison) namesAnotherTool(asked, sent responses.Value) bool {
	wanted := chosenName(asked)
	given := sent.Get("name").Str()
	if strings.HasSuffix(given, wanted) {
		return false
	}
	for tool := range c.asked.state.Tools() {
		if keyOf(tool) == functionKey(given) {
			return true
		}
	}
	return false
}

// narrowed reports whether the client's choice names tools, and the send's has only its mode.
func (c *comparison) narrowed() bool {
	_, mode := responses.ChosenTools(c.asked.state.Settings().ToolChoice())
	return mode != "" && mode == c.sent.state.Settings().ToolChoice().Str()
}

// chosenTools returns those of the client's tools that its choice names.
func (c *comparison) chosenTools() map[toolKey]bool {
	entries, _ := responses.ChosenTools(c.asked.state.Settings().ToolChoice())
	names := map[string]bool{}
	for _, entry := range entries {
		names[chosenName(entry)] = true
	}
	chosen := map[toolKey]bool{}
	for tool := range c.asked.state.Tools() {
		if isCallable(tool) && (names[tool.Name] || names[tool.Namespace] || names[flatKey(tool).name]) {
			chosen[keyOf(tool)] = true
		}
	}
	return chosen
}

func chosenName(entry responses.Value) string {
	return cmp.Or(entry.Get("name").Str(), entry.Get("function").Get("name").Str(), entry.Get("type").Str())
}

// offersOnlyChosen only counts, since lostTool finds a chosen tool that is missing.
func (c *comparison) offersOnlyChosen() bool {
	offered := map[toolKey]bool{}
	for tool := range c.sent.state.Tools() {
		if isCallable(tool) {
			offered[keyOf(tool)] = true
		}
	}
	return len(offered) <= len(c.chosenTools())
}
