package audit_test

import (
	"context"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/internal/simulator"
	"github.com/turnmend/turnmend/internal/simulator/histories"
	"github.com/turnmend/turnmend/internal/simulator/workload"
	"github.com/turnmend/turnmend/internal/testenv"
	"github.com/turnmend/turnmend/proxy/internal/audit"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
	"github.com/turnmend/turnmend/store"
)

// passesWhenMended checks a form of a request for every profile, alone and with lessons that reshape messages.
func passesWhenMended(t *rapid.T, asked, form *responses.Request) {
	learnt := []responses.Quirk{responses.OneSystemMessage, responses.NeedsAlternatingRoles, responses.NoImages}
	for _, profile := range responses.Profiles() {
		for _, remedies := range [][]sanitize.Remedy{nil, {{Quirks: learnt}}} {
			sent, _ := sanitize.Mend(form, sanitize.Options{Profile: profile, Remedies: remedies})
			terms := audit.Terms{Profile: profile}
			if losses := audit.Check(asked, sent, terms); !slices.Equal(losses, audit.Unservable(asked, terms)) {
				t.Fatalf("%s with %d lessons loses %v", profile.Name, len(remedies), losses)
			}
		}
	}
}

func TestMendedHistoriesPass(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		history := histories.Valid(histories.Options{}).Draw(t, "history")
		for _, h := range []histories.History{history, histories.Damaged(history).Draw(t, "damaged")} {
			asked := parse(t, string(histories.Respelled(h.Body()).Draw(t, "body")))
			passesWhenMended(t, asked, asked)
		}
	})
}

type notes struct{}

func (notes) Summarize(context.Context, *responses.Request, bool) (string, error) {
	return `{"status":"completed","output":[{"type":"message","role":"assistant","content":"` + simulator.SummaryFiller + `"}]}`, nil
}

// compacted returns a request as it goes to a model with a window of some tokens.
func compacted(t interface{ Fatal(...any) }, request *responses.Request, window int) (*responses.Request, compaction.Method) {
	ctx := context.Background()
	memory, err := store.Open("memory:", store.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer memory.Close()
	engine := compaction.New(memory)
	defer engine.Close(ctx)
	turn := engine.Begin(ctx, request, compaction.Options{Scope: "tenant", Window: window, Summarizer: notes{}})
	if !turn.Fits() {
		_ = turn.Fit(ctx) // a history that cannot be cut goes whole
	}
	return turn.Request(), turn.Result().Method
}

func TestCheckpointsPass(t *testing.T) {
	methods := map[compaction.Method]int{}
	testenv.Property(t, func(t *rapid.T) {
		asked := parse(t, string(histories.Valid(histories.Options{MinTurns: 4, Padding: 6000, SelfContained: true}).Draw(t, "history").Body()))
		form, method := compacted(t, asked, asked.Size()/rapid.IntRange(5, 16).Draw(t, "bytes a token"))
		methods[method]++
		passesWhenMended(t, asked, form)
	})
	if methods[compaction.Mask] == 0 || methods[compaction.Summary] == 0 {
		t.Errorf("too few kinds of checkpoint were tried: %v", methods)
	}
}

func TestASummaryDoesNotStandForWhatFollowsIt(t *testing.T) {
	asked := parse(t, string(workload.Body(1, 200_000, workload.Options{})))
	form, method := compacted(t, asked, 8000)
	sent := form.WithItems(form.Items()[:len(form.Items())-1])
	if losses := audit.Check(asked, sent, audit.Terms{}); method != compaction.Summary || len(losses) != 1 || losses[0].Kind != audit.Message {
		t.Errorf("after a %s, got %v, want the last message", method, losses)
	}
}

func BenchmarkMegabyte(b *testing.B) {
	asked := parse(b, string(workload.Body(1, 1<<20, workload.Options{Repair: true})))
	local, _ := responses.ProfileNamed("llamacpp")
	run := func(name string, form *responses.Request, profile responses.Profile) {
		sent, _ := sanitize.Mend(form, sanitize.Options{Profile: profile})
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if losses := audit.Check(asked, sent, audit.Terms{Profile: profile}); losses != nil {
					b.Fatal(losses)
				}
			}
		})
	}
	run("repaired", asked, responses.Profile{})
	run("translated", asked, local)
	for _, window := range []int{200_000, 20_000} {
		form, method := compacted(b, asked, window)
		run(string(method), form, responses.Profile{})
	}
}
