package heal

import (
	"reflect"
	"slices"
	"time"

	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

// Bounds on the lessons of one scope. The least recently used go first.
const (
	lifetime   = 7 * 24 * time.Hour
	renewAfter = 24 * time.Hour // a lesson in use is stored again this often
	maxLessons = 64
	maxMarks   = 1 << 14
)

// A Lesson is something that a provider's answer taught us.
type Lesson struct {
	Remedy sanitize.Remedy `json:"remedy,omitzero"`
	// Window is the model's context window. A Guess is not renewed by use, so
	// that one which is too low does not last for ever.
	Window int  `json:"window,omitempty"`
	Guess  bool `json:"guess,omitempty"`
	// NoCompaction: the provider does not serve this route's compaction protocol.
	NoCompaction bool `json:"no_compaction,omitempty"`
	// RejectsLate: the provider has taken longer to reject a stream than its opening is held.
	RejectsLate bool      `json:"rejects_late,omitempty"`
	Used        time.Time `json:"used"`
}

func (l Lesson) marks() int {
	return len(l.Remedy.IDs) + len(l.Remedy.Blobs) + len(l.Remedy.Calls) + len(l.Remedy.Attachments)
}

// Lessons are those of one scope, the most recently used last.
type Lessons []Lesson

// Remedies returns the remedies among the lessons.
func (l Lessons) Remedies() []sanitize.Remedy {
	var remedies []sanitize.Remedy
	for _, lesson := range l {
		if lesson.Window == 0 && !lesson.NoCompaction && !lesson.RejectsLate {
			remedies = append(remedies, lesson.Remedy)
		}
	}
	return remedies
}

// Window returns the learnt context window, or 0.
func (l Lessons) Window() int {
	if at := slices.IndexFunc(l, func(lesson Lesson) bool { return lesson.Window > 0 }); at >= 0 {
		return l[at].Window
	}
	return 0
}

// NoCompaction reports whether the provider is known not to compact on this route.
func (l Lessons) NoCompaction() bool {
	return slices.ContainsFunc(l, func(lesson Lesson) bool { return lesson.NoCompaction })
}

// RejectsLate reports whether a stream's opening is worth holding for longer.
func (l Lessons) RejectsLate() bool {
	return slices.ContainsFunc(l, func(lesson Lesson) bool { return lesson.RejectsLate })
}

// DueForRenewal returns the ageing lessons that a request has just made use of.
// One that switches rules off, or gives up on the provider's own compaction,
// is left to expire: the provider may have changed.
func (l Lessons) DueForRenewal(request *responses.Request, findings []sanitize.Finding) Lessons {
	var due Lessons
	for _, lesson := range l {
		if time.Since(lesson.Used) > renewAfter && (lesson.Window > 0 && !lesson.Guess || lesson.Remedy.Bears(request, findings)) {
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
	l = slices.DeleteFunc(l, func(old Lesson) bool {
		old.Used = lesson.Used
		return lesson.Window > 0 && old.Window > 0 || reflect.DeepEqual(old, lesson)
	})
	l = append(l, lesson)
	total := 0
	for at := len(l) - 1; at >= 0; at-- {
		total += l[at].marks()
		if total > maxMarks || len(l)-at > maxLessons {
			return l[at+1:]
		}
	}
	return l
}
