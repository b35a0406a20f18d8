package demo

import (
	"context"
	"fmt"
	"net/http"
	"time"

	sim "github.com/turnmend/turnmend/internal/simulator"
)

// A request's model chooses how the provider behaves. Any other name answers at once.
const (
	modelSlow       = "gpt-sim-slow"
	modelLimited    = "gpt-sim-limited"
	modelOverloaded = "gpt-sim-overloaded"
	modelCryptic    = "gpt-sim-cryptic"
	modelCut        = "gpt-sim-cut"
	modelStubborn   = "gpt-sim-stubborn" // rejects a history whatever is done to it
	modelWitness    = "gpt-sim-witness"  // says how many messages reached it
)

const thinkingTime = 200 * time.Millisecond

func answer(ctx context.Context, r sim.Request) sim.Reply {
	reply := sim.Agent(ctx, r)
	switch r.Model {
	case modelSlow:
		pause(ctx, thinkingTime)
	case modelLimited:
		reply.Error = &sim.Rejection{Status: http.StatusTooManyRequests, Code: "rate_limit_exceeded", Message: "Rate limit reached. Please try again in 2s."}
	case modelOverloaded:
		reply.Error = &sim.Rejection{Status: http.StatusServiceUnavailable, Type: "server_error", Message: "The engine is currently overloaded."}
	case modelCryptic:
		reply.Error = &sim.Rejection{Message: "The flux capacitor is out of phase."}
	case modelStubborn:
		reply.Error = &sim.Rejection{Code: "invalid_encrypted_content", Message: "The encrypted content could not be verified."}
	case modelWitness:
		reply.Output = []sim.Item{sim.Say(fmt.Sprintf("the model saw %d messages", len(r.History)))}
	case modelCut:
		reply.CutInArguments = true
		reply.Abort = true
	}
	return reply
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
