package lessons_test

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/proxy/internal/lessons"
)

func stated(conversation string, window int) lessons.Lesson {
	return lessons.Lesson{Overflow: lessons.Overflow{Window: window, Stated: true, Conversation: conversation}}
}

func lastAccepted(conversation string, count int) lessons.Lesson {
	return lessons.Lesson{Overflow: lessons.Overflow{Window: count, Conversation: conversation}}
}

func storedWindow(t *testing.T, book *lessons.Book) int {
	return book.Load(t.Context(), scope).Window(0).Tokens
}

func TestWindowTakesTwoConversationsThatAgree(t *testing.T) {
	for name, c := range map[string]struct {
		set      lessons.Set
		accepted int // in this process
		want     int
		stated   bool
	}{
		"nothing":                  {},
		"only an accepted count":   {set: lessons.Set{{Accepted: 9000}}, accepted: 9500},
		"one conversation":         {set: lessons.Set{stated("a", 8000)}},
		"one conversation twice":   {set: lessons.Set{stated("a", 8000), stated("a", 8000)}},
		"two limits":               {set: lessons.Set{stated("a", 8000), stated("b", 8000)}, want: 8000, stated: true},
		"two limits that differ":   {set: lessons.Set{stated("a", 8000), stated("b", 7999)}},
		"two close counts":         {set: lessons.Set{lastAccepted("a", 7900), lastAccepted("b", 7500)}, want: 7900},
		"two distant counts":       {set: lessons.Set{lastAccepted("a", 7900), lastAccepted("b", 6000)}},
		"a limit and a count":      {set: lessons.Set{stated("a", 8000), lastAccepted("b", 7500)}, want: 8000, stated: true},
		"a later outlier":          {set: lessons.Set{stated("a", 8000), stated("b", 8000), stated("c", 1000)}, want: 8000, stated: true},
		"a later pair":             {set: lessons.Set{stated("a", 8000), stated("b", 8000), stated("c", 4000), stated("d", 4000)}, want: 4000, stated: true},
		"a larger count is stored": {set: lessons.Set{{Accepted: 30_000}, {Accepted: 5000}, stated("a", 8000), stated("b", 8000)}, want: 30_000},
		"a larger count is known":  {set: lessons.Set{stated("a", 8000), stated("b", 8000)}, accepted: 9000, want: 9000},
		"version 1, stated":        {set: lessons.Set{{Window: 8000}}, want: 8000, stated: true},
		"version 1, guessed":       {set: lessons.Set{{Window: 8000, Guess: true}}},
	} {
		t.Run(name, func(t *testing.T) {
			book := newBook(new(shelf))
			learn(book, c.set...)
			same(t, book.Load(t.Context(), scope).Window(c.accepted), lessons.Window{Tokens: c.want, Stated: c.stated})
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

func TestWindowLearnerStoresOnlyWhatIsNew(t *testing.T) {
	w := lessons.Set{{Accepted: 6000}}.WindowLearner("a")
	same(t, w.Accepted(100, 7000), lessons.Update{})
	same(t, w.Accepted(100, 7600).Renew, lessons.Set{{Accepted: 7600}})
	same(t, w.Overflowed(overflow, 0, 7000), lessons.Update{})
	limit := stated("a", 8000)
	limit.Reason = rejection.ContextLengthExceeded
	same(t, w.Overflowed(overflow, 8000, 6000).Learn, lessons.Set{limit})
	same(t, w.Overflowed(rejection.Rejection{}, 7000, 7000).Learn, lessons.Set{lastAccepted("a", 7000), {Accepted: 7000}})

}
