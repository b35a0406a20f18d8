package window_test

import (
	"reflect"
	"testing"

	"github.com/turnmend/turnmend/internal/window"
)

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func stated(tokens int) window.Window { return window.Window{Tokens: tokens, Source: window.Stated} }
func accepted(tokens int) window.Window {
	return window.Window{Tokens: tokens, Source: window.Accepted}
}
func whole(tokens int) window.Count { return window.Count{Tokens: tokens, Verdict: window.Whole} }

// overflows returns the evidence of one conversation for each window.
func overflows(shown ...window.Window) window.Evidence {
	var e window.Evidence
	for at, w := range shown {
		e.Overflows = append(e.Overflows, window.Overflow{Window: w, Conversation: string(rune('a' + at))})
	}
	return e
}

// watch returns a turn's watch of a model that has taken a count from this process.
func watch(configured, remembered int, evidence window.Evidence) *window.Watch {
	tracker := window.NewTracker()
	model := window.Model{Key: "m", Configured: configured}
	tracker.Watch(model).Accepted(whole(remembered))
	w := tracker.Watch(model)
	w.Recall(evidence)
	return w
}

func TestALearntWindowTakesTwoConversationsThatAgree(t *testing.T) {
	pair := overflows(stated(8000), stated(8000))
	for name, c := range map[string]struct {
		evidence   window.Evidence
		remembered int
		want       window.Window
	}{
		"nothing":                  {},
		"only an accepted count":   {evidence: window.Evidence{Accepted: 9000}, remembered: 9500},
		"one conversation":         {evidence: overflows(stated(8000))},
		"two limits":               {evidence: pair, want: stated(8000)},
		"two limits that differ":   {evidence: overflows(stated(8000), stated(7999))},
		"two close counts":         {evidence: overflows(accepted(7900), accepted(7500)), want: accepted(7900)},
		"two distant counts":       {evidence: overflows(accepted(7900), accepted(6000))},
		"a limit and a count":      {evidence: overflows(stated(8000), accepted(7500)), want: stated(8000)},
		"a limit and its count":    {evidence: overflows(accepted(8000), stated(8000)), remembered: 8000, want: stated(8000)},
		"a later outlier":          {evidence: overflows(stated(8000), stated(8000), stated(1000)), want: stated(8000)},
		"a later pair":             {evidence: overflows(stated(8000), stated(8000), stated(4000), stated(4000)), want: stated(4000)},
		"a larger count is stored": {evidence: window.Evidence{Overflows: pair.Overflows, Accepted: 30_000}, want: accepted(30_000)},
		"a larger count is known":  {evidence: pair, remembered: 9000, want: accepted(9000)},
		"that count was deleted":   {evidence: window.Evidence{Overflows: pair.Overflows, CountDeleted: true}, remembered: 9000, want: stated(8000)},
		"a settled window":         {evidence: window.Evidence{Settled: 6000}, want: stated(6000)},
		"a pair after it":          {evidence: window.Evidence{Overflows: pair.Overflows, Settled: 6000}, want: stated(8000)},
	} {
		t.Run(name, func(t *testing.T) { same(t, watch(0, c.remembered, c.evidence).OfModel(), c.want) })
	}
}

func TestAConfiguredWindowBeatsEvidenceAndGivesNone(t *testing.T) {
	w := watch(20_000, 30_000, overflows(stated(8000), stated(8000)))
	same(t, w.OfModel(), window.Window{Tokens: 20_000, Source: window.Configured})
	w.Testify("a")
	same(t, w.Accepted(whole(40_000)), window.Evidence{})
	same(t, w.Overflowed(stated(8000)), window.Evidence{})
}

func TestAConversationsOwnWindowHoldsOnlyIfItIsSmaller(t *testing.T) {
	configured := window.Window{Tokens: 20_000, Source: window.Configured}
	for own, want := range map[window.Window]window.Window{{}: configured, stated(8000): stated(8000), stated(20_000): configured, stated(30_000): configured} {
		w := watch(20_000, 0, window.Evidence{})
		w.Narrow(own)
		same(t, w.InForce(), want)
		same(t, w.OfModel(), configured)
	}
	w := watch(0, 0, window.Evidence{})
	w.Narrow(accepted(8000))
	same(t, w.InForce(), accepted(8000))
}

func TestOnlyNewEvidenceIsStored(t *testing.T) {
	w := watch(0, 7000, window.Evidence{Accepted: 6000})
	same(t, w.Overflowed(stated(8000)), window.Evidence{}) // it does not testify yet
	w.Testify("a")
	same(t, w.Accepted(whole(100)), window.Evidence{})
	same(t, w.Overflowed(window.Window{}), window.Evidence{})
	same(t, w.Overflowed(stated(8000)), window.Evidence{Overflows: overflows(stated(8000)).Overflows, Accepted: 7000})
	same(t, w.Accepted(whole(7600)), window.Evidence{Accepted: 7600})

	w.Recall(window.Evidence{Accepted: 7600})
	same(t, w.Overflowed(accepted(7000)), overflows(accepted(7000)))
	w.Recall(window.Evidence{Accepted: 7600, Settled: 7700})
	same(t, w.Accepted(whole(7800)), window.Evidence{Accepted: 7800}) // a small step, but over the window
}

func TestARememberedCountDoesNotReplaceADeletedOne(t *testing.T) {
	w := watch(0, 30_000, window.Evidence{CountDeleted: true})
	w.Testify("a")
	same(t, w.Accepted(whole(5000)), window.Evidence{Accepted: 5000})
	same(t, w.Overflowed(stated(8000)), overflows(stated(8000)))
}

func TestOnlyAWholeCountOfTheSameModelRaisesAWindow(t *testing.T) {
	tracker := window.NewTracker()
	model := window.Model{Key: "m"}
	for _, verdict := range []window.Verdict{window.NoEvidence, window.Cut, window.Suspect} {
		tracker.Watch(model).Accepted(window.Count{Tokens: 9000, Verdict: verdict})
	}
	tracker.Watch(window.Model{Key: "other"}).Accepted(whole(9000))
	w := tracker.Watch(model)
	w.Recall(window.Evidence{Settled: 8000})
	same(t, w.OfModel(), stated(8000))
}
