package compaction

import (
	"slices"
	"strings"
	"time"

	"github.com/turnmend/turnmend/compaction/internal/cut"
	"github.com/turnmend/turnmend/internal/window"
	"github.com/turnmend/turnmend/responses"
)

// A Sent is a request that has gone to the provider. It records the provider's
// answer for the conversation's next turn, and holds nothing of the request.
type Sent struct {
	engine       *Engine
	keys         [2]string
	conversation conversation
	givenUp      form
	began        time.Time

	request         window.Request
	modelWindow     countedTokens
	checkpointSince int
}

// Sent describes what [Turn.Request] returns. Call it when that is sent.
func (t *Turn) Sent() *Sent {
	s := &Sent{
		engine: t.engine, keys: t.conversationKeys(), conversation: t.conversation, givenUp: t.givenUp, began: t.began,
		request: t.measure(), modelWindow: countedTokens(t.options.Window),
	}
	if t.checkpoint != nil {
		s.checkpointSince = t.writtenBefore(t.base, t.checkpoint)
	}
	s.conversation.length = len(t.history.items)
	return s
}

func (t *Turn) measure() window.Request {
	r := window.Request{
		Size: window.Estimated(t.fixedTokens + t.viewTokens), Text: window.Estimated(t.fixedTokens),
		Checkpoint: strings.Clone(t.base.key), Unseen: t.fixedContent&cut.HasUnseen != 0,
	}
	r.CutsSilently = t.options.Profile.Has(responses.TruncatesSilently)
	askedToCut := t.request.Get("truncation").Str() == "auto" || !t.request.Get("context_management").IsEmpty()
	r.ProviderCuts = askedToCut && !r.CutsSilently
	if r.CutsSilently {
		r.High = t.estimateHigh()
	}
	for at, item := range t.view {
		if at < len(t.view)-1 {
			r.LargestOld = max(r.LargestOld, window.Estimated(item.Tokens))
		}
		r.Unseen = r.Unseen || item.Content&cut.HasUnseen != 0
		if item.Content&cut.HasImage != 0 {
			r.Images++
		}
		if item.Content == 0 && item.Item.Type != responses.Reasoning {
			r.Text += window.Estimated(item.Tokens)
		}
	}
	if r.Unseen && slices.ContainsFunc(t.view, isToolFile) {
		r.ToolFiles = true
		r.FilesFrom = t.firstSuspectFile()
	}
	return r
}

func (t *Turn) estimateHigh() window.Estimated {
	high := cut.EstimateHigh(t.request.Get("instructions")) + cut.EstimateHigh(t.request.Get("tools"))
	for _, it := range slices.Concat(t.history.lead, t.view.Items()) {
		high += cut.EstimateHigh(it.Value)
	}
	return window.Estimated(high)
}

// WasCut reports whether a count shows that the server read only a part of the request. It records nothing.
func (s *Sent) WasCut(inputTokens int) bool {
	trial := s.conversation.window
	return trial.Accepted(s.request, inputTokens, s.modelWindow).Verdict == window.Cut
}

// Accepted records that the provider took the request, and its count of input
// tokens. Pass 0 if there is none, or if it includes what a hosted tool read.
// The result says whether the server seems to have read the whole request.
func (s *Sent) Accepted(inputTokens int) window.Count {
	c := &s.conversation
	c.checkpoint = s.request.Checkpoint
	c.checkpointSince = s.checkpointSince
	c.slowestTurn = max(c.slowestTurn, time.Since(s.began))
	if s.givenUp != 0 {
		c.rejected |= s.givenUp
		c.rejectedAt = time.Now()
	}
	count := c.window.Accepted(s.request, inputTokens, s.modelWindow)
	s.save()
	return count
}

// Overflowed records that the provider found the request too long, with its
// limit and the size of the input if it stated them. The conversation keeps a
// lower window from then on. It returns the window if the provider's own numbers show it.
func (s *Sent) Overflowed(limit, size int) window.Window {
	refusal := window.Refusal{Limit: countedTokens(limit), Input: countedTokens(size), Model: s.modelWindow}
	shown := s.conversation.window.Overflowed(s.request, refusal)
	s.save()
	return shown
}

func (s *Sent) save() {
	for _, key := range s.keys {
		if key != "" {
			s.engine.conversations.Set(key, s.conversation)
		}
	}
}

// Whole describes a request that goes as it is, to a server that a profile
// describes. Its count can be judged, and nothing is remembered of it.
func Whole(request *responses.Request, profile responses.Profile, modelWindow int) *Sent {
	t := (*Engine)(nil).newTurn(request, Options{Profile: profile})
	return &Sent{request: t.measure(), modelWindow: countedTokens(modelWindow)}
}
