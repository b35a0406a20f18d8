package demo

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	sim "github.com/turnmend/turnmend/internal/simulator"
	"github.com/turnmend/turnmend/internal/simulator/workload"
)

const (
	livePace     = 150 * time.Millisecond
	sessionTurns = 60
	mostRepeats  = 4
)

// A step is one request of the live traffic.
type step struct {
	agent agent
	body  []byte
}

// Traffic plays round after round at a gentle pace, until ctx ends.
func (s *Stage) Traffic(ctx context.Context) error {
	for {
		if err := s.Round(ctx, livePace); ctx.Err() != nil {
			return nil //nolint:nilerr // being stopped is how it ends
		} else if err != nil {
			return err
		}
	}
}

// Round plays a healthy coding session, with every kind of trouble at least
// once between its turns. No two rounds are the same, or share a tenant.
func (s *Stage) Round(ctx context.Context, pace time.Duration) error {
	round := s.rounds.Add(1)
	random := rand.New(rand.NewPCG(round, 0))
	key := fmt.Sprint("demo-", round)
	either := func() agent { return s.proxied([]upstream{openAI, azure}[random.IntN(2)], key) }

	var steps []step
	for _, act := range acts() {
		for _, scene := range act.scenes {
			repeats := 1 + random.IntN(mostRepeats)
			steps = append(steps, slices.Repeat([]step{{s.proxied(scene.upstream, key), scene.body}}, repeats)...)
		}
	}
	steps = append(steps, step{either().named(clientResearch), resumedDiscussion(round)})
	for _, body := range faultyRequests() {
		steps = append(steps, step{either().named(clientUnlisted), body})
	}
	steps = append(steps, make([]step, sessionTurns)...) // the session's turns, which must keep their order
	random.Shuffle(len(steps), func(i, j int) { steps[i], steps[j] = steps[j], steps[i] })

	session := workload.Generate(round, workload.ToolHeavy, sessionTurns)
	coder := either().named(clientCoder)
	turn := 0
	for _, next := range steps {
		if next.body == nil {
			next = step{coder, session.Request(session.Input(turn), true)}
			turn++
		}
		if _, err := next.agent.turn(ctx, next.body); err != nil {
			return err
		}
		pause(ctx, pace)
	}
	return nil
}

// resumedDiscussion is long and arrives all at once, so it must wait for its summary.
func resumedDiscussion(seed uint64) []byte {
	resumed := workload.Generate(seed, workload.ProseHeavy, sessionTurns)
	resumed.Model = modelSlow
	return resumed.Request(resumed.Input(sessionTurns-1), true)
}

// faultyRequests returns requests with faults that the tour does not show.
func faultyRequests() [][]byte {
	bodies := [][]byte{[]byte(`{"input": [`)}
	for _, model := range []string{modelLimited, modelOverloaded, modelCryptic, modelStubborn, modelCut} {
		bodies = append(bodies, sim.Body(
			sim.Object{"model": model, "stream": true, "tools": []sim.Object{sim.Tool("shell", "command")}},
			sim.User("Is it fixed?"), sim.Reasoning("rs_1", "gAAAAAB-sound"), sim.Say("Not yet.").With("id", "msg_1"), sim.User("Fix it.")))
	}
	return bodies
}
