package heal

import (
	"slices"

	"github.com/turnmend/turnmend/proxy/internal/lessons"
)

// noteApplied notes the lessons that shaped a send, or how its reply was read.
func (s *Setup) noteApplied(update *lessons.Update, send Send) {
	for at := range s.Lessons {
		lesson := &s.Lessons[at]
		holdsStream := lesson.RejectsLate && send.Request.Get("stream").IsTrue()
		rulesOff := lessons.SwitchesRulesOff(lesson.Remedy) && !s.NoRepairs
		simplified := lesson.IsPlainest() && len(send.simplified) > 0
		translated := slices.ContainsFunc(lesson.Remedy.Quirks, shapesChat)
		if holdsStream || rulesOff || simplified || translated || s.Lessons.AskedFor(at, send.Repairs) {
			update.NoteApplied(lesson)
		}
	}
}
