package heal_test

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/proxy/internal/heal"
)

func stated(conversation string, window int) heal.Lesson {
	return heal.Lesson{Overflow: heal.Overflow{Window: window, Stated: true, Conversation: conversation}}
}

func lastAccepted(conversation string, count int) heal.Lesson {
	return heal.Lesson{Overflow: heal.Overflow{Window: count, Conversation: conversation}}
}

func storedWindow(t *testing.T, book *heal.Book) int {
	return book.Load(t.Context(), scope).Window(0).Tokens
}

func TestWindowTakesTwoConversationsThatAgree(t *testing.T) {
	for name, c := range map[string]struct {
		lessons  heal.Lessons
		accepted int // in this process
		want     int
		stated   bool
	}{
		"nothing":                  {},
		"only an accepted count":   {lessons: heal.Lessons{{Accepted: 9000}}, accepted: 9500},
		"one conversation":         {lessons: heal.Lessons{stated("a", 8000)}},
		"one conversation twice":   {lessons: heal.Lessons{stated("a", 8000), stated("a", 8000)}},
		"two limits":               {lessons: heal.Lessons{stated("a", 8000), stated("b", 8000)}, want: 8000, stated: true},
		"two limits that differ":   {lessons: heal.Lessons{stated("a", 8000), stated("b", 7999)}},
		"two close counts":         {lessons: heal.Lessons{lastAccepted("a", 7900), lastAccepted("b", 7500)}, want: 7900},
		"two distant counts":       {lessons: heal.Lessons{lastAccepted("a", 7900), lastAccepted("b", 6000)}},
		"a limit and a count":      {lessons: heal.Lessons{stated("a", 8000), lastAccepted("b", 7500)}, want: 8000, stated: true},
		"a later outlier":          {lessons: heal.Lessons{stated("a", 8000), stated("b", 8000), stated("c", 1000)}, want: 8000, stated: true},
		"a later pair":             {lessons: heal.Lessons{stated("a", 8000), stated("b", 8000), stated("c", 4000), stated("d", 4000)}, want: 4000, stated: true},
		"a larger count is stored": {lessons: heal.Lessons{{Accepted: 30_000}, {Accepted: 5000}, stated("a", 8000), stated("b", 8000)}, want: 30_000},
		"a larger count is known":  {lessons: heal.Lessons{stated("a", 8000), stated("b", 8000)}, accepted: 9000, want: 9000},
		"version 1, stated":        {lessons: heal.Lessons{{Window: 8000}}, want: 8000, stated: true},
		"version 1, guessed":       {lessons: heal.Lessons{{Window: 8000, Guess: true}}},
	} {
		t.Run(name, func(t *testing.T) {
			book := newBook(new(shelf))
			learn(book, c.lessons...)
			same(t, book.Load(t.Context(), scope).Window(c.accepted), heal.Window{Tokens: c.want, Stated: c.stated})
		})
	}
}

func TestWindowLapsesAfterADayUsedOrNot(t *testing.T) {
	for _, lessons := range []heal.Lessons{{stated("a", 8000), stated("b", 8000)}, {{Window: 8000}}} {
		synctest.Test(t, func(t *testing.T) {
			book := newBook(new(shelf))
			learn(book, lessons...)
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
	lessons := heal.Lessons{dropping("seed")}
	for at := range 100 {
		lessons = append(lessons, stated(fmt.Sprint(at), 8000))
	}
	same(t, learn(newBook(new(shelf)), lessons...), append(heal.Lessons{dropping("seed")}, lessons[97:]...))
}

func TestWindowLearnerStoresOnlyWhatIsNew(t *testing.T) {
	learner := func(setup heal.Setup) heal.WindowLearner { return heal.NewSession(setup).WindowLearner("a") }
	w := learner(heal.Setup{Kind: diagnostics.KindTurn, Lessons: heal.Lessons{{Accepted: 6000}}})
	same(t, w.Accepted(100, 7000), heal.Update{})
	same(t, w.Accepted(100, 7600).Renew, heal.Lessons{{Accepted: 7600}})
	same(t, w.Overflowed(overflow, 0, 7000), heal.Update{})
	limit := stated("a", 8000)
	limit.Reason = rejection.ContextLengthExceeded
	same(t, w.Overflowed(overflow, 8000, 6000).Learn, heal.Lessons{limit})
	same(t, w.Overflowed(rejection.Rejection{}, 7000, 7000).Learn, heal.Lessons{lastAccepted("a", 7000), {Accepted: 7000}})

	for _, setup := range []heal.Setup{{Kind: diagnostics.KindTurn, Report: true}, {Kind: diagnostics.KindOwnSummary}} {
		same(t, learner(setup).Accepted(100, 7600), heal.Update{})
		same(t, learner(setup).Overflowed(overflow, 8000, 0), heal.Update{})
	}
}
