package simulation

import (
	"hash/fnv"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A reading is what the model read for one reply, and what it wrote.
type reading struct {
	marks      []mark
	tools      []string // their identities
	effort     string
	toolChoice string
	trimmed    bool // one of the newest outputs says that a part of it was cut
	text       string
	calls      []writtenCall
}

type writtenCall struct {
	tool     string // its identity
	payload  string
	misnamed bool // the payload is under an argument that the tool does not have
}

// A model answers what it is shown. It keeps each reading under the mark that starts its reply.
type model struct {
	mu       sync.Mutex
	marks    marker
	readings map[mark]reading
}

func (m *model) readingOf(reply string) (reading, bool) {
	marks := marksIn(reply)
	if len(marks) == 0 {
		return reading{}, false
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	r, ok := m.readings[marks[0]]
	return r, ok
}

// answer writes a message and up to two calls. misname is asked before each call of a translated tool.
func (m *model) answer(shown request, misname func() bool) []item {
	m.mu.Lock()
	defer m.mu.Unlock()
	effort, tools := shown.inForce()
	tools = callable(tools)
	r := reading{marks: append(marksIn(shown.Instructions), marksOf(shown.Input)...), effort: effort, toolChoice: shown.ToolChoice}
	for _, t := range tools {
		r.tools = append(r.tools, t.identity())
	}
	for _, it := range slices.Backward(shown.Input) {
		if it.isCall() {
			break
		}
		r.trimmed = r.trimmed || it.isOutput() && strings.Contains(it.text(), "[turnmend") && !strings.HasPrefix(it.text(), "[turnmend")
	}
	own := m.marks.next(fromReply)
	r.text = own + " I have gone through the parcels, and this is where things stand now."
	output := []item{message("assistant", r.text)}
	for _, t := range toCall(shown, tools) {
		written := writtenCall{tool: t.identity(), payload: "+count them " + m.marks.next(fromCall)}
		call := t.call(written.payload)
		if t.isTranslated() && misname() {
			written.misnamed = true
			call = t.callWith("contents", written.payload)
		}
		r.calls = append(r.calls, written)
		output = append(output, call)
	}
	m.readings[mark(own)] = r
	return output
}

// toCall draws by the newest item, so that a turn gets the same calls whatever came between.
func toCall(shown request, tools []tool) (chosen []tool) {
	if len(tools) == 0 || len(shown.Input) == 0 || shown.ToolChoice == "none" {
		return nil
	}
	newest := fnv.New64a()
	newest.Write([]byte(shown.Input[len(shown.Input)-1].text()))
	random := rand.New(rand.NewPCG(newest.Sum64(), 0))
	count := pick(random, 0, 0, 1, 1, 2)
	if shown.ToolChoice == "required" {
		count = 1
	}
	for range count {
		chosen = append(chosen, pick(random, tools...))
	}
	return chosen
}

var headingPattern = regexp.MustCompile(`(?m)^#+ .+$`)

// headingsAsked returns the headings of a request for notes, and nil for any other. No client writes a heading.
func headingsAsked(r request) []string {
	if len(r.Input) == 0 {
		return nil
	}
	last := r.Input[len(r.Input)-1]
	if last.Role != "user" || !strings.Contains(last.text(), "#") {
		return nil
	}
	return headingPattern.FindAllString(last.text(), -1)
}

// notes is a faithful summary: each mark that was read, but for old outputs, which nobody is owed.
// The marks come last, so notes that are cut short have lost them.
func notes(shown request, headings []string) []item {
	marks := slices.DeleteFunc(marksOf(shown.Input), func(m mark) bool { return m.source() == fromOutput })
	slices.Sort(marks)
	var text strings.Builder
	for _, heading := range headings {
		text.WriteString(heading + "\nThe parcels were moved and counted, as was asked.\n")
	}
	for _, m := range slices.Compact(marks) {
		text.WriteString(string(m))
	}
	return []item{message("assistant", text.String())}
}

// size returns the tokens of what a model is shown.
func size(shown request) int {
	total := tokens(shown.Instructions) + tokens(string(encode(shown.Tools)))
	for _, it := range shown.Input {
		total += it.size()
	}
	return total
}

func (it item) size() int { return 4 + tokens(it.text()) }
