package compaction

import (
	"slices"
	"strconv"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

const (
	maxStubNames     = 20
	maxRepeatedNames = 4 // of those, names that an earlier stub has
	// Shorter text is left: a stub would save next to nothing.
	minMaskedOutput   = 160
	minMaskedArgument = 400
)

// mask returns the head with old tool text replaced by stubs and old reasoning
// dropped, a step at a time from the oldest, until enough is freed.
func (p *plan) mask(enough int) []piece {
	m := masker{keepTools: p.options.KeepTools, kept: map[string]bool{}, listed: map[string]bool{}}
	masked, freed := make([]piece, 0, len(p.head)), 0
	for at := 1; at < len(p.cuts); at++ {
		step := p.head[p.cuts[at-1]:p.cuts[at]]
		if freed >= max(enough, p.share(minGain)) {
			return append(masked, p.head[p.cuts[at-1]:]...)
		}
		before := len(masked)
		masked = m.step(masked, step)
		freed += total(step) - total(masked[before:])
	}
	return masked
}

type masker struct {
	keepTools []string
	kept      map[string]bool // by call id: the output is a kept tool's
	listed    map[string]bool // file names that a stub has already
}

// step appends the masked form of one step. Its ids go with its reasoning,
// unless one of them must stay: then so do the model's items.
func (m *masker) step(out, step []piece) []piece {
	pinned := slices.ContainsFunc(step, func(p piece) bool { return p.item.ByModel() && p.item.ID != "" && !p.item.Detachable() })
	for _, p := range step {
		it := p.item
		if it.IsCall() {
			m.kept[it.CallID] = slices.Contains(m.keepTools, it.Get("name").Str()) || slices.Contains(m.keepTools, strings.TrimSuffix(it.Type, "_call"))
		}
		switch {
		case it.Kind.HoldsState && !it.ByModel():
		case it.Kind.Call != "" && !m.kept[it.CallID], it.Type == "mcp_call" && !slices.Contains(m.keepTools, it.Get("name").Str()):
			it = editOutput(it, func(text string) string { return m.stub(text, minMaskedOutput) }, true)
		case pinned || !it.ByModel():
		case it.Type == responses.Reasoning:
			continue
		case it.Detachable():
			it = m.maskArguments(it.Without("id"))
		}
		if it != p.item {
			p = ours(it)
		}
		out = append(out, p)
	}
	return out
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
func (m *masker) stub(text string, least int) string {
	isStub := strings.HasPrefix(text, stubStart) && strings.HasSuffix(text, "]") && !strings.Contains(text, "\n")
	if len(text) < least || isStub {
		for name := range baseNames(text) {
			m.listed[name] = true
		}
		return text
	}
	var fresh, again []string
	for name := range baseNames(text) {
		switch {
		case !m.listed[name] && len(fresh) < maxStubNames:
			fresh, m.listed[name] = append(fresh, name), true
		case m.listed[name] && len(again) < maxRepeatedNames && !slices.Contains(again, name) && !slices.Contains(fresh, name):
			again = append(again, name)
		}
	}
	stub := stubStart + strconv.Itoa(len(text)) + " bytes removed"
	if names := slices.Concat(fresh, again); len(names) > 0 {
		stub += "; files: " + strings.Join(names[:min(len(names), maxStubNames)], " ")
	}
	if len(stub) >= len(text) {
		return text
	}
	return stub + "]"
}

// editOutput passes each text of a tool's result through edit. With pictures,
// it also puts a stub in each picture's place.
func editOutput(it *responses.Item, edit func(string) string, pictures bool) *responses.Item {
	const field = "output"
	if output := it.Get(field); output.IsString() {
		if text, edited := output.Str(), edit(output.Str()); edited != text {
			return it.With(field, responses.Quote(edited))
		}
		return it
	}
	return it.EditParts(field, func(part responses.Value) string {
		if partType := part.Get("type").Str(); pictures && (partType == "input_image" || partType == "input_file") {
			return `{"type":"input_text","text":"` + stubStart + `an attachment removed]"}`
		}
		raw := part.Raw()
		for _, key := range [...]string{"text", "stdout", "stderr"} {
			text := part.Get(key).Str()
			if edited := edit(text); edited != text {
				raw = responses.Set(raw, key, responses.Quote(edited))
			}
		}
		return raw
	})
}

// minTrimmedOutput is the least, in tokens, that trim leaves of an output.
const minTrimmedOutput = 100

// trim cuts the middle from the largest tool outputs until the pieces fit a
// size, or no output is large.
func trim(pieces []piece, size int) []piece {
	var outputs []int
	for _, p := range pieces {
		if trimmable(p) {
			outputs = append(outputs, p.tokens)
		}
	}
	// Find the size to which cutting every larger output frees enough.
	slices.Sort(outputs)
	room, limit := size-total(pieces), 0
	if room >= 0 {
		return pieces
	}
	for at := len(outputs) - 1; at >= 0; at-- {
		room += outputs[at]
		if limit = room / (len(outputs) - at); at == 0 || limit >= outputs[at-1] {
			break
		}
	}
	return limitOutputs(pieces, max(limit, minTrimmedOutput))
}

func trimmable(p piece) bool { return p.item.Kind.Call != "" && !p.item.Kind.HoldsState }

// limitOutputs cuts the middle from each tool output that is over a size.
func limitOutputs(pieces []piece, limit int) []piece {
	limited := slices.Clone(pieces)
	for at, p := range limited {
		if !trimmable(p) || p.tokens <= limit {
			continue
		}
		share := float64(limit-itemTokens) / float64(p.tokens)
		cut := func(text string) string {
			return responses.CutMiddle(text, max(int(float64(len(text))*share), minMaskedOutput))
		}
		if it := editOutput(p.item, cut, false); it != p.item {
			limited[at] = ours(it)
		}
	}
	return limited
}
