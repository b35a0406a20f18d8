package lessons

import (
	"container/list"
	"sync"
	"time"
)

// A section is a part of the register with a bound of its own. Any conversation
// or tenant may add to the last two, so they must not push out the first.
type section int

const (
	aboutProviders section = iota
	aboutConversations
	aboutCounts
	sections
)

var sectionSizes = [sections]int{aboutProviders: 1000, aboutConversations: 250, aboutCounts: 250}

func sectionOf(l Lesson) section {
	switch {
	case l.Conversation || l.marks() > 0:
		return aboutConversations
	case l.Accepted > 0:
		return aboutCounts
	}
	return aboutProviders
}

// A register remembers where the lessons are that this process has met, since a
// store cannot be searched. In a full section, the one that was met longest ago goes.
type register struct {
	mu       sync.Mutex
	elements map[address]*list.Element
	recent   [sections]list.List // of *entry, the latest first
	cutUntil time.Time           // when the last lesson that was pushed out lapses
}

// An address is the place of one lesson in the store.
type address struct {
	scope string // its name
	ref
}

type entry struct {
	address
	owner   Owner
	section section
	lapses  time.Time
	applied time.Time
}

func newEntry(scope Scope, lesson *Lesson) entry {
	return entry{address: address{scope.Name, lesson.ref}, owner: scope.Owner, section: sectionOf(*lesson), lapses: lesson.lapses()}
}

// meet notes lessons that have been read from the store, or written to it.
func (r *register) meet(scope Scope, lessons Set) {
	if len(lessons) == 0 {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for at := range lessons {
		if !lessons[at].CountDeleted {
			r.moveToFront(scope, &lessons[at])
		}
	}
}

func (r *register) moveToFront(scope Scope, lesson *Lesson) {
	at := address{scope.Name, lesson.ref}
	if element, ok := r.elements[at]; ok {
		e := element.Value.(*entry)
		e.lapses = lesson.lapses()
		r.recent[e.section].MoveToFront(element)
		return
	}
	e := newEntry(scope, lesson)
	recent := &r.recent[e.section]
	r.elements[at] = recent.PushFront(&e)
	if recent.Len() <= sectionSizes[e.section] {
		return
	}
	oldest := recent.Remove(recent.Back()).(*entry)
	delete(r.elements, oldest.address)
	if oldest.lapses.After(r.cutUntil) {
		r.cutUntil = oldest.lapses
	}
}

func (r *register) noteApplied(scope Scope, refs []ref) {
	if len(refs) == 0 {
		return
	}
	now := time.Now()
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, ref := range refs {
		if element, ok := r.elements[address{scope.Name, ref}]; ok {
			element.Value.(*entry).applied = now
		}
	}
}

func (r *register) forget(at address) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if element, ok := r.elements[at]; ok {
		r.recent[element.Value.(*entry).section].Remove(element)
		delete(r.elements, at)
	}
}

// entries returns a copy of each entry, and whether a lesson that may still be in force was pushed out.
func (r *register) entries() (entries []entry, cut bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for s := range r.recent {
		for element := r.recent[s].Front(); element != nil; element = element.Next() {
			entries = append(entries, *element.Value.(*entry))
		}
	}
	return entries, time.Now().Before(r.cutUntil)
}
