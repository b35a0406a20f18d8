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
	wanted := cmp.Or(asked.Get("name").Str(), asked.Get("function").Get("name").Str(), asked.Get("type").Str())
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
