package lessons_test

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/turnmend/turnmend/internal/window"
	"github.com/turnmend/turnmend/proxy/internal/lessons"
)

func stated(conversation string, window int) lessons.Lesson {
	return lessons.Lesson{Overflow: lessons.Overflow{Window: window, Stated: true, Conversation: conversation}}
}

func lastAccepted(conversation string, count int) lessons.Lesson {
	return lessons.Lesson{Overflow: lessons.Overflow{Window: count, Conversation: conversation}}
}

func storedWindow(t *testing.T, book *lessons.Book) int {
	watch := window.NewTracker().Watch(window.Model{})
	watch.Recall(book.Load(t.Context(), scope).WindowEvidence())
	return watch.OfModel().Tokens
}

func TestStoredLessonsGiveAWindow(t *testing.T) {
	for name, c := range map[string]struct {
		set  lessons.Set
		want int
	}{
		"one conversation twice":   {set: lessons.Set{stated("a", 8000), stated("a", 8000)}},
		"two limits":               {set: lessons.Set{stated("a", 8000), stated("b", 8000)}, want: 8000},
		"two limits that differ":   {set: lessons.Set{stated("a", 8000), stated("b", 7999)}},
		"two close counts":         {set: lessons.Set{lastAccepted("a", 7900), lastAccepted("b", 7500)}, want: 7900},
		"a later pair":             {set: lessons.Set{stated("a", 8000), stated("b", 8000), stated("c", 4000), stated("d", 4000)}, want: 4000},
		"a larger count is stored": {set: lessons.Set{{Accepted: 30_000}, {Accepted: 5000}, stated("a", 8000), stated("b", 8000)}, want: 30_000},
		"version 1, stated":        {set: lessons.Set{{Window: 8000}}, want: 8000},
		"version 1, guessed":       {set: lessons.Set{{Window: 8000, Guess: true}}},
	} {
		t.Run(name, func(t *testing.T) {
			book := newBook(new(shelf))
			learn(book, c.set...)
			same(t, storedWindow(t, book), c.want)
		})
	}
}

func TestWindowLapsesAfterADayUsedOrNot(t *testing.T) {
	for _, set := range []lessons.Set{{stated("a", 8000), stated("b", 8000)}, {{Window: 8000}}} {
		synctest.Test(t, func(t *testing.T) {
			book := newBook(new(shelf))
			learn(book, set...)
			time.Sleep(day - time.Minute)
			same(t, storedWindow(t, book), 8000)
			turn(t, book, parse(t, nil), acceptAll)
			time.Sleep(2 * time.Minute)
			same(t, storedWindow(t, book), 0)

			learn(book, stated("c", 8000)) // old evidence is no second conversation
			same(t, storedWindow(t, book), 0)
		})
	}
}

func TestOverflowsPushOutNoRemedy(t *testing.T) {
	set := lessons.Set{dropping("seed")}
	for at := range 100 {
		set = append(set, stated(fmt.Sprint(at), 8000))
	}
	same(t, learn(newBook(new(shelf)), set...), append(lessons.Set{dropping("seed")}, set[97:]...))
}

func TestEvidenceIsReadAsItWasStored(t *testing.T) {
	evidence := window.Evidence{Accepted: 7000, Overflows: []window.Overflow{
		{Window: window.Window{Tokens: 8000, Source: window.Stated}, Conversation: "a"},
		{Window: window.Window{Tokens: 7000, Source: window.Accepted}, Conversation: "b"},
	}}
	same(t, learn(newBook(new(shelf)), lessons.FromEvidence(evidence).Learn...).WindowEvidence(), evidence)
	same(t, lessons.FromEvidence(window.Evidence{Accepted: 7000}), lessons.Update{Renew: lessons.Set{{Accepted: 7000}}})
	same(t, lessons.FromEvidence(window.Evidence{}), lessons.Update{})
}
