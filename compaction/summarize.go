package compaction

import (
	"cmp"
	"context"
	"errors"
	"slices"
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
	Summarize(ctx context.Context, request *responses.Request, portable bool) (string, error)
}

// ErrTooLong is a Summarizer's error for a request that is over the window.
var ErrTooLong = errors.New("the summary request is over the context window")

// summarize asks first in the form that hits the provider's cache, and then in
// the form that any provider takes.
func (j *job) summarize(ctx context.Context, p *plan) (string, error) {
	ask := responses.NewMessage("user", prompt(p.scaled(p.summaryTokens())))
	room := p.Turn.window() - p.size() - p.scaled(tokens(ask)+2*p.summaryTokens())
	if (room >= 0 || p.Turn.window() == 0) && cmp.Or(p.options.SummaryModel, p.model) == p.model {
		text, err := j.call(ctx, p.continuation(ask), false)
		if err == nil || ctx.Err() != nil || errors.Is(err, ClaimLost) || errors.Is(err, StoreError) || errors.Is(err, Shutdown) {
			return text, err
		}
		j.turn.observe(Attempt{j.trigger, Summary, outcomeOf(ctx, err)})
	}
	return j.summarizeInPieces(ctx, p, ask)
}

// summarizeInPieces reads the head in as many requests as it takes, each of
// which updates the notes of the one before.
func (j *job) summarizeInPieces(ctx context.Context, p *plan, ask *responses.Item) (string, error) {
	const smallestPiece = 128
	unit := p.unit * float64(max(p.Turn.window(), p.goal.window)) / float64(p.goal.window)
	size := max(int(unit*0.8)-tokens(ask)-2*p.summaryTokens(), int(unit/4), smallestPiece)
	unread, notes := readable(p.head), ""
	for len(unread) > 0 {
		if total(unread) > size {
			unread = splitProse(limitOutputs(unread, max(size/8, minTrimmedOutput)), size/2)
		}
		length := pieceLength(unread, size)
		items := []*responses.Item{responses.NewMessage("user", preamble)}
		if notes != "" {
			items = append(items, responses.NewMessage("assistant", summaryHeading+"\n\n"+notes))
		}
		text, err := j.call(ctx, p.portable(append(append(items, standingAlone(unread[:length])...), ask)), true)
		switch {
		case errors.Is(err, ErrTooLong) && size > smallestPiece:
			size = min(size, total(unread[:length])) / 2
		case err != nil:
			return "", err
		default:
			unread, notes = unread[length:], text
		}
	}
	return notes, nil
}

// call makes one paid call, if the claim is still ours.
func (j *job) call(ctx context.Context, request *responses.Request, portable bool) (string, error) {
	if j.turn.engine.isDraining() {
		return "", Shutdown
	}
	if err := j.stillOurs(ctx); err != nil {
		return "", err
	}
	reply, err := j.turn.options.Summarizer.Summarize(ctx, request, portable)
	if err != nil {
		return "", err
	}
	j.usage = j.usage.Plus(responses.ReadUsage([]byte(reply)))
	return summaryIn(reply)
}

func summaryIn(reply string) (string, error) {
	response, err := responses.ParseValue(reply)
	if status := response.Get("status").Str(); err != nil || status != "" && status != "completed" {
		return "", Incomplete
	}
	var texts []string
	for item := range response.Get("output").All() {
		switch it := responses.NewItem(item.Raw()); {
		case it.IsCall() || it.Type == responses.FunctionCall || it.Type == responses.ApprovalRequest:
			return "", ToolCall
		case it.Get("status").Str() == "incomplete":
			return "", Incomplete
		case it.Type == responses.Message:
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

// continuation returns the turn's request with one more message, and only the
// fields that the provider's cache depends on.
func (p *plan) continuation(ask *responses.Item) *responses.Request {
	request := p.request.Filter(func(name string) bool {
		return slices.Contains([]string{"model", "instructions", "tools", "reasoning", "include"}, name) || strings.HasPrefix(name, "prompt_cache_")
	}).WithItems(slices.Concat(p.history.lead, itemsOf(p.view), []*responses.Item{ask}))
	if request.OffersTools() || p.options.Profile.Has(responses.SummaryCallsTools) {
		request = request.With("tool_choice", `"none"`)
	}
	return p.finish(request)
}

// portable returns a request with no tools and nothing that ties it to the turn.
func (p *plan) portable(items []*responses.Item) *responses.Request {
	request := p.request.Filter(func(name string) bool {
		return name == "model" || name == "instructions" && p.options.Profile.Has(responses.NeedsInstructions)
	}).WithItems(items)
	if p.options.SummaryModel != "" {
		request = request.With("model", responses.Quote(p.options.SummaryModel))
	}
	if p.options.Profile.Has(responses.SummaryCallsTools) {
		request = request.With("tool_choice", `"none"`)
	}
	return p.finish(request)
}

// finish asks the provider not to store the summary, unless the request needs
// what is stored or the provider may object. It streams, so that a slow
// summary is told from a dead one.
func (p *plan) finish(request *responses.Request) *responses.Request {
	lookedUp := slices.ContainsFunc(request.Items(), func(it *responses.Item) bool {
		return it.Type == responses.ItemReference || it.Type == responses.Reasoning && it.ID != "" && it.Blob() == ""
	})
	if p.request.Get("store").IsFalse() || !lookedUp && !p.options.Profile.Has(responses.DisputesStoreFalse) {
		request = request.With("store", "false")
	}
	return request.With("stream", "true")
}
