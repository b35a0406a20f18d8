package compaction

import (
	"slices"
	"strconv"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

const (
	maxStubNames     = 20
	maxRepeatedNames = 4 // how many of a stub's names an earlier stub may have listed
	// Shorter text is left: a stub would save next to nothing.
	minMaskedOutput   = 160
	minMaskedArgument = 400
)

// mask returns the head with old tool text replaced by stubs and old reasoning
// dropped, a step at a time from the oldest, until enough is freed.
func (p *plan) mask(enough estimatedTokens) []sizedItem {
	m := masker{keepTools: p.turn.options.KeepTools, kept: map[string]bool{}, listed: map[string]bool{}}
	masked := make([]sizedItem, 0, len(p.head))
	var freed estimatedTokens
	for at := 1; at < len(p.cuts); at++ {
		step := p.head[p.cuts[at-1]:p.cuts[at]]
		if freed >= max(enough, p.window.share(minGain)) {
			return append(masked, p.head[p.cuts[at-1]:]...)
		}
		before := len(masked)
		masked = m.appendStep(masked, step)
		freed += total(step) - total(masked[before:])
	}
	return masked
}

type masker struct {
	keepTools []string
	kept      map[string]bool // by call id: the output is a kept tool's
	listed    map[string]bool // file names that a stub has already
}

// appendStep appends the masked form of one step. Reasoning is dropped together
// with the ids that depend on it. If one of those ids cannot be removed, the
// reasoning stays, and the model's other items keep their ids and arguments.
func (m *masker) appendStep(out, step []sizedItem) []sizedItem {
	keepIDs := slices.ContainsFunc(step, func(s sizedItem) bool {
		return s.item.ByModel() && s.item.ID != "" && !s.item.Detachable()
	})
	for _, s := range step {
		if s.item.IsCall() {
			m.kept[s.item.CallID] = m.keepsTool(s.item.Get("name").Str()) || m.keepsTool(strings.TrimSuffix(s.item.Type, "_call"))
		}
		masked := m.maskItem(s.item, keepIDs)
		if masked == nil {
			continue
		}
		if masked != s.item {
			s = synthetic(masked)
		}
		out = append(out, s)
	}
	return out
}

func (m *masker) keepsTool(name string) bool { return slices.Contains(m.keepTools, name) }

// maskItem returns an item's masked form, which may be the item itself, or nil to drop it.
func (m *masker) maskItem(it *responses.Item, keepIDs bool) *responses.Item {
	if it.Kind.HoldsState && !it.ByModel() {
		return it
	}
	if m.masksOutputOf(it) {
		return editOutput(it, func(text string) string { return m.stub(text, minMaskedOutput) }, true)
	}
	if keepIDs || !it.ByModel() {
		return it
	}
	if it.Type == responses.Reasoning {
		return nil
	}
	if it.Detachable() {
		return m.maskArguments(it.Without("id"))
	}
	return it
}

// masksOutputOf reports whether an item holds the output of a tool that is not kept.
func (m *masker) masksOutputOf(it *responses.Item) bool {
	if it.Kind.Call != "" && !m.kept[it.CallID] {
		return true
	}
	return it.Type == "mcp_call" && !m.keepsTool(it.Get("name").Str())
}

func (m *masker) maskArguments(call *responses.Item) *responses.Item {
	field := call.Kind.Payload
	payload := call.Get(field)
	if call.Kind.HoldsState || payload.TextSize() < minMaskedArgument && !payload.IsObject() {
		return call
	}
	raw := m.maskStrings(payload)
	if call.Type == responses.FunctionCall { // its arguments stay JSON, with their short members
		arguments, err := responses.ParseValue(payload.Str())
		if err == nil {
			raw = responses.Quote(m.maskStrings(arguments))
		} else {
			raw = responses.Quote(`{"arguments":` + raw + `}`)
		}
	}
	if len(raw) >= len(payload.Raw()) {
		return call
	}
	return call.With(field, raw)
}

// maskStrings returns a value's JSON with each long string replaced by a stub.
func (m *masker) maskStrings(v responses.Value) string {
	if len(v.Raw()) < minMaskedArgument {
		return v.Raw()
	}
	if v.IsString() {
		return responses.Quote(m.stub(v.Str(), minMaskedArgument))
	}
	var members []string
	for member := range v.All() {
		if v.IsObject() {
			members = append(members, responses.Quote(member.Key())+":"+m.maskStrings(member))
		} else {
			members = append(members, m.maskStrings(member))
		}
	}
	switch {
	case v.IsObject():
		return "{" + strings.Join(members, ",") + "}"
	case v.IsArray():
		return responses.Array(members...)
	}
	return v.Raw()
}

const stubStart = "[turnmend: "

// stub returns what stands for a text, or the text if that is short. Of its file
// names, those that no earlier stub lists come first.
func (m *masker) stub(text string, minLength int) string {
	isStub := strings.HasPrefix(text, stubStart) && strings.HasSuffix(text, "]") && !strings.Contains(text, "\n")
	if len(text) < minLength || isStub {
		for name := range baseNames(text) {
			m.listed[name] = true
		}
		return text
	}
	var fresh, repeated []string
	for name := range baseNames(text) {
		if !m.listed[name] && len(fresh) < maxStubNames {
			fresh = append(fresh, name)
			m.listed[name] = true
			continue
		}
		inThisStub := slices.Contains(repeated, name) || slices.Contains(fresh, name)
		if m.listed[name] && len(repeated) < maxRepeatedNames && !inThisStub {
			repeated = append(repeated, name)
		}
	}
	stub := stubStart + strconv.Itoa(len(text)) + " bytes removed"
	if names := slices.Concat(fresh, repeated); len(names) > 0 {
		stub += "; files: " + strings.Join(names[:min(len(names), maxStubNames)], " ")
	}
	if len(stub) >= len(text) {
		return text
	}
	return stub + "]"
}

// editOutput passes each text of a tool's result through edit. With dropAttachments,
// it also puts a stub in the place of each image and file.
func editOutput(it *responses.Item, edit func(string) string, dropAttachments bool) *responses.Item {
	const field = "output"
	if output := it.Get(field); output.IsString() {
		text := output.Str()
		edited := edit(text)
		if edited != text {
			return it.With(field, responses.Quote(edited))
		}
		return it
	}
	return it.EditParts(field, func(part responses.Value) string {
		if partType := part.Get("type").Str(); dropAttachments && (partType == "input_image" || partType == "input_file") {
			return `{"type":"input_text","text":"` + stubStart + `an attachment removed]"}`
		}
		raw := part.Raw()
		for _, key := range [...]string{"text", "stdout", "stderr"} {
			text := part.Get(key).Str()
			edited := edit(text)
			if edited != text {
				raw = responses.Set(raw, key, responses.Quote(edited))
			}
		}
		return raw
	})
}
