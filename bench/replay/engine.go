package main

import (
	"context"
	"errors"
	"time"

	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/internal/store"
	"github.com/turnmend/turnmend/responses"
)

// summaryTurns is how many turns a real summary takes to write.
const summaryTurns = 5

// maxOverflows is how often one turn may be rejected as too long and sent again.
const maxOverflows = 3

var errUnfit = errors.New("a turn could not be made to fit")

// A replay takes one conversation through the engine. The engine's jobs run in
// step with the turns, so the result does not depend on the clock.
type replay struct {
	*meter
	window  int
	calls   chan *responses.Request // summary requests
	replies chan reply

	job       <-chan struct{} // closes when the background job has ended; nil for none
	pending   reply           // the answer that it waits for
	turnsLeft int             // turns until it gets that
}

type reply struct {
	json string
	err  error
}

func (r *replay) Summarize(_ context.Context, request *responses.Request, _ bool) (string, error) {
	r.calls <- request
	answer := <-r.replies
	return answer.json, answer.err
}

func (r *replay) answer(request *responses.Request) reply {
	if r.size(request) > r.window {
		return reply{err: compaction.ErrTooLong}
	}
	return reply{json: `{"status":"completed","output":[` + responses.NewMessage("assistant", r.summary(request, r.window)).Raw() + `]}`}
}

// follow lets the background job run until it ends or waits for a summary.
func (r *replay) follow() {
	select {
	case <-r.job:
		r.job = nil
	case request := <-r.calls:
		r.pending = r.answer(request)
		r.turnsLeft = summaryTurns
	}
}

// stall runs a wait, answering every summary request at once. It counts as a stall if there was one.
func (r *replay) stall(wait func() error) error {
	done := make(chan error)
	waited := r.job != nil
	if waited {
		r.replies <- r.pending
	}
	go func() { done <- wait() }()
	for {
		select {
		case request := <-r.calls:
			waited = true
			r.replies <- r.answer(request)
		case err := <-done:
			r.job = nil
			if waited {
				r.stalls++
			}
			return err
		}
	}
}

// fit brings a turn within the window, by the engine's estimate and then by the provider's count.
func (r *replay) fit(ctx context.Context, turn *compaction.Turn) error {
	if !turn.Fits() {
		if err := r.stall(func() error { return turn.Fit(ctx) }); err != nil {
			return errors.Join(errUnfit, err)
		}
	}
	for overflows := 0; ; overflows++ {
		size := r.size(turn.Request())
		if size <= r.window {
			return nil
		}
		if overflows == maxOverflows {
			return errUnfit
		}
		err := r.stall(func() error {
			_, err := turn.Overflowed(ctx, r.window, size)
			return err
		})
		if err != nil {
			return errors.Join(errUnfit, err)
		}
	}
}

// throughEngine replays a conversation. It stops with errUnfit at a turn that stays over the window.
func throughEngine(c *conversation, window int, settings compaction.Settings) (tally, error) {
	ctx := context.Background()
	memory, err := store.Open("memory:", store.Options{})
	if err != nil {
		return tally{}, err
	}
	defer memory.Close()
	engine := compaction.New(memory)
	defer engine.Close(ctx)
	r := &replay{meter: newMeter(c), window: window, calls: make(chan *responses.Request), replies: make(chan reply)}
	defer func() {
		for r.job != nil {
			r.replies <- r.pending
			r.follow()
		}
	}()

	var history []*responses.Item
	for _, t := range c.turns {
		r.turnsLeft--
		if r.job != nil && r.turnsLeft < 0 {
			r.replies <- r.pending
			r.follow()
		}
		history = append(history, t.send...)
		turn := engine.Begin(ctx, c.head.WithItems(history), compaction.Options{Settings: settings, Scope: "replay", Window: window, Summarizer: r})
		turn.Prepare(time.Hour)
		if err := r.fit(ctx, turn); err != nil {
			return tally{}, err
		}
		turn.Sent().Accepted(r.turn(t, turn.Request()))
		if job := turn.Advance(); job != nil {
			r.job = job
			r.follow()
		}
		history = append(history, t.reply...)
	}
	return r.tally, nil
}
