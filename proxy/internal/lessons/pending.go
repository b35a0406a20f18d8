package lessons

import "github.com/turnmend/turnmend/sanitize"

// Pending returns the remedies among the lessons, as they are kept until a send is accepted with them.
func (l Set) Pending() Set {
	var pending Set
	for _, lesson := range l {
		if lesson.isRemedy() && !SwitchesRulesOff(lesson.Remedy) {
			pending = append(pending, Lesson{Remedy: lesson.Remedy, Reason: lesson.Reason, Conversation: true, Pending: true})
		}
	}
	return pending
}

// Confirmed returns the update that learns the pending lessons which shaped an accepted send.
func (l Set) Confirmed(repairs []sanitize.Repair) Update {
	var update Update
	for at := range l {
		if l[at].Pending && l.AskedFor(at, repairs) {
			lesson, _ := FromRemedy(l[at].Remedy, l[at].Reason)
			update.Learn = append(update.Learn, lesson)
			update.confirmed = append(update.confirmed, l[at])
		}
	}
	return update
}
