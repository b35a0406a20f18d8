// Package audit compares a client's request with what a server will read of a
// send, and names what would be lost. It does not know how the send was made.
//
// Another form with the same effect counts as arrived, and so does a cut that
// says so. A false alarm refuses a request that works, so where two requests
// cannot show whether something is lost, it passes.
package audit

import (
	"slices"

	"github.com/turnmend/turnmend/responses"
)

// Terms say who reads a send, and what may be left out of it.
type Terms struct {
	Profile      responses.Profile
	RequireTools []string // names, or namespace.name, that must reach the model
	DropTools    []string // types of tool that need not
	// Summary: the request asks for text, so the model may be barred from calling tools.
	Summary bool
	// EffortRefused: the provider has refused the reasoning effort, which is a hint.
	EffortRefused bool
}

// Check returns what the model would miss if sent went in the place of asked,
// which is the client's request with its chain expanded and its sealed items
// opened. It names the first loss of each part of the request. The work is
// linear, and the text of an item that both requests share is not read.
func Check(asked, sent *responses.Request, terms Terms) []Loss {
	losses := Unservable(asked, terms)
	if loss := ignoredBy(terms.Profile, sent); loss != nil {
		losses = append(losses, *loss)
	}
	if readsEveryForm(terms.Profile) && differOnlyInPast(asked, sent) {
		return losses
	}
	c := comparison{Terms: terms, asked: newSide(asked), sent: newSide(sent), covered: unknown}
	for _, loss := range [...]*Loss{c.lostHistory(), c.lostMessage(), c.lostOfNewestStep(), c.lostTool(), c.lostSetting()} {
		if loss != nil {
			losses = append(losses, *loss)
		}
	}
	return losses
}

// differOnlyInPast reports whether two requests are the same but for what the model has
// said and thought, which is all that most repairs touch, and which no check looks for.
func differOnlyInPast(asked, sent *responses.Request) bool {
	if asked == sent {
		return true
	}
	if !asked.SharesFields(sent) {
		return false
	}
	ours, theirs := sent.Items(), asked.Items()
	for len(ours) > 0 || len(theirs) > 0 {
		switch {
		case len(ours) > 0 && len(theirs) > 0 && ours[0] == theirs[0]:
			ours, theirs = ours[1:], theirs[1:]
		case len(theirs) > 0 && isModelsWords(theirs[0]):
			theirs = theirs[1:]
		case len(ours) > 0 && isModelsWords(ours[0]):
			ours = ours[1:]
		default:
			return false
		}
	}
	return true
}

// isModelsWords reports whether an item is reasoning or an assistant's message.
func isModelsWords(it *responses.Item) bool {
	return it.CallID == "" && (it.Type == responses.Reasoning || it.Type == responses.Message && it.Role == "assistant")
}

// A comparison is the state of one Check.
type comparison struct {
	Terms
	asked, sent side
	covered     int // see summarised
}

// A side is one of the two requests, with the few items that most checks need.
type side struct {
	*responses.Request
	messages []*responses.Item  // tasks and instructions
	state    *responses.Request // with only the items that bear on tools and settings
}

func newSide(request *responses.Request) side {
	s := side{Request: request}
	var state []*responses.Item
	for _, it := range request.Items() {
		switch {
		case it.Kind.HoldsState:
			state = append(state, it)
		case it.Kind.ByModel, it.CallID != "" && it.Role == "":
		case it.IsInstruction(), it.IsTask():
			s.messages = append(s.messages, it)
		}
	}
	s.state = request.WithItems(state)
	return s
}

// untouched reports whether an item of the send is plainly the client's own. It misses
// those of an expanded history, whose indexes have moved, so it only saves work.
func (c *comparison) untouched(it *responses.Item) bool {
	items := c.asked.Items()
	return it.Origin >= 0 && it.Origin < len(items) && items[it.Origin] == it
}

func (c *comparison) lostHistory() *Loss {
	for _, name := range [...]string{"previous_response_id", "conversation"} {
		if given := c.asked.Get(name); !given.IsEmpty() && c.sent.Get(name).IsEmpty() {
			return &Loss{Kind: History}
		}
	}
	return nil
}

// without returns the items that are not among others.
func without(items, others []*responses.Item) []*responses.Item {
	for len(items) > 0 && len(others) > 0 && items[0] == others[0] {
		items, others = items[1:], others[1:]
	}
	for len(items) > 0 && len(others) > 0 && items[len(items)-1] == others[len(others)-1] {
		items, others = items[:len(items)-1], others[:len(others)-1]
	}
	if len(items) == 0 || len(others) == 0 {
		return items
	}
	shared := make(map[*responses.Item]bool, len(others))
	for _, it := range others {
		shared[it] = true
	}
	return slices.DeleteFunc(slices.Clone(items), func(it *responses.Item) bool { return shared[it] })
}
