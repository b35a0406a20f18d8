package histories

import (
	"fmt"
	"strings"

	"pgregory.net/rapid"

	"github.com/turnmend/turnmend/internal/simulator"
)

type (
	item   = simulator.Item
	object = simulator.Object
)

const (
	pixel = "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
	pdf   = "data:application/pdf;base64,JVBERi0xLjQK"
)

// awkward are texts that trip a careless reader or writer of JSON.
var awkward = []string{"", " see main.go", ` "id":"msg_1"},{`, " a\\b\\\\\"", "\n\t\r\x00\x1b", " é 世界 🙂 \u2028", " <b>&</b> ]}", ` \u0041 \`}

// A builder changes its own copy of a History.
type builder struct {
	t *rapid.T
	History
}

// oneIn shrinks to false.
func (b *builder) oneIn(n int, label string) bool {
	return rapid.IntRange(1, n).Draw(b.t, label) == n
}

func choose[V any](b *builder, label string, from ...V) V {
	return from[rapid.IntRange(0, len(from)-1).Draw(b.t, label)]
}

// add appends items in their decoded form, whatever Go types built them.
func (b *builder) add(items ...item) {
	b.Items = append(b.Items, object{}.With("items", items).List("items")...)
}

func (b *builder) id(prefix string) string {
	b.serial++
	return fmt.Sprintf("%s_%06d", prefix, b.serial)
}

func (b *builder) text() string {
	b.serial++
	const filler = " and so on"
	padding := rapid.IntRange(0, b.options.Padding/len(filler)).Draw(b.t, "padding")
	return fmt.Sprintf("@t%d@%s%s", b.serial, strings.Repeat(filler, padding), choose(b, "text", awkward...))
}

// maybeID gives some of a client's items an id, as Codex does.
func (b *builder) maybeID(it item, prefix string) item {
	if b.oneIn(4, "client id") {
		return it.With("id", b.id(prefix))
	}
	return it
}

func (b *builder) inputParts() []object {
	parts := []object{{"type": "input_text", "text": b.text()}}
	if b.oneIn(2, "attachment") {
		parts = append(parts, choose(b, "part",
			object{"type": "input_image", "image_url": pixel, "detail": "auto"},
			object{"type": "input_file", "filename": "a.pdf", "file_data": pdf}))
	}
	return parts
}

func (b *builder) message(role string) item {
	switch {
	case b.oneIn(4, "short form"):
		return item{"role": role, "content": b.text()}
	case role == "user":
		return b.maybeID(item{"type": "message", "role": role, "content": b.inputParts()}, "msg")
	case role == "assistant" && b.oneIn(3, "phase"):
		return simulator.Say(b.text()).With("phase", "commentary").With("status", "completed")
	case role == "assistant" && b.oneIn(8, "refusal"):
		return item{"type": "message", "role": role, "content": []object{{"type": "refusal", "refusal": b.text()}}}
	}
	return simulator.Message(role, b.text())
}

func (b *builder) moreTools() item {
	return item{"type": "additional_tools", "role": "developer", "tools": []object{simulator.Tool(b.id("tool"))}}
}

// open adds the items before the first reply.
func (b *builder) open() {
	if b.oneIn(5, "leading tools") {
		b.add(b.moreTools())
	}
	if b.oneIn(2, "leading message") {
		b.add(b.message(choose(b, "role", "developer", "system")))
	}
	if !b.options.SelfContained && b.oneIn(8, "compaction") {
		b.add(simulator.Compaction("openai", b.id("cmp")))
	}
	b.add(b.message("user"))
}

// turn adds a reply and the client's answer to it.
func (b *builder) turn() {
	var s step
	if b.oneIn(2, "commentary") {
		s.add(b.message("assistant"), "msg")
	}
	if b.oneIn(4, "unusual") {
		choose(b, "unusual step", (*builder).hosted, (*builder).localShell, (*builder).approval, (*builder).program, (*builder).async)(b, &s)
	} else {
		for range rapid.IntRange(0, 3).Draw(b.t, "calls") {
			b.call(&s)
		}
	}
	if len(s.reply) == 0 {
		s.add(b.message("assistant"), "msg")
	}
	if b.oneIn(10, "tool list") {
		b.add(item{"type": "mcp_list_tools", "id": b.id("mcpl"), "server_label": "docs", "tools": []object{}})
	}
	if s.needsIDs || b.oneIn(2, "whole run") {
		b.wholeRun(s)
	} else {
		b.detachedRun(s)
	}
	b.add(s.answer...)
	if b.oneIn(6, "aside") {
		b.add(choose(b, "aside kind", b.message("developer"), b.moreTools(),
			item{"type": "configuration_update", "reasoning": object{"effort": "high"}},
			item{"type": "function_call_output", "name": "notify", "output": b.text()}))
	}
	if len(s.answer) == 0 || b.Items[len(b.Items)-1].FromModel() || b.oneIn(4, "user") {
		b.add(b.message("user"))
	}
}

func (b *builder) reasoning(id string) item {
	it := simulator.Reasoning(id, "")
	if id == "" || !b.Store || b.oneIn(2, "blob") {
		it["encrypted_content"] = b.id("gAAAAAblob")
	}
	if b.oneIn(3, "summary") {
		it["summary"] = []object{{"type": "summary_text", "text": "Weighing the options."}}
	}
	return it
}

func (b *builder) wholeRun(s step) {
	reasoning := b.id("rs")
	b.add(b.reasoning(reasoning))
	for i, it := range s.reply {
		if it.ID() == "" {
			it = it.With("id", b.id(s.prefixes[i]))
		}
		b.Knowledge.NeedsReasoning[it.ID()] = reasoning
		b.add(it)
	}
}

func (b *builder) detachedRun(s step) {
	if b.oneIn(2, "detached reasoning") {
		b.add(b.reasoning(""))
	}
	b.add(s.reply...)
}

// referredTurn adds a reply that is stored on the server, and a user's message.
func (b *builder) referredTurn() {
	reasoning := b.id("rs")
	message := b.id("msg")
	b.Knowledge.NeedsReasoning[message] = reasoning
	b.add(simulator.Reference(reasoning), choose(b, "reference", simulator.Reference(message), item{"id": message}), b.message("user"))
}
