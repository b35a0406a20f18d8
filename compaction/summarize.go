package compaction

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

// A Summarizer sends a summary request to the provider.
type Summarizer interface {
	// Summarize returns the provider's JSON reply. A request that is not
	// portable continues the history that was last forwarded, and must be
	// mended as that was, ids and all, or it misses the provider's cache; a
	// portable one should have its ids detached.
	//
	// The error is ErrTooLong, Unreachable for what may pass, or any other for a rejection.
	// One that wraps an [Outcome] is returned as it is to the turn that started the work.
	Summarize(ctx context.Context, request *responses.Request, portable bool) (string, error)
}

// ErrTooLong is a Summarizer's error for a request that is over the window.
var ErrTooLong = errors.New("the summary request is over the context window")

// summarize asks first in the form that hits the provider's cache, and then in
// the form that any provider takes.
func (j *job) summarize(ctx context.Context, p *plan) (string, error) {
	t := j.turn
	ask := responses.NewMessage("user", prompt(t.estimator.toCounted(p.summaryTokens())))
	reserved := estimateItem(ask) + 2*p.summaryTokens() // for the question and its answer
	fits := t.window() == 0 || t.size()+t.estimator.toCounted(reserved) <= t.window()
	sameModel := cmp.Or(t.options.SummaryModel, t.model) == t.model
	if fits && sameModel {
		text, err := j.call(ctx, t.continuationRequest(ask), false)
		if err == nil || ctx.Err() != nil || endsJob(err) {
			return text, err
		}
		t.observe(Attempt{j.trigger, Summary, outcomeOf(ctx, err)})
	}
	// A chunk may fill the model's window, even if the goal's is smaller.
	window := p.window.resized(p.goal.window, max(t.window(), p.goal.window))
	chunkSize := max(window.share(0.8)-reserved, window.share(0.25), minChunkSize)
	return j.summarizeInChunks(ctx, portableItems(p.head), chunkSize, ask)
}

// endsJob reports whether a request in another form would fail in the same way.
func endsJob(err error) bool {
	return errors.Is(err, ClaimLost) || errors.Is(err, StoreError) || errors.Is(err, Shutdown)
}

const minChunkSize estimatedTokens = 128

// summarizeInChunks reads items in as many requests as it takes, each of which
// updates the notes of the one before. A chunk that is too long is halved.
func (j *job) summarizeInChunks(ctx context.Context, unread []sizedItem, size estimatedTokens, ask *responses.Item) (string, error) {
	notes := ""
	for len(unread) > 0 {
		if total(unread) > size {
			unread = limitOutputs(unread, max(size/8, minTrimmedOutput))
			unread = splitProse(unread, size/2)
		}
		chunk := unread[:chunkLength(unread, size)]
		items := []*responses.Item{responses.NewMessage("user", preamble)}
		if notes != "" {
			items = append(items, responses.NewMessage("assistant", summaryHeading+"\n\n"+notes))
		}
		items = append(items, selfContained(chunk)...)
		items = append(items, ask)
		text, err := j.call(ctx, j.turn.portableRequest(items), true)
		if errors.Is(err, ErrTooLong) && size > minChunkSize {
			size = min(size, total(chunk)) / 2
			continue
		}
		if err != nil {
			return "", err
		}
		notes = text
		unread = unread[len(chunk):]
	}
	return notes, nil
}

// call makes one paid call, if the claim is still held.
func (j *job) call(ctx context.Context, request *responses.Request, portable bool) (string, error) {
	if j.turn.engine.isDraining() {
		return "", Shutdown
	}
	if err := j.claim.renew(ctx); err != nil {
		return "", err
	}
	reply, err := j.turn.options.Summarizer.Summarize(ctx, request, portable)
	if err != nil {
		return "", err
	}
	j.usage = j.usage.Plus(responses.ReadUsage([]byte(reply)))
	return summaryIn(reply)
}

// summaryIn returns the text of a reply, or the Outcome that says why it is no summary.
func summaryIn(reply string) (string, error) {
	response, err := responses.ParseValue(reply)
	status := response.Get("status").Str()
	if err != nil || status != "" && status != "completed" {
		return "", Incomplete
	}
	var texts []string
	for item := range response.Get("output").All() {
		it := responses.NewItem(item.Raw())
		if it.IsCall() || it.Type == responses.FunctionCall || it.Type == responses.ApprovalRequest {
			return "", ToolCall
		}
		if it.Get("status").Str() == "incomplete" {
			return "", Incomplete
		}
		if it.Type == responses.Message {
			texts = append(texts, it.Get("content").Str())
			for part := range it.Get("content").All() {
				texts = append(texts, part.Get("text").Str()) // a refusal has none
			}
		}
	}
	text := strings.TrimSpace(strings.Join(texts, "\n"))
	if text == "" {
		return "", Empty
	}
	return text, nil
}
