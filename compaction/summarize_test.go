package compaction_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/responses"
)

func TestASummaryRequestLosesOnlyWhatShapesItsOutput(t *testing.T) {
	const (
		toolFields = `"instructions":"Be brief.","tools":[{"type":"function","name":"f"}],"prompt":{"id":"p"},`
		kept       = `"provider":{"zdr":true},"cache_salt":"s","safety_identifier":"u","service_tier":"flex","parallel_tool_calls":false,"reasoning":{"context":"all_turns"},"unheard_of":1,`
		removed    = `"text":{"format":{"type":"json_object"},"verbosity":"low"},"max_output_tokens":5,"max_tool_calls":1,"background":true,"prewarm":true,` +
			`"prompt_cache_options":{"prewarm":true},"context_management":[],"truncation":"auto",`
	)
	r := newRig(t)
	r.reply = func(context.Context, *responses.Request) (string, error) { return "", errors.New("no") }
	<-r.engine.Begin(t.Context(), request(t, toolFields+kept+removed, chat(20)), r.options).Advance()
	for at, want := range []string{
		`{"model":"m",` + toolFields + kept + `"text":{"verbosity":"low"},"tool_choice":"none","store":false,"stream":true}`,
		`{"model":"m",` + kept + `"text":{"verbosity":"low"},"store":false,"stream":true}`,
	} {
		if got := r.requests[at].Without("input").String(); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestASummaryRequestUndoesAFormatSetInTheHistory(t *testing.T) {
	r := newRig(t)
	r.advance(slices.Insert(chat(20), 2, responses.NewItem(`{"type":"configuration_update","text":{"format":{"type":"json_object"}}}`)))
	items := r.requests[0].Items()
	if got := items[len(items)-2].Raw(); got != `{"type":"configuration_update","text":{"format":{"type":"text"}}}` {
		t.Errorf("before the question stands %.100s", got)
	}
}

func TestARefusalIsNotCommitted(t *testing.T) {
	r := newRig(t)
	r.reply = func(context.Context, *responses.Request) (string, error) {
		return completed(say("I'm sorry, but I can't help with that.").Raw()), nil
	}
	r.advance(chat(20))
	r.wantOutcome(compaction.Empty, 2)
	r.wantMethod(chat(21), "")
}

func TestNotesOfTheWrongShapeAreAskedForWithFewerHeadings(t *testing.T) {
	essay := completed(say(strings.Repeat("Bread needs flour, water, salt and time. ", 20)).Raw())
	short := completed(say("Problems found: none.\nOpen tasks: bake.\nProgress: " + strings.Repeat("It was kneaded. ", 20)).Raw())
	t.Run("a model that can keep to four", func(t *testing.T) {
		for _, turns := range []int{20, 90} { // whole, and in chunks
			r := newRig(t)
			var essays atomic.Int32
			r.reply = func(_ context.Context, request *responses.Request) (string, error) {
				if strings.Contains(request.String(), "## Decisions") {
					essays.Add(1)
					return essay, nil
				}
				return short, nil
			}
			if turns == 20 {
				r.advance(chat(turns))
			} else {
				r.fit(chat(turns))
			}
			wantText(t, r.forwards(chat(turns+1)), true, "It was kneaded.")
			if essays.Load() != 1 {
				t.Errorf("the full outline was asked for %d times", essays.Load())
			}
		}
	})
	t.Run("one that cannot", func(t *testing.T) {
		r := newRig(t)
		r.reply = func(context.Context, *responses.Request) (string, error) { return essay, nil }
		r.advance(chat(20))
		r.wantOutcome(compaction.WrongShape, 3)
		if len(r.outcomes) != 3 {
			t.Errorf("three replies were observed as %v", r.outcomes)
		}
		r.wantMethod(chat(21), "")
	})
}

func TestFinishedChunksAreNotPaidForAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.reply = func(context.Context, *responses.Request) (string, error) {
			if r.calls() == 3 {
				return "", compaction.Unreachable
			}
			return "", nil
		}
		if err := r.begin(chat(90)).Fit(t.Context()); !errors.Is(err, compaction.Unreachable) {
			t.Fatalf("got %v", err)
		}
		time.Sleep(time.Second)
		other := replica(t, r.store)
		other.fit(chat(90))
		if other.requests[0].String() != r.requests[2].String() {
			t.Error("the next attempt did not start at the chunk that failed")
		}
	})
}

// testdata/notes-v1.json holds the notes on a chunk, in version 1.
func TestChunkNotesOfVersion1AreUsed(t *testing.T) {
	value, err := os.ReadFile("testdata/notes-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	r := newRig(t)
	engine := compaction.New(fixtureStore{r.store, "notes", value})
	defer engine.Close(t.Context())
	turn := engine.Begin(t.Context(), request(t, "", chat(60)), r.options)
	if err := turn.Fit(t.Context()); err != nil || r.calls() != 0 {
		t.Fatalf("got %v after %d calls", err, r.calls())
	}
	wantText(t, turn.Request().String(), true, "SUMMARY-1. And so it went on.")
}

func TestASmallChunkThatIsTooLongDoesNotShredTheRest(t *testing.T) {
	r := newRig(t)
	r.options.Window = 2000
	r.reply = func(context.Context, *responses.Request) (string, error) {
		if r.calls() == 1 {
			return "", compaction.ErrTooLong
		}
		return "", nil
	}
	parallel := slices.Concat(step(1, "run", 0)[1:2], []*responses.Item{say(long("a", 1200))}, step(1, "run", 0)[2:])
	r.fit(slices.Concat(toolLoop(0), parallel, chat(2)))
	if r.calls() > 40 {
		t.Errorf("2,400 tokens took %d calls", r.calls())
	}
}

// A rateLimit is a provider's 429 with a Retry-After.
type rateLimit time.Duration

func (rateLimit) Error() string               { return "slow down" }
func (rateLimit) Unwrap() error               { return compaction.Unreachable }
func (l rateLimit) RetryAfter() time.Duration { return time.Duration(l) }

func (r *rig) limitFirstCall(wait time.Duration) {
	r.reply = func(context.Context, *responses.Request) (string, error) {
		if r.calls() == 1 {
			return "", rateLimit(wait)
		}
		return "", nil
	}
}

func TestAShortRetryAfterIsWaitedOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.limitFirstCall(30 * time.Second)
		began := time.Now()
		r.advance(chat(20))
		r.wantOutcome(compaction.Committed, 2)
		if took := time.Since(began); took != 30*time.Second || r.requests[0].String() != r.requests[1].String() {
			t.Errorf("it took %v, or the request changed", took)
		}
	})
}

func TestALongRetryAfterHoldsOffEveryReplicaForThatHistoryAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.limitFirstCall(5 * time.Minute)
		r.advance(chat(20))
		r.wantOutcome(compaction.Unreachable, 1)
		time.Sleep(5*time.Minute - time.Second)
		other := replica(t, r.store)
		if err := other.begin(chat(40)).Fit(t.Context()); !errors.Is(err, compaction.Unreachable) || other.calls() != 0 {
			t.Errorf("got %v after %d calls", err, other.calls())
		}
		other.fit(unrelated(chat(40)))
		time.Sleep(time.Second)
		other.fit(chat(40))
	})
}

func TestOnlyADeniedSummaryModelFallsBackToTheTurns(t *testing.T) {
	for failure, want := range map[error][]string{
		nil:                         {"small"},
		errors.New("no such model"): {"small", "m"},
		compaction.Unreachable:      {"small"},
	} {
		r := newRig(t)
		r.options.SummaryModel = "small"
		var asked []string
		r.reply = func(_ context.Context, request *responses.Request) (string, error) {
			asked = append(asked, request.Get("model").Str())
			if len(asked) == 1 {
				return "", failure
			}
			return "", nil
		}
		r.advance(chat(20))
		if !slices.Equal(asked, want) {
			t.Errorf("after %v it asked %q, want %q", failure, asked, want)
		}
	}
}

// timed notes the silence that it was last allowed.
type timed struct {
	compaction.Summarizer
	limit *time.Duration
}

func (s timed) WithMaxSilence(limit time.Duration) compaction.Summarizer {
	*s.limit = limit
	return s.Summarizer
}

func TestMaxSilenceFollowsTheSlowestTurnAndDoublesAfterAFailure(t *testing.T) {
	for took, want := range map[time.Duration]time.Duration{0: 0, time.Second: 2 * time.Minute, time.Minute: 10 * time.Minute} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t)
			var got time.Duration
			r.options.Summarizer = timed{r, &got}
			r.reply = func(context.Context, *responses.Request) (string, error) { return "", compaction.Unreachable }
			sent := r.begin(chat(19)).Sent()
			time.Sleep(took)
			sent.Accepted(0)
			for _, limit := range []time.Duration{want, 2 * want} {
				r.advance(chat(20))
				if got != limit {
					t.Errorf("after a turn of %v, got %v, want %v", took, got, limit)
				}
				time.Sleep(time.Minute)
			}
		})
	}
}

func BenchmarkSummaryInChunks(b *testing.B) {
	for _, kilobytes := range []int{700, 7000} {
		b.Run(fmt.Sprintf("%dKB", kilobytes), func(b *testing.B) {
			var history []*responses.Item
			for n := range kilobytes * 3 {
				history = append(history, user(fmt.Sprintf("Question %d.", n)), say(strings.Repeat("word ", 42)))
			}
			sent := request(b, "", history)
			r := newRig(b)
			b.SetBytes(int64(sent.Size()))
			b.ReportAllocs()
			for b.Loop() {
				r.requests = nil
				r.options.Scope += "+" // so that nothing stored is found
				if err := r.engine.Begin(b.Context(), sent, r.options).Fit(b.Context()); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
