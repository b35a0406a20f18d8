package proxy

import (
	"net/http"

	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/proxy/internal/reply"
	"github.com/turnmend/turnmend/responses"
)

// This file is how the send loop catches a server that cuts a history and answers all the same.

func (t *turn) judgesCounts() bool {
	return t.may.edit && t.kind != diagnostics.KindInputTokens && !t.route.Profile.Has(responses.CompleteReplies)
}

// measureSend describes the request that was sent, or returns nil if its count could show nothing.
func (s *sender) measureSend() *compaction.Sent {
	if s.compaction != nil {
		return s.compaction.Sent()
	}
	if s.route.Profile.Has(responses.TruncatesSilently) && s.modelWindow > 0 {
		return compaction.Whole(s.session.Next().Request, s.route.Profile, s.modelWindow)
	}
	return nil
}

// judgeCount turns an accepted reply into an overflow, if its count shows a cut
// and the client has seen nothing. The send loop then compacts and sends again.
// If the count is yet to come, a cut breaks the stream off, and the client's retry is compacted.
func (s *sender) judgeCount(answer *reply.Reply, sent *compaction.Sent) {
	if sent == nil || answer.Status != http.StatusOK || !s.judgesCounts() {
		return
	}
	if !answer.Settled {
		answer.CheckAtEnd(func(shown reply.Progress) error {
			if sent.WasCut(countOfHistory(shown)) {
				return apierror.HistoryCut
			}
			return nil
		})
		return
	}
	count := countOfHistory(answer.Progress)
	if !sent.WasCut(count) {
		return
	}
	s.billAtEnd(answer)
	if s.canCompact() {
		s.compaction.Cut(count)
		s.route.metrics.ResentAfterCut()
	}
	s.warn(cutWarning, "input_tokens", count)
	answer.RefuseAsOverflow(s.knownCutOff())
}

const cutWarning = "the server seems to read only a part of the history"

// knownCutOff returns the window of a server that is known to cut, or 0.
func (c *caller) knownCutOff() int {
	if c.route.Profile.Has(responses.TruncatesSilently) {
		return c.modelWindow
	}
	return 0
}

// countOfHistory is 0 where a hosted tool ran, since what that read is billed as input too.
func countOfHistory(shown reply.Progress) int {
	if shown.RanHostedTool {
		return 0
	}
	return shown.Usage.Input
}
