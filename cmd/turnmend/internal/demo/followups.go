package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/tidwall/gjson"

	sim "github.com/turnmend/turnmend/internal/simulator"
)

// A followUp is a second turn that names the first and does not repeat it.
type followUp struct {
	title   string
	body    func(first gjson.Result) []byte
	without string
}

// sawAll is what the model says to a question, its answer and a second question.
const sawAll = "200 the model saw 3 messages"

func followUps(question sim.Item) []followUp {
	goOn := sim.User("Go on.")
	return []followUp{
		{"previous_response_id", func(first gjson.Result) []byte {
			return sim.Body(sim.Object{"model": modelWitness, "previous_response_id": first.Get("id").Str}, goOn)
		}, "400 previous_response_unsupported"},
		{"item_reference", func(first gjson.Result) []byte {
			return sim.Body(sim.Object{"model": modelWitness}, question, sim.Reference(first.Get("output.0.id").Str), goOn)
		}, "400 unsupported_item_type"},
	}
}

// playFollowUps continues a conversation by its ids, on a provider that stores nothing.
func (s *Stage) playFollowUps(ctx context.Context, w io.Writer) error {
	fmt.Fprintln(w, "Continued from kept responses, on a provider that stores nothing")
	question := sim.User("Why does the build fail?")
	var surprises []error
	for _, next := range followUps(question) {
		without, err := s.direct(llama, tourKey).follow(ctx, question, next)
		if err != nil {
			return err
		}
		with, err := s.proxied(llama, tourKey).follow(ctx, question, next)
		if err != nil {
			return err
		}
		fmt.Fprintf(w, rowFormat, next.title, without, with)
		if without != next.without || with != sawAll {
			surprises = append(surprises, fmt.Errorf("%s: expected %q and %q, but got %q and %q", next.title, next.without, sawAll, without, with))
		}
	}
	return errors.Join(surprises...)
}

// follow asks a question, and says what came of a follow-up to its answer.
func (a agent) follow(ctx context.Context, question sim.Item, next followUp) (string, error) {
	first, err := a.turn(ctx, sim.Body(sim.Object{"model": modelWitness}, question))
	if err != nil {
		return "", err
	}
	body := next.body(gjson.ParseBytes(first.body))
	second, err := a.turn(ctx, body)
	if err != nil {
		return "", err
	}
	if second.status != http.StatusOK {
		return describe(body, second, false), nil
	}
	return "200 " + gjson.GetBytes(second.body, "output.0.content.0.text").Str, nil
}
