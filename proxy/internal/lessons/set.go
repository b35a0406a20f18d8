package lessons

import (
	"slices"
	"strconv"
	"time"

	"github.com/turnmend/turnmend/sanitize"
)

// A Set is the lessons of one scope, the most recently used last.
type Set []Lesson

// Remedies returns the remedies among the lessons.
func (l Set) Remedies() []sanitize.Remedy {
	var remedies []sanitize.Remedy
	for at, lesson := range l {
		if lesson.isRemedy() {
			lesson.Remedy.ID = remedyID(at)
			remedies = append(remedies, lesson.Remedy)
		}
	}
	return remedies
}

func remedyID(at int) string { return strconv.Itoa(at) }

// AskedFor reports whether the lesson at an index asked for one of the repairs that [Set.Remedies] led to.
func (l Set) AskedFor(at int, repairs []sanitize.Repair) bool {
	if !l[at].isRemedy() {
		return false
	}
	id := remedyID(at)
	return slices.ContainsFunc(repairs, func(repair sanitize.Repair) bool { return slices.Contains(repair.Remedies, id) })
}

// NoCompaction reports whether the provider is known not to compact on this route.
func (l Set) NoCompaction() bool {
	return slices.ContainsFunc(l, func(lesson Lesson) bool { return lesson.NoCompaction })
}

// RejectsLate reports whether a stream's opening is worth holding for longer.
func (l Set) RejectsLate() bool {
	return slices.ContainsFunc(l, func(lesson Lesson) bool { return lesson.RejectsLate })
}

// StoresNothing reports whether the provider is known not to store a response unless it is asked to.
func (l Set) StoresNothing() bool {
	return slices.ContainsFunc(l, func(lesson Lesson) bool { return lesson.StoresNothing })
}

// DueForRenewal returns the conversation's ageing lessons. One that switches
// rules off is left to lapse: the provider may have changed.
func (l Set) DueForRenewal() Set {
	var due Set
	for _, lesson := range l {
		ageing := lesson.Conversation && time.Since(lesson.Used) > renewAfter
		if ageing && !SwitchesRulesOff(lesson.Remedy) {
			lesson.Learnt = lesson.learnt()
			due = append(due, lesson)
		}
	}
	return due
}

// stamped returns the lessons as they go into the record at key.
func (l Set) stamped(key string) Set {
	l = slices.Clone(l)
	for at := range l {
		l[at].Used = time.Now().UTC()
		l[at].ref = ref{key, l[at].subject()}
	}
	return l
}

// find returns the first lesson about a subject. Version 2 could store a smaller count after a larger.
func (l Set) find(subject uint64) (Lesson, bool) {
	for _, lesson := range l {
		if lesson.ref.subject == subject {
			return lesson, true
		}
	}
	return Lesson{}, false
}

func (l Set) has(subject uint64) bool {
	_, found := l.find(subject)
	return found
}

// with returns the lessons after a new one, which replaces any about its subject
// but a larger count.
func (l Set) with(lesson Lesson) Set {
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
