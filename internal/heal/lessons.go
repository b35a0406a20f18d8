package heal

import (
	"reflect"
	"slices"
	"time"

	"github.com/turnmend/turnmend/sanitize"
)

// A provider may change, so what it has said of itself lapses after a day unless
// it says so again. A conversation's ids and blobs stay bad, so those lessons
// last while they are used.
const (
	scopeLifetime        = 24 * time.Hour
	conversationLifetime = 7 * 24 * time.Hour
	renewAfter           = 24 * time.Hour // a conversation's lesson is stored again this often
)

// Bounds on the lessons of one record. The oldest go first.
const (
	maxLessons = 64
	maxMarks   = 1 << 14
)

// A Lesson is something that a provider's answer taught us.
type Lesson struct {
	Remedy sanitize.Remedy `json:"remedy,omitzero"`
	// Conversation: the lesson belongs to one conversation, and not to its whole scope.
	Conversation bool `json:"conversation,omitempty"`
	// Overflow is evidence for the model's context window.
	Overflow Overflow `json:"overflow,omitzero"`
	// Accepted is the largest input that the model is known to have taken, in tokens.
	Accepted int `json:"accepted,omitempty"`
	// Window is how version 1 stored a window. One that is a Guess is ignored.
	Window int  `json:"window,omitempty"`
	Guess  bool `json:"guess,omitempty"`
	// NoCompaction: the provider does not serve this route's compaction protocol.
	NoCompaction bool `json:"no_compaction,omitempty"`
	// RejectsLate: the provider has taken longer to reject a stream than its opening is held.
	RejectsLate bool `json:"rejects_late,omitempty"`
	// StoresNothing: the provider answered with store:false where the client did not ask for that.
	StoresNothing bool      `json:"stores_nothing,omitempty"`
	Used          time.Time `json:"used"`
}

// lessonOf returns the lesson of a remedy, and false if that is good for one request only.
func lessonOf(remedy sanitize.Remedy) (Lesson, bool) {
	lesson := Lesson{Remedy: remedy}
	lesson.Conversation = lesson.marks() > 0 || remedy.Guess
	return lesson, remedy.ServerCall == ""
}

// lapsed gives the marks that version 1 kept with the scope a conversation's
// lifetime. An accepted count has it too, since it can only prevent a cut.
func (l Lesson) lapsed() bool {
	if l.Conversation || l.marks() > 0 || l.Accepted > 0 {
		return time.Since(l.Used) > conversationLifetime
	}
	return time.Since(l.Used) > scopeLifetime
}

func (l Lesson) isRemedy() bool {
	return l.Window == 0 && l.Overflow.Window == 0 && l.Accepted == 0 && !l.NoCompaction && !l.RejectsLate && !l.StoresNothing
}

// replaces reports whether a new lesson repeats or contradicts an old one.
func (l Lesson) replaces(old Lesson) bool {
	if l.Overflow.Window > 0 {
		return old.Overflow.Conversation == l.Overflow.Conversation
	}
	if l.Accepted > 0 {
		return old.Accepted > 0 && old.Accepted <= l.Accepted
	}
	old.Used = l.Used
	return reflect.DeepEqual(old, l)
}

func (l Lesson) marks() int {
	return len(l.Remedy.IDs) + len(l.Remedy.Blobs) + len(l.Remedy.Calls) + len(l.Remedy.Attachments) + len(l.Remedy.Containers)
}

// Lessons are those of one scope, the most recently used last.
type Lessons []Lesson

// Remedies returns the remedies among the lessons.
func (l Lessons) Remedies() []sanitize.Remedy {
	var remedies []sanitize.Remedy
	for _, lesson := range l {
		if lesson.isRemedy() {
			remedies = append(remedies, lesson.Remedy)
		}
	}
	return remedies
}

// NoCompaction reports whether the provider is known not to compact on this route.
func (l Lessons) NoCompaction() bool {
	return slices.ContainsFunc(l, func(lesson Lesson) bool { return lesson.NoCompaction })
}

// RejectsLate reports whether a stream's opening is worth holding for longer.
func (l Lessons) RejectsLate() bool {
	return slices.ContainsFunc(l, func(lesson Lesson) bool { return lesson.RejectsLate })
}

// StoresNothing reports whether the provider is known not to store a response unless it is asked to.
func (l Lessons) StoresNothing() bool {
	return slices.ContainsFunc(l, func(lesson Lesson) bool { return lesson.StoresNothing })
}

// dueForRenewal returns the conversation's ageing lessons. One that switches
// rules off is left to lapse: the provider may have changed.
func (l Lessons) dueForRenewal() Lessons {
	var due Lessons
	for _, lesson := range l {
		if lesson.Conversation && time.Since(lesson.Used) > renewAfter && !switchesRulesOff(lesson.Remedy) {
			due = append(due, lesson)
		}
	}
	return due
}

// with returns the lessons after a new one, which replaces any that it repeats
// or contradicts.
func (l Lessons) with(lesson Lesson) Lessons {
	if lesson.marks() > maxMarks {
		return l
	}
	l = append(slices.DeleteFunc(l, lesson.replaces), lesson)
	overflows := 0
	for at, old := range slices.Backward(l) {
		if old.Overflow.Window > 0 {
			overflows++
		}
		if overflows > maxOverflows {
			l = slices.Delete(l, at, at+1)
			break
		}
	}
	total := 0
	for at := len(l) - 1; at >= 0; at-- {
		total += l[at].marks()
		if total > maxMarks || len(l)-at > maxLessons {
			return l[at+1:]
		}
	}
	return l
}
