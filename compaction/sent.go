package compaction

import (
	"slices"
	"strings"
	"time"

	"github.com/turnmend/turnmend/compaction/internal/cut"
	"github.com/turnmend/turnmend/responses"
)

// A Sent is a request that has gone to the provider. It records the provider's
// answer for the conversation's next turn, and holds nothing of the request.
type Sent struct {
	engine       *Engine
	keys         [2]string
	modelKey     string
	conversation conversation
	givenUp      form
	began        time.Time

	window          countedTokens
	size            cut.Tokens
	text            cut.Tokens // size, less reasoning and attachments
	predicted       countedTokens
	checkpoint      string
	checkpointSince int
	images          int
	unseen          bool // the request holds something whose size we cannot tell
	// toolFiles is the index from which tools' outputs hold files that are
	// suspected of an overflow, or -1 if none does.
	toolFiles int
}

// Sent describes what [Turn.Request] returns. Call it when that is sent.
func (t *Turn) Sent() *Sent {
	s := &Sent{
		engine: t.engine, keys: t.conversationKeys(), modelKey: t.options.Scope + t.model,
		conversation: t.conversation, givenUp: t.givenUp, began: t.began,
		window: t.window(), size: t.fixedTokens + t.viewTokens, text: t.fixedTokens, predicted: t.size(),
		checkpoint: strings.Clone(t.base.key), unseen: t.fixedContent&cut.HasUnseen != 0, toolFiles: -1,
	}
	for _, item := range t.view {
		s.unseen = s.unseen || item.Content&cut.HasUnseen != 0
		if item.Content&cut.HasImage != 0 {
			s.images++
		}
		if item.Content == 0 && item.Item.Type != responses.Reasoning {
			s.text += item.Tokens
		}
	}
	if s.unseen && slices.ContainsFunc(t.view, isToolFile) {
		s.toolFiles = t.firstSuspectFile()
	}
	if t.checkpoint != nil {
		s.checkpointSince = t.writtenBefore(t.base, t.checkpoint)
	}
	s.conversation.length = len(t.history.items)
	return s
}

func isToolFile(s cut.Entry) bool { return s.Content&cut.HasUnseen != 0 && s.Item.Kind.Call != "" }

// firstSuspectFile prefers the files that no earlier request held.
func (t *Turn) firstSuspectFile() int {
	seen := t.conversation.length
	if slices.ContainsFunc(t.view, func(s cut.Entry) bool { return isToolFile(s) && s.Index >= seen }) {
		return seen
	}
	return 0
}

// Accepted records that the provider took the request, and its count of input
// tokens. Pass 0 if there is none, or if it includes what a hosted tool read.
//
// It reports true, once, if the server seems to read only a part of the history.
func (s *Sent) Accepted(inputTokens int) (truncates bool) {
	c := &s.conversation
	c.checkpoint = s.checkpoint
	c.checkpointSince = s.checkpointSince
	c.slowestTurn = max(c.slowestTurn, time.Since(s.began))
	if s.givenUp != 0 {
		c.rejected |= s.givenUp
		c.rejectedAt = time.Now()
	}
	usage := requestUsage{s.size, countedTokens(inputTokens)}
	c.overflow = c.overflow.afterAccepted(usage)
	if inputTokens > 0 && !s.unseen {
		truncates = s.count(usage)
	}
	s.save()
	return truncates
}

// count takes in a count of text that we saw, and reports whether it first shows truncation.
func (s *Sent) count(usage requestUsage) bool {
	c := &s.conversation
	knew := c.growth.truncated
	c.growth = c.growth.after(usage, s.text, s.checkpoint)
	if c.growth.truncated {
		c.lastUsage = c.growth.peak // later counts are of a part only
		return !knew
	}
	if usage.plausible() {
		c.lastUsage = usage
		c.lastImages = s.images
	}
	if usage.counted > s.engine.largestAccepted(s.modelKey) {
		s.engine.accepted.Set(s.modelKey, usage.counted)
	}
	return false
}

func (s *Sent) save() {
	for _, key := range s.keys {
		if key != "" {
			s.engine.conversations.Set(key, s.conversation)
		}
	}
}

// growth watches whether the provider's counts keep up with the history. Ollama
// drops what is over its window, and says nothing.
type growth struct {
	checkpoint string       // in use since peak
	peak       requestUsage // the request with the highest count
	peakText   cut.Tokens
	truncated  bool
}

// after goes by text alone, since providers leave old reasoning out of their counts.
func (g growth) after(usage requestUsage, text cut.Tokens, checkpoint string) growth {
	if checkpoint != g.checkpoint || usage.counted > g.peak.counted+g.peak.counted/50 {
		return growth{checkpoint: checkpoint, peak: usage, peakText: text}
	}
	grown := text-g.peakText >= max(1000, g.peakText/4)
	g.truncated = g.truncated || grown && float64(usage.counted) < 0.7*float64(text)
	return g
}

// Accepted tells the turn that the provider took its request, and returns the
// function to call with the provider's count of input tokens. That function
// does not hold on to the request. [Turn.Sent] does the same, and more.
func (t *Turn) Accepted() func(inputTokens int) {
	sent := t.Sent()
	return func(inputTokens int) { sent.Accepted(inputTokens) }
}

// LargestAccepted returns the largest input that the provider is known to have
// taken for this scope and model. No learnt window should be smaller.
func (e *Engine) LargestAccepted(scope, model string) int {
	return int(e.largestAccepted(scope + model))
}

func (e *Engine) largestAccepted(modelKey string) countedTokens {
	largest, _ := e.accepted.GetIfPresent(modelKey)
	return largest
}
