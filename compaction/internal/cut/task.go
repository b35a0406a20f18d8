package cut

import (
	"regexp"
	"slices"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

// taskField names the field that holds a task's words. See [responses.Item.IsTask].
func taskField(task *responses.Item) string {
	if task.Kind.Call != "" {
		return "output"
	}
	return "content"
}

func taskText(task *responses.Item) string { return textOfOutput(task.Get(taskField(task))) }

// IsHiddenTask reports whether an item is a task that an earlier release took for an output, and hid.
func IsHiddenTask(it *responses.Item) bool {
	if !it.IsTask() || it.Kind.Call == "" {
		return false
	}
	output := it.Get("output")
	for part := range output.All() {
		if isStubValue(part.Get("text")) {
			return true
		}
	}
	return isStubValue(output)
}

// cutTask returns a task that is over a size with the middle of its text
// cut out. Its attachments stay while they fit half of that size.
func cutTask(s Entry, size Tokens) Entry {
	if s.Tokens <= size {
		return s
	}
	field := taskField(s.Item)
	content := s.Item.Get(field)
	room := size - itemTokens
	var attachments []string
	left := 0
	for part := range content.All() {
		var m measure
		m.add(part)
		if m.content != 0 && room-EstimateBytes(m.bytes) >= size/2 {
			attachments = append(attachments, part.Raw())
			room -= EstimateBytes(m.bytes)
		} else if m.content != 0 {
			left++
		}
	}
	text := responses.CutMiddle(taskText(s.Item), max(room, minTrimmedOutput).bytes())
	if left > 0 {
		text += attachmentsLeftOut
	}
	if field == "output" && len(attachments) == 0 {
		return Synthetic(s.Item.With(field, responses.Quote(text)))
	}
	parts := append([]string{inputText(text)}, attachments...)
	return Synthetic(s.Item.With(field, responses.Array(parts...)))
}

const attachmentsLeftOut = "\n[turnmend: attachments were left out here to fit]"

// cutNote matches what responses.CutMiddle puts in the place of a text's middle.
var cutNote = regexp.MustCompile(`\n\[turnmend: \d+ bytes were cut here to fit\]\n`)

// UncutCopy returns the index of the item that cutTask made a task from, or -1.
func UncutCopy(task *responses.Item, items []*responses.Item) int {
	if !task.IsTask() {
		return -1
	}
	text, lostAttachments := strings.CutSuffix(taskText(task), attachmentsLeftOut)
	pieces := cutNote.Split(text, -1)
	if len(pieces) == 1 && !lostAttachments {
		return -1
	}
	start, end := pieces[0], pieces[len(pieces)-1]
	return slices.IndexFunc(items, func(it *responses.Item) bool {
		sameKind := it.Type == task.Type && it.Role == task.Role
		if !sameKind || !it.IsTask() {
			return false
		}
		whole := taskText(it)
		if len(pieces) == 1 {
			return whole == text
		}
		return len(whole) > len(start)+len(end) && strings.HasPrefix(whole, start) && strings.HasSuffix(whole, end)
	})
}
