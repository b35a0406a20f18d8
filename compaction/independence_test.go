package compaction_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/turnmend/turnmend/internal/testenv"
	"github.com/turnmend/turnmend/responses"
)

// An exchange is one turn of a conversation, with what the provider makes of it.
type exchange struct {
	Added  string // what the history grows by
	Tokens int
	Answer string
	Window int     // that the turn is given
	Limit  int     // that an overflow states, or 0
	Ratio  float64 // of the provider's count to ours
}

var exchanges = rapid.Custom(func(t *rapid.T) exchange {
	return exchange{
		Added:  rapid.SampledFrom([]string{"call", "prose", "call", "file"}).Draw(t, "added"),
		Tokens: rapid.SampledFrom([]int{900, 1500, 300, 40}).Draw(t, "tokens"),
		Answer: rapid.SampledFrom([]string{"accept", "overflow", "reject", "accept", "junk"}).Draw(t, "answer"),
		Window: rapid.SampledFrom([]int{4000, 4000, 0, 1500}).Draw(t, "window"),
		Limit:  rapid.SampledFrom([]int{0, 1000, 3000}).Draw(t, "limit"),
		Ratio:  rapid.SampledFrom([]float64{1, 3, 0.5, 0}).Draw(t, "ratio"),
	}
})

// A player goes through one conversation, and records what is forwarded.
type player struct {
	rig       *rig
	number    int
	history   []*responses.Item
	forwarded []string
}

// newPlayer opens with the same user's message as every other, under instructions of its own.
func newPlayer(r *rig, number int) *player {
	rules := responses.NewMessage("developer", strings.Repeat("rule", 250*(number+1)))
	return &player{rig: r, number: number, history: []*responses.Item{rules, user("Hello.")}}
}

func (p *player) play(e exchange) {
	ctx := context.Background()
	p.rig.options.Window = e.Window
	p.rig.reply = func(_ context.Context, request *responses.Request) (string, error) {
		if e.Answer == "junk" {
			return completed(), nil
		}
		return completed(say(fmt.Sprint(request.Size(), enoughWords)).Raw()), nil
	}
	turn := p.rig.begin(p.history)
	turn.Prepare(time.Minute)
	err := turn.Fit(ctx)
	p.forwarded = append(p.forwarded, fmt.Sprint(err, turn.Result(), turn.Request()))
	switch e.Answer {
	case "overflow":
		_, err = turn.Overflowed(ctx, e.Limit, 0)
	case "reject":
		err = turn.GiveUp(ctx)
	}
	p.forwarded = append(p.forwarded, fmt.Sprint(err, turn.Result(), turn.Request()))
	turn.Sent().Accepted(int(e.Ratio * float64(len(turn.Request().String())/4)))
	if turn.Continues() {
		p.rig.advance(p.history)
	}
	p.history = append(p.history, e.items(1000*p.number+len(p.history))...)
}

func (e exchange) items(n int) []*responses.Item {
	switch e.Added {
	case "call":
		return step(n, "run", e.Tokens)
	case "file":
		return fileStep(n)
	}
	return []*responses.Item{say(long(fmt.Sprint(n), e.Tokens)), user("Go on.")}
}

func TestWhatIsForwardedForOneConversationDoesNotDependOnAnother(t *testing.T) {
	compacted := 0
	testenv.Property(t, func(t *rapid.T) {
		ours := rapid.SliceOfN(exchanges, 4, 6).Draw(t, "ours")
		theirs := rapid.SliceOfN(rapid.SliceOfN(exchanges, 0, 2), len(ours), len(ours)).Draw(t, "theirs")
		rapid.SyncTest(t, func(t *rapid.T) { // back-offs go by the clock
			alone := newPlayer(newRig(t), 0)
			shared := newRig(t)
			beside := newPlayer(shared, 0)
			other := newPlayer(shared, 1)
			for at, e := range ours {
				for _, theirs := range theirs[at] {
					other.play(theirs)
				}
				alone.play(e)
				beside.play(e)
				if !slices.Equal(alone.forwarded, beside.forwarded) {
					t.Fatalf("at turn %d, alone:\n%.200q\nbeside another:\n%.200q", at, alone.forwarded[2*at:], beside.forwarded[2*at:])
				}
			}
			compacted += strings.Count(strings.Join(alone.forwarded, ""), "[turnmend: ")
		})
	})
	if compacted == 0 {
		t.Error("nothing was compacted")
	}
}
