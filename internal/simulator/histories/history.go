// Package histories generates requests for property tests: valid histories,
// their continuations, damage that can be mended, and other spellings of the
// same JSON. All are for the simulator's openai dialect.
package histories

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"pgregory.net/rapid"

	"github.com/turnmend/turnmend/internal/simulator"
)

// A History is a request's input, which ends with a client's item, and what the
// provider knows about it. Generators never change the History they are given.
type History struct {
	Items     []simulator.Item
	Store     bool
	Knowledge simulator.Knowledge
	Damage    []string // the kinds that were done to it

	options Options
	serial  int // the last number used in an id or marker
}

// Options shape a valid history. The zero value gives short ones of every type.
type Options struct {
	MinTurns, MaxTurns int // the default is 0 to MinTurns+6
	// Padding is the most bytes of filler in one piece of text.
	Padding int
	// SelfContained leaves out item references and compaction items.
	SelfContained bool
}

// Body returns the history as a request.
func (h History) Body() []byte {
	return simulator.Body(simulator.Object{"store": h.Store, "tools": []simulator.Object{simulator.Tool("run", "cmd")}}, h.Items...)
}

// GoString shows the request when a property fails.
func (h History) GoString() string { return strings.Join(h.Damage, ", ") + " " + string(h.Body()) }

// Texts returns the marked texts in the history.
func (h History) Texts() []Text { return Texts(h.Items) }

func (h History) clone() History {
	h.Items = slices.Clone(h.Items)
	h.Damage = slices.Clone(h.Damage)
	needs := map[string]string{}
	maps.Copy(needs, h.Knowledge.NeedsReasoning)
	h.Knowledge.NeedsReasoning = needs
	return h
}

// A Text stands for one piece of text that must not be lost.
type Text struct {
	Marker string // unique, part of no other marker, and the same when written as JSON
	Role   string // the message's role, or "tool" for a call or an output
}

var marker = regexp.MustCompile(`@t\d+@`)

// Texts returns the marked texts in any items, in order, each once. Reasoning
// has no markers, since it may be dropped.
func Texts(items []simulator.Item) []Text {
	var texts []Text
	seen := map[Text]bool{}
	for _, item := range items {
		for _, m := range marker.FindAllString(item.Text(), -1) {
			if text := (Text{m, cmp.Or(item.Str("role"), "tool")}); !seen[text] {
				texts = append(texts, text)
				seen[text] = true
			}
		}
	}
	return texts
}

// Valid generates histories that a provider accepts and that need no repair:
// model items have ids only in whole runs, and call ids are unique. Every item
// type occurs but compaction_trigger, after which no turn could follow.
func Valid(o Options) *rapid.Generator[History] {
	return rapid.Custom(func(t *rapid.T) History {
		b := builder{t, History{options: o, Store: rapid.Bool().Draw(t, "store")}.clone()}
		references := b.Store && !o.SelfContained && b.oneIn(3, "references")
		b.open()
		for range rapid.IntRange(o.MinTurns, cmp.Or(o.MaxTurns, o.MinTurns+6)).Draw(t, "turns") {
			if references && b.oneIn(2, "referred turn") {
				b.referredTurn()
			} else {
				b.turn()
			}
		}
		return b.History
	})
}

// Continued generates h with one more valid turn: model items, then client
// items. The turn is self-contained, so it changes nothing about those before it.
func Continued(h History) *rapid.Generator[History] {
	return rapid.Custom(func(t *rapid.T) History {
		b := builder{t, h.clone()}
		b.turn()
		return b.History
	})
}
