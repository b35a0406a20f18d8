package compaction

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/turnmend/turnmend/compaction/internal/cut"
	"github.com/turnmend/turnmend/responses"
)

// A Summarizer sends a summary request to the provider.
type Summarizer interface {
	// Summarize returns the provider's JSON reply. A request that is not
	// portable repeats the start of the history that was last forwarded, and must
	// be mended as that was, ids and all, or it misses the provider's cache; a
	// portable one should have its ids detached.
	//
	// The error is ErrTooLong, Unreachable for what may pass, or any other for a rejection.
	// One that wraps an [Outcome] is returned as it is to the turn that started the work.
	// If it has a method RetryAfter() time.Duration, no request is made sooner.
	Summarize(ctx context.Context, request *responses.Request, portable bool) (string, error)
}

// A TimedSummarizer is a Summarizer that can give up on a provider that has gone silent.
type TimedSummarizer interface {
	Summarizer
	// WithMaxSilence returns a Summarizer that waits no longer than limit for the
	// provider's next byte. It is called once a turn of the conversation has been timed.
	WithMaxSilence(limit time.Duration) Summarizer
}

// ErrTooLong is a Summarizer's error for a request that is over the window.
var ErrTooLong = errors.New("the summary request is over the context window")

const (
	// A request is sent again this often, if the provider asks for a wait this short.
	maxRetries   = 3
	maxRetryWait = time.Minute

	minSilence = 2 * time.Minute
)

// summarizer allows a silence far longer than the conversation's turns take,
// since a local server can need minutes, and doubles it with each failure.
func (j *job) summarizer() Summarizer {
	slowest := j.turn.conversation.slowestTurn
	timed, ok := j.turn.options.Summarizer.(TimedSummarizer)
	if !ok || slowest == 0 {
		return j.turn.options.Summarizer
	}
	return timed.WithMaxSilence(max(minSilence, 10*slowest) << min(j.lastBackoff.Failures, 3))
}

// summarize asks first in the form that hits the provider's cache, and then in
// the form that any provider takes. Notes of the wrong shape are asked for once
// more, in the short outline.
func (j *job) summarize(ctx context.Context, p *plan) (string, error) {
	t := j.turn
	q := p.question()
	request := t.estimator().predict(t.fixedTokens + p.Head.Total() + cut.EstimateItem(q.message()))
	fits := t.window() == 0 || request+2*q.answerTokens() <= t.window()
	model := cmp.Or(t.options.SummaryModel, t.model)
	if fits && model == t.model {
		text, err := j.call(ctx, t.continuationRequest(p.Head, q.message()), q, false, p.Freeable())
		if j.asksAgain(&q, err) {
			text, err = j.call(ctx, t.continuationRequest(p.Head, q.message()), q, false, p.Freeable())
		}
		if err == nil || ctx.Err() != nil || endsJob(err) {
			return text, err
		}
		t.observe(Attempt{j.trigger, Summary, outcomeOf(ctx, err)})
	}
	// A chunk may fill the model's window, even if the goal's is smaller.
	window := resized(p.window, p.goal.window, max(t.window(), p.goal.window))
	reserved := cut.EstimateItem(q.message()) + 2*p.SummaryTokens() // for the question, the notes so far and the answer
	unread := p.Head
	if q.earlier != "" {
		unread = p.AfterNotes()
	}
	r := reading{job: j, question: q, model: model, replaced: p.Freeable(), notes: q.earlier}
	return r.read(ctx, cut.NewChunks(unread, max(window.Share(0.8)-reserved, window.Share(0.25))))
}

// asksAgain reports whether to ask once more, as it does after notes of the wrong shape. It then asks for short ones.
func (j *job) asksAgain(q *question, err error) bool {
	if !errors.Is(err, WrongShape) || q.repeated {
		return false
	}
	j.turn.observe(Attempt{j.trigger, Summary, WrongShape})
	q.form = shortNotes
	q.repeated = true
	return true
}

// endsJob reports whether a request in another form would fail in the same way.
func endsJob(err error) bool {
	return errors.Is(err, ClaimLost) || errors.Is(err, StoreError) || errors.Is(err, Shutdown) || retryAfter(err) > 0
}

func retryAfter(err error) time.Duration {
	var asked interface{ RetryAfter() time.Duration }
	if errors.As(err, &asked) {
		return asked.RetryAfter()
	}
	return 0
}

// call gets one summary, of items of a size, and waits out a brief rate limit.
func (j *job) call(ctx context.Context, request *responses.Request, q question, portable bool, replaced cut.Tokens) (string, error) {
	for retries := 0; ; retries++ {
		reply, err := j.pay(ctx, request, portable)
		if err == nil {
			return q.notesIn(reply, replaced)
		}
		wait := retryAfter(err)
		if wait == 0 || wait > maxRetryWait || retries == maxRetries {
			return "", err
		}
		sleep(ctx, wait)
	}
}

// pay makes one paid call, if the claim is still held.
func (j *job) pay(ctx context.Context, request *responses.Request, portable bool) (string, error) {
	if j.turn.engine.isDraining() {
		return "", Shutdown
	}
	if err := j.claim.renew(ctx); err != nil {
		return "", err
	}
	reply, err := j.summarizer().Summarize(ctx, request, portable)
	j.usage = j.usage.Plus(responses.ReadUsage([]byte(reply)))
	return reply, err
}
