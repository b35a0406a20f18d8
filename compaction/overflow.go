package compaction

import (
	"context"
	"slices"

	"github.com/turnmend/turnmend/compaction/internal/cut"
	"github.com/turnmend/turnmend/internal/window"
	"github.com/turnmend/turnmend/responses"
)

// window returns the size that a request must stay under, or 0 if none is known.
func (t *Turn) window() countedTokens {
	return t.conversation.window.Limit(countedTokens(t.options.Window))
}

// HasOverflowed reports whether the provider has lately found this conversation too long.
func (t *Turn) HasOverflowed() bool { return t.conversation.window.HasOverflowed() }

// OwnWindow returns the window that the provider's numbers have shown for this conversation, if any.
func (t *Turn) OwnWindow() window.Window { return t.conversation.window.Own() }

// Overflowed tells the turn that the provider found its request too long, as
// [Sent.Overflowed] does and with the same result, and then waits as Fit does.
func (t *Turn) Overflowed(ctx context.Context, limit, size int) (shown window.Window, _ error) {
	sent := t.Sent()
	shown = sent.Overflowed(limit, size)
	t.conversation.window = sent.conversation.window
	_, _ = t.useNewestCheckpoint(ctx) // one that was passed over may be needed now; a job reports a store that is down
	return shown, t.Fit(ctx)
}

// MayBeCut reports whether the reply should be held until its count is known.
func (t *Turn) MayBeCut() bool {
	suspect := t.options.Profile.Has(responses.TruncatesSilently) || t.conversation.window.HasStalled()
	return suspect && t.conversation.window.MayBeCut(t.measure(), countedTokens(t.options.Window))
}

// Cut tells the turn of a count that shows its request cut. Call [Turn.Overflowed] next.
func (t *Turn) Cut(inputTokens int) {
	t.conversation.window.Accepted(t.measure(), inputTokens, countedTokens(t.options.Window))
}

// mustHideFiles reports whether the view still holds a file that is blamed for an overflow.
func (t *Turn) mustHideFiles() bool {
	_, blamed := t.conversation.window.BlamedFiles()
	return blamed && slices.ContainsFunc(t.view, t.isSuspectFile)
}

func (t *Turn) isSuspectFile(s cut.Entry) bool {
	from, _ := t.conversation.window.BlamedFiles()
	return isToolFile(s) && max(s.Index, 0) >= from
}

func isToolFile(s cut.Entry) bool {
	isToolsOutput := s.Item.Kind.Call != "" && !s.Item.IsTask()
	return isToolsOutput && s.Content&cut.HasUnseen != 0
}

// firstSuspectFile prefers the files that no earlier request held.
func (t *Turn) firstSuspectFile() int {
	seen := t.conversation.length
	if slices.ContainsFunc(t.view, func(s cut.Entry) bool { return isToolFile(s) && s.Index >= seen }) {
		return seen
	}
	return 0
}
