package heal

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/turnmend/turnmend/diagnostics/rejection"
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
	StoresNothing bool `json:"stores_nothing,omitempty"`
	// CountDeleted is no lesson, but the trace of one: the operator has deleted an
	// Accepted, so a count that some replica remembers must not take its place.
	CountDeleted bool `json:"count_deleted,omitempty"`

	// Reason is that of the rejection which taught the lesson. Versions 1 and 2 have none.
	Reason rejection.Reason `json:"reason,omitempty"`
	// Used is when it was learnt or last renewed.
	Used time.Time `json:"used"`
	// Learnt is set only once it has been renewed.
	Learnt time.Time `json:"learnt,omitzero"`

	ref ref // zero until it is stored
}

// A ref finds a lesson within its scope.
type ref struct {
	key     string // of its record
	subject uint64
}

// subject returns a hash of what a lesson is about. A record has one lesson for
// each subject: one accepted count, and one window from each conversation.
func (l Lesson) subject() uint64 {
	l.Reason = ""
	l.Used = time.Time{}
	l.Learnt = time.Time{}
	l.Accepted = min(l.Accepted, 1)
	l.Overflow = Overflow{Window: min(l.Overflow.Window, 1), Conversation: l.Overflow.Conversation}
	text, _ := json.Marshal(l) // one that has no JSON is never stored
	return xxh3.Hash(text)
}

func (l Lesson) isRenewal() bool { return !l.Learnt.IsZero() }

func (l Lesson) learnt() time.Time { return cmp.Or(l.Learnt, l.Used) }

// lessonOf returns the lesson of a remedy, and false if that is good for one request only.
func lessonOf(remedy sanitize.Remedy, reason rejection.Reason) (Lesson, bool) {
	lesson := Lesson{Remedy: remedy, Reason: reason}
	lesson.Conversation = lesson.marks() > 0 || remedy.Guess
	return lesson, remedy.ServerCall == ""
}

// lapses gives the marks that version 1 kept with the scope a conversation's
// lifetime. An accepted count has it too, since it can only prevent a cut.
func (l Lesson) lapses() time.Time {
	if l.Conversation || l.marks() > 0 || l.Accepted > 0 {
		return l.Used.Add(conversationLifetime)
	}
	return l.Used.Add(scopeLifetime)
}

func (l Lesson) lapsed() bool { return !l.CountDeleted && time.Now().After(l.lapses()) }

func (l Lesson) isRemedy() bool {
	return l.Window == 0 && l.Overflow.Window == 0 && l.Accepted == 0 && !l.NoCompaction && !l.RejectsLate && !l.StoresNothing && !l.CountDeleted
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
			lesson.Learnt = lesson.learnt()
			due = append(due, lesson)
		}
	}
	return due
}

// stamped returns the lessons as they go into the record at key.
func (l Lessons) stamped(key string) Lessons {
	l = slices.Clone(l)
	for at := range l {
		l[at].Used = time.Now().UTC()
		l[at].ref = ref{key, l[at].subject()}
	}
	return l
}

// find returns the first lesson about a subject. Version 2 could store a smaller count after a larger.
func (l Lessons) find(subject uint64) (Lesson, bool) {
	for _, lesson := range l {
		if lesson.ref.subject == subject {
			return lesson, true
		}
	}
	return Lesson{}, false
}

func (l Lessons) has(subject uint64) bool {
	_, found := l.find(subject)
	return found
}

// with returns the lessons after a new one, which replaces any about its subject
// but a larger count.
func (l Lessons) with(lesson Lesson) Lessons {
	old, _ := l.find(lesson.ref.subject)
	if lesson.marks() > maxMarks || old.Accepted > lesson.Accepted {
		return l
	}
	l = slices.DeleteFunc(l, func(old Lesson) bool { return old.ref.subject == lesson.ref.subject })
	l = append(l, lesson)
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
