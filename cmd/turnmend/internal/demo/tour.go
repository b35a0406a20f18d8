package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/internal/simulator/workload"
)

const (
	tourKey   = "demo-tour"
	tourSeed  = 1
	tourTurns = 70
	rowFormat = "  %-24s  %-36s  %s\n" // at most 100 columns
)

// Tour sends the same histories without the proxy and with it, and prints what
// came back. Its error lists every result that is not the promised one. It
// needs a fresh Stage with no other traffic.
func (s *Stage) Tour(ctx context.Context, w io.Writer) error {
	fmt.Fprint(w, "The same requests go to a strict simulated provider, directly and through the real proxy.\n")
	fmt.Fprintf(w, rowFormat, "", "WITHOUT TURNMEND", "WITH TURNMEND")
	var surprises []error
	for _, act := range acts() {
		fmt.Fprintln(w, act.title)
		healed := false
		for _, scene := range act.scenes {
			direct, err := s.direct(scene.upstream, tourKey).turn(ctx, scene.body)
			if err != nil {
				return err
			}
			proxied, err := s.proxied(scene.upstream, tourKey).turn(ctx, scene.body)
			if err != nil {
				return err
			}
			without, with := describe(scene.body, direct, false), describe(scene.body, proxied, healed)
			healed = proxied.header.Get("X-Turnmend-Healed") != ""
			fmt.Fprintf(w, rowFormat, scene.title, without, with)
			if without != scene.without || with != scene.with {
				surprises = append(surprises, fmt.Errorf("%s: expected %q and %q, but got %q and %q",
					scene.title, scene.without, scene.with, without, with))
			}
		}
	}
	return errors.Join(append(surprises, s.playFollowUps(ctx, w), s.playLongSession(ctx, w))...)
}

// describe says in a few words what a reply to a request was.
func describe(request []byte, r reply, afterHeal bool) string {
	var what string
	switch reason := r.header.Get("X-Turnmend-Rejection"); {
	case reason != "":
		what = reason + ", not forced"
	case r.status != http.StatusOK:
		what = string(rejection.Read(r.status, r.body).Reason)
	case !gjson.GetBytes(request, "tools").Exists() && gjson.GetBytes(r.body, `output.#(type=="function_call")`).Exists():
		what = "but a tool call, not a summary"
	case r.header.Get("X-Turnmend-Healed") != "":
		what = fmt.Sprintf("healed with %d sends", r.sends)
	case afterHeal:
		what = fmt.Sprintf("remembered: %d send", r.sends)
	default:
		var rules []string
		for repair := range strings.SplitSeq(r.header.Get("X-Turnmend-Repairs"), ",") {
			rule, _, _ := strings.Cut(strings.TrimSpace(repair), "=")
			rules = append(rules, rule)
		}
		what = strings.Join(rules, ", ")
	}
	return fmt.Sprintf("%d %s", r.status, what)
}

// playLongSession plays a coding session that is several times the window.
func (s *Stage) playLongSession(ctx context.Context, w io.Writer) error {
	session := workload.Generate(tourSeed, workload.ToolHeavy, tourTurns)
	direct := s.direct(openAI, tourKey)
	count, err := direct.post(ctx, "/responses/input_tokens", session.Request(session.Input(tourTurns-1), false))
	if err != nil {
		return err
	}
	tokens := gjson.GetBytes(count.body, "input_tokens").Int()
	without, err := direct.replay(ctx, session)
	if err != nil {
		return err
	}
	with, err := s.proxied(openAI, tourKey).replay(ctx, session)
	if err != nil {
		return err
	}
	fmt.Fprintf(w, "Compacted, while the agent keeps sending its whole history (the window is %dk tokens)\n", window/1000)
	fmt.Fprintf(w, rowFormat, fmt.Sprintf("%d turns, %dk tokens", tourTurns, tokens/1000), without, with)
	if tokens < 3*window || without.reason != rejection.ContextLengthExceeded || with.accepted != tourTurns {
		return fmt.Errorf("a history of %d tokens: expected an overflow and %d good turns, but got %q and %q", tokens, tourTurns, without, with)
	}
	return nil
}

// A run is how far a conversation got.
type run struct {
	accepted int
	largest  int64 // input tokens, as the provider counted them
	status   int   // of the last turn
	reason   rejection.Reason
}

func (r run) String() string {
	if r.status != http.StatusOK {
		return fmt.Sprintf("%d %s, turn %d", r.status, r.reason, r.accepted+1)
	}
	return fmt.Sprintf("%d every turn, at most %dk sent", r.status, (r.largest+999)/1000)
}

// replay sends a conversation's turns until one is rejected.
func (a agent) replay(ctx context.Context, c workload.Conversation) (run, error) {
	var r run
	for turn := range c.Turns {
		got, err := a.turn(ctx, c.Request(c.Input(turn), false))
		if err != nil {
			return r, err
		}
		r.status = got.status
		if r.status != http.StatusOK {
			r.reason = rejection.Read(got.status, got.body).Reason
			break
		}
		r.accepted++
		r.largest = max(r.largest, gjson.GetBytes(got.body, "usage.input_tokens").Int())
	}
	return r, nil
}
