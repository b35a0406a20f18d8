//go:build e2e

package e2e

import (
	"encoding/json"
	"errors"
	"testing"

	"github.com/turnmend/turnmend/internal/simulator"
)

// A codexSession is one live thread of `codex app-server`, the engine under
// the interactive Codex. Unlike `codex exec`, it keeps its state between prompts.
type codexSession struct {
	t      *testing.T
	in     *json.Encoder
	out    *json.Decoder
	calls  int
	thread string
}

func (c codex) session(t *testing.T, dir, origin string) *codexSession {
	t.Helper()
	cmd := c.command(t, dir, origin, "app-server")
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // it is killed when the test ends
	s := &codexSession{t: t, in: json.NewEncoder(stdin), out: json.NewDecoder(stdout)}
	s.call("initialize", simulator.Object{"clientInfo": simulator.Object{"name": "e2e", "version": "1"}})
	s.thread = s.call("thread/start", simulator.Object{}).Child("thread").ID()
	return s
}

func (s *codexSession) next() (message simulator.Object) {
	s.t.Helper()
	if err := s.out.Decode(&message); err != nil || message.Has("error") {
		s.t.Fatalf("codex app-server: %v %v", err, message)
	}
	return message
}

func (s *codexSession) call(method string, params simulator.Object) (result simulator.Object) {
	s.t.Helper()
	s.calls++
	if err := s.in.Encode(simulator.Object{"id": s.calls, "method": method, "params": params}); err != nil {
		s.t.Fatal(err)
	}
	for {
		if message := s.next(); message.Has("result") {
			return message.Child("result")
		}
	}
}

// ask runs one turn to its end.
func (s *codexSession) ask(prompt string) (answer, failure string) {
	s.t.Helper()
	s.call("turn/start", simulator.Object{"threadId": s.thread, "input": []simulator.Object{{"type": "text", "text": prompt}}})
	return s.finishTurn()
}

// compact does what the user's /compact does.
func (s *codexSession) compact() (failure string) {
	s.t.Helper()
	s.call("thread/compact/start", simulator.Object{"threadId": s.thread})
	_, failure = s.finishTurn()
	return failure
}

func (s *codexSession) finishTurn() (answer, failure string) {
	s.t.Helper()
	for {
		message := s.next()
		switch params := message.Child("params"); message.Str("method") {
		case "item/completed":
			if item := params.Child("item"); item.Type() == "agentMessage" {
				answer = item.Str("text")
			}
		case "turn/completed":
			return answer, params.Child("turn").Child("error").Str("message")
		}
	}
}
