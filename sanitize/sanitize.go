// Package sanitize mends a request's history so that a provider accepts it,
// without changing what it means.
//
// Rules are deterministic and idempotent. A request that needs nothing comes
// back as it is. When a history grows, its earlier items are mended as they were
// before, so the provider's prompt cache keeps working.
package sanitize

import (
	"slices"

	"github.com/turnmend/turnmend/responses"
)

// An IDPolicy says when items lose their ids.
type IDPolicy string

// The zero IDPolicy is IDsAuto.
const (
	IDsAuto  IDPolicy = "auto"  // where an id could get the request rejected
	IDsStrip IDPolicy = "strip" // wherever an item can do without
	IDsKeep  IDPolicy = "keep"  // never
)

// A Purpose is what a request is for.
type Purpose uint8

// The purposes that rules tell apart.
const (
	Turn      Purpose = iota // an ordinary turn
	Summary                  // a request for a summary of the history; see IsSummary
	Auxiliary                // /responses/compact or /responses/input_tokens
)

// Options say whom a request is mended for. The zero value suits any provider.
type Options struct {
	Profile responses.Profile
	IDs     IDPolicy
	Purpose Purpose
	Off     []string // names of rules to leave out
	// DropTools are the types of tool that a remedy may remove.
	DropTools []string
	// KeepsChain: the caller puts this request's items in each one that continues it.
	KeepsChain bool
	Remedies   []Remedy // what the provider's rejections have called for
}

// Has reports whether the profile or a remedy names a quirk.
func (o Options) Has(quirk responses.Quirk) bool { return slices.Contains(o.quirks(), quirk) }

func (o Options) quirks() []responses.Quirk {
	quirks := slices.Clip(o.Profile.Quirks)
	for i := range o.Remedies {
		quirks = append(quirks, o.Remedies[i].Quirks...)
	}
	return quirks
}

// A Repair is one edit that a rule made.
type Repair struct {
	Rule  string
	Item  int    // index in the client's input; -1 for a top-level field or an item of ours
	Param string // a dotted path, if the edit is not of an item
	// Remedies are the IDs of the remedies that asked for it. Several may have edited one item.
	Remedies []string
}

// Mend returns the mended request and its repairs. With no repairs, it
// returns the request that it was given.
func Mend(request *responses.Request, options Options) (*responses.Request, []Repair) {
	p := pass{Options: options, given: request, request: request, items: request.Items()}
	quirks := options.quirks()
	for i := range rules {
		rule := &rules[i]
		suitsProvider := !rule.Dialect || slices.Contains(quirks, responses.Quirk(rule.Name))
		if suitsProvider && p.runs(rule.Name) {
			p.rule = rule.Name
			p.ruleIndex = len(rules) - 1 - i // an item remembers 64 rules, and the first ones clear none
			p.credit.startRule(rule, p.Remedies)
			rule.apply(&p)
		}
	}
	return p.current(), p.repairs
}

// A pass is the state of one Mend.
type pass struct {
	Options
	given       *responses.Request
	request     *responses.Request // for its top-level fields; items is the history
	items       []*responses.Item
	itemsEdited bool     // items is our own copy
	pairs       *pairing // of items; nil when stale
	rule        string
	ruleIndex   int
	repairs     []Repair
	credit      credit
}

func (p *pass) runs(rule string) bool {
	for i := range p.Remedies {
		if slices.Contains(p.Remedies[i].Off, rule) {
			return false
		}
	}
	return !slices.Contains(p.Off, rule)
}

// recordRepair notes that the running rule edited the item with an Origin.
func (p *pass) recordRepair(item int) {
	p.repairs = append(p.repairs, Repair{Rule: p.rule, Item: item, Remedies: p.credit.take()})
}

// setRequest records an edit of a top-level field.
func (p *pass) setRequest(param string, edited *responses.Request) {
	p.request = edited
	p.repairs = append(p.repairs, Repair{Rule: p.rule, Item: -1, Param: param, Remedies: p.credit.take()})
}

// replace puts an item in another's place. Nil leaves a hole for closeHoles.
func (p *pass) replace(at int, item *responses.Item) {
	if item == p.items[at] {
		return
	}
	if !p.itemsEdited {
		p.items = slices.Clone(p.items)
		p.itemsEdited = true
	}
	p.recordRepair(p.items[at].Origin)
	p.items[at] = item
	p.pairs = nil
}

func (p *pass) closeHoles() {
	if p.itemsEdited {
		p.items = slices.DeleteFunc(p.items, func(it *responses.Item) bool { return it == nil })
	}
}

// setItems replaces the whole history. The caller records the repairs.
func (p *pass) setItems(items []*responses.Item) {
	p.items = items
	p.itemsEdited = true
	p.pairs = nil
}

// An insertion puts an item before the one at an index.
type insertion struct {
	at   int
	item *responses.Item
}

// insert makes insertions that are in order of index.
func (p *pass) insert(insertions []insertion) {
	if len(insertions) == 0 {
		return
	}
	items := make([]*responses.Item, 0, len(p.items)+len(insertions))
	from := 0
	for _, in := range insertions {
		items = append(append(items, p.items[from:in.at]...), in.item)
		from = in.at
	}
	p.setItems(append(items, p.items[from:]...))
}

// edit passes each item through a function that returns it, another, or nil to drop it.
// It skips the items that the running rule has cleared on an earlier turn.
func (p *pass) edit(edit func(*responses.Item) *responses.Item) {
	before := len(p.repairs)
	for at, it := range p.items {
		if it.Passed(p.ruleIndex) {
			continue
		}
		if edited := edit(it); edited != it {
			p.replace(at, edited)
		}
	}
	if len(p.repairs) > before {
		p.closeHoles()
	}
}

// cleared returns an item that the running rule would leave alone in any request,
// under any options. Later turns of its history need not look at it again.
func (p *pass) cleared(it *responses.Item) *responses.Item {
	it.MarkPassed(p.ruleIndex)
	return it
}

// each makes a rule of an edit that depends on nothing but one item's JSON.
func each(edit func(*responses.Item) *responses.Item) func(*pass) {
	return func(p *pass) {
		p.edit(func(it *responses.Item) *responses.Item {
			if edited := edit(it); edited != it {
				return edited
			}
			return p.cleared(it)
		})
	}
}

// current returns the request as it stands.
func (p *pass) current() *responses.Request {
	if p.itemsEdited {
		return p.request.WithItems(p.items)
	}
	return p.request
}

// settings returns the settings in force. A rule that edits a top-level field reads that field instead.
func (p *pass) settings() responses.Settings { return p.current().Settings() }

// stored reports whether the provider can look an item up by its id.
func (p *pass) stored() bool { return !p.settings().ForbidsStorage() && !p.Has(responses.Stateless) }

// setParam gives a top-level field new JSON, if that differs.
func (p *pass) setParam(name, raw string) {
	if raw != p.request.Get(name).Raw() {
		p.setRequest(name, p.request.With(name, raw))
	}
}
