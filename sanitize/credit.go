package sanitize

import (
	"slices"

	"github.com/turnmend/turnmend/responses"
)

// A credit holds the IDs of the remedies that the next repair will name.
type credit struct {
	standing []string // for every repair, until the rule or the remedy's turn ends
	once     []string // for the next repair alone
}

// startRule credits the remedies that have the rule's quirk.
func (c *credit) startRule(rule *Rule, remedies []Remedy) {
	*c = credit{}
	for i := range remedies {
		if rule.Dialect && slices.Contains(remedies[i].Quirks, responses.Quirk(rule.Name)) {
			c.standing = withID(c.standing, remedies[i].ID)
		}
	}
}

// add credits a remedy with the edit that is about to be recorded.
func (c *credit) add(id string) { c.once = withID(c.once, id) }

func (c *credit) take() []string {
	ids := slices.Concat(c.standing, c.once)
	c.once = nil
	return ids
}

func withID(ids []string, id string) []string {
	if id == "" || slices.Contains(ids, id) {
		return ids
	}
	return append(ids, id)
}

// remedies yields each remedy, and credits it with the repairs that the loop's body makes.
func (p *pass) remedies(yield func(*Remedy) bool) {
	defer func() { p.credit.standing = nil }()
	for i := range p.Remedies {
		p.credit.standing = withID(nil, p.Remedies[i].ID)
		if !yield(&p.Remedies[i]) {
			return
		}
	}
}
