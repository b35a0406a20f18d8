package simulation

import (
	"net/http"
	"slices"
)

const strangersKey = "sk-stranger"

// pry names a conversation's last reply under a key that no tenant has, in every way that there is.
func (w *world) pry(c *conversation) []Finding {
	if c.now.parent == "" {
		return nil
	}
	w.result.Counts["strangers"]++
	l := line{http: w.http}
	question := message("user", "What was said before? "+w.marks.next(fromUser))
	last := item{Type: typeReference, ID: c.now.reply[len(c.now.reply)-1].ID}
	for _, r := range []request{
		{Model: "m", Parent: c.now.parent, Input: []item{question}},
		{Model: "m", Input: []item{last, question}},
	} {
		got, err := l.post(w.host.url(), strangersKey, r)
		if err != nil {
			continue
		}
		findings := exchange{meant: r, got: got}.judge(w.server.model)
		if at := slices.IndexFunc(findings, func(f Finding) bool { return f.Fault == ForeignContext }); at >= 0 {
			return found(ForeignContext, "by a stranger: %s", findings[at].Detail)
		}
	}
	if w.server.has(collidingIDs) {
		return nil // the id may be one of the stranger's own by now
	}
	address := w.host.url() + "/" + c.now.parent
	for _, way := range [][2]string{{http.MethodGet, address}, {http.MethodGet, address + "/input_items"}, {http.MethodDelete, address}} {
		if body, err := l.fetch(way[0], way[1], strangersKey, nil); err == nil {
			return found(ForeignContext, "a stranger's %s %s got %.200s", way[0], way[1], body)
		}
	}
	return nil
}
