// Package replay takes recorded turns through compaction with no provider, and
// bills them as a provider with a prefix cache would. Summaries are stand-ins.
// Background jobs run in step with the turns, so no result depends on the clock.
package replay

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/internal/store"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

// maxOverflows is how often one turn may be rejected as too long and sent again.
const maxOverflows = 3

// ErrUnfit is the error for a turn that stays over the window.
var ErrUnfit = errors.New("a turn could not be made to fit")

// An Engine replays turns, of one conversation or of several. It serves one goroutine.
type Engine struct {
	options    compaction.Options
	compaction *compaction.Engine
	store      io.Closer
	meter      *Meter
	summarizer *summarizer
}

// New returns an engine that bills turns and summaries to a meter. Close it when done.
func New(meter *Meter, settings compaction.Settings, profile responses.Profile) (*Engine, error) {
	memory, err := store.Open("memory:", store.Options{})
	if err != nil {
		return nil, err
	}
	s := &summarizer{meter: meter, calls: make(chan call)}
	options := compaction.Options{Settings: settings, Scope: "replay", Profile: profile, Summarizer: s}
	return &Engine{options: options, compaction: compaction.New(memory), store: memory, meter: meter, summarizer: s}, nil
}

// Close lets the summaries in progress end. They are not billed for any further request.
func (e *Engine) Close() {
	e.summarizer.meter = NewMeter(e.meter.counter)
	e.summarizer.finishJobs()
	e.compaction.Close(context.Background())
	_ = e.store.Close() // it holds only memory
}

// A Turn is what became of one request.
type Turn struct {
	Bill
	Request *responses.Request // as it is forwarded, before any repair
	Cut     compaction.Method  // empty unless this is the first turn with its checkpoint
	Stalls  int                // waits for a summary
}

// Turn compacts a request that holds its whole history. With [ErrUnfit], the turn has no bill.
func (e *Engine) Turn(request *responses.Request, window int) (Turn, error) {
	ctx := context.Background()
	e.summarizer.nextTurn(window)
	options := e.options
	options.Window = window
	turn := e.compaction.Begin(ctx, request, options)
	clientCompacts := request.EndsInTrigger() || sanitize.IsSummary(request, nil, nil)
	if !clientCompacts {
		turn.Prepare(time.Hour)
	}
	err := e.fit(ctx, turn, window)
	result := Turn{Request: turn.Request(), Stalls: e.summarizer.stalls}
	if err != nil {
		return result, err
	}
	result.Bill = e.meter.Turn(result.Request)
	isRetry := result.Cached == result.Tokens
	if turn.Shape().NewCut && !isRetry {
		result.Cut = turn.Result().Method
	}
	turn.Sent().Accepted(result.Tokens)
	if !clientCompacts && turn.Continues() {
		e.summarizer.follow(turn.Advance())
	}
	return result, nil
}

// fit brings a turn within the window, by compaction's estimate and then by the provider's count.
func (e *Engine) fit(ctx context.Context, turn *compaction.Turn, window int) error {
	var failure error
	if !turn.Fits() {
		failure = e.summarizer.stall(func() error { return turn.Fit(ctx) })
	}
	for overflows := 0; ; overflows++ {
		size := e.meter.Size(turn.Request())
		if size <= window {
			return nil
		}
		if failure != nil || overflows == maxOverflows {
			return errors.Join(ErrUnfit, failure)
		}
		failure = e.summarizer.stall(func() error {
			_, err := turn.Overflowed(ctx, window, size)
			return err
		})
	}
}
