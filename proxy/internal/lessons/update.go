package lessons

import (
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/turnmend/turnmend/diagnostics"
)

// An Update is a change to the lessons of one scope. The zero Update changes nothing.
type Update struct {
	Learn Set
	Renew Set // like Learn, but no turn waits for it
	// RulesBackOn first forgets the lessons that switched rules off.
	RulesBackOn bool

	Crashed xxh3.Uint128 // an edited request that the server crashed on
	Retried xxh3.Uint128 // one that has now been tried without the edits

	applied   []ref
	confirmed Set // the pending lessons that some of Learn replace
}

// NoteApplied notes that a turn has acted on a lesson that it loaded.
func (u *Update) NoteApplied(lesson *Lesson) { u.applied = append(u.applied, lesson.ref) }

// Applied returns the update which notes that a turn has acted on the lessons of some kinds.
func (l Set) Applied(kinds ...diagnostics.LessonKind) Update {
	var update Update
	for at := range l {
		if slices.Contains(kinds, l[at].kind()) {
			update.NoteApplied(&l[at])
		}
	}
	return update
}
