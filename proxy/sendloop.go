package proxy

import (
	"context"
	"net/http"

	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/proxy/internal/heal"
	"github.com/turnmend/turnmend/proxy/internal/provider"
	"github.com/turnmend/turnmend/proxy/internal/reply"
)

// sendLoop gets a request accepted, if that can be done without changing what
// it means. Compacting, repairing and healing are one loop, since they share
// the turn's three sends. The session decides; this file does the I/O.
func sendLoop(ctx context.Context, t turn) (*reply.Reply, error) { return (&sender{turn: t}).run(ctx) }

// A sender is a turn in the send loop.
type sender struct {
	turn
	sends   int
	leftOut int              // reasoning items, of the last send as Chat Completions
	sent    *compaction.Sent // the accepted one; may be nil
}

func (s *sender) run(ctx context.Context) (*reply.Reply, error) {
	if err := s.fitWindow(ctx); err != nil {
		return nil, err
	}
	if err := s.session.Start(s.history(), s.fallback); err != nil {
		return nil, err
	}
	if s.session.KeepsCrashing() {
		s.startWithOwnHistory(ctx)
	}
	answer, err := s.sendUntilDecided(ctx)
	accepted := err == nil && answer.Rejection == nil
	if !s.origin.triesAgain() {
		s.recordSends(accepted)
	}
	update, open := s.session.Finish()
	s.learn(update)
	if !accepted {
		return answer, err
	}
	if answer.Undecided && !s.request.Get("background").IsTrue() {
		s.learnAtEnd(answer, open)
	}
	s.billAtEnd(answer)
	s.takeOverChain(answer)
	s.prepareNextCheckpoint(answer)
	answer.Edit(reply.OverflowWording{Taught: s.route.Wordings, Repairs: s.record.repairsOfReply()}) // a stream may still end in one
	return answer, nil
}

// startWithOwnHistory leaves out our repairs, and the checkpoint if the history fits without it.
func (s *sender) startWithOwnHistory(ctx context.Context) {
	if s.canCompact() && s.compaction.WholeFits() {
		_ = s.compaction.GiveUp(ctx) // it fails only if it has to make another
	}
	s.session.StartWithout(s.history())
}

// sendUntilDecided returns the reply for the client, which may be a rejection.
func (s *sender) sendUntilDecided(ctx context.Context) (*reply.Reply, error) {
	var previous *reply.Reply
	for {
		answer, err := s.sendInSpan(ctx)
		if err != nil {
			return nil, err
		}
		if answer.Rejection == nil {
			s.sent = s.measureSend()
			s.judgeCount(answer, s.sent)
		}
		if answer.Rejection == nil {
			s.session.Accepted(answer.Undecided)
			return answer, nil
		}
		if s.origin.api.takes(answer.Rejection, s.origin.sendsUsed+s.sends) || s.origin.overload.takes(answer) {
			answer.Close()
			s.record.rejected(*answer.Rejection, answer.Header, nil, diagnostics.Resent)
			return answer, nil
		}
		decision, err := s.decide(ctx, answer)
		if err == nil && decision == (heal.Decision{Action: diagnostics.Relayed}) {
			return answer, nil
		}
		answer.Close() // what was read of it can still be relayed
		switch {
		case err != nil:
			return nil, err
		case s.origin.held.triesAgain():
			return answer, nil
		case decision.Step == heal.Expand:
			*s.origin.firstTry = firstTry{lacksHistory: true, sends: s.sends}
			return answer, nil
		case decision.Step == heal.RelayPrevious:
			return previous, nil
		case decision.Step == heal.ReportOverflow:
			return nil, s.ownOverflow("The provider rejected its compacted form: " + answer.Rejection.Message)
		case decision.Action == diagnostics.AnsweredItself:
			return answer, nil
		}
		previous = answer
	}
}

func (s *sender) send(ctx context.Context, header http.Header) (*reply.Reply, error) {
	request := s.session.Next().Request
	translated, err := s.session.Chat()
	if err != nil {
		return nil, err
	}
	if translated != nil {
		s.leftOut = translated.LeftOut
	}
	s.sends++
	s.record.sending()
	// We must see all of a summary, and of what may or may not be a compaction item.
	needsWhole := s.kind == diagnostics.KindOwnSummary || s.fallback == heal.FallBackOnAnyFault
	wantsJSON := !s.request.Get("stream").IsTrue()
	assemble := needsWhole || wantsJSON && s.may.intervene
	return s.route.client.Send(ctx, provider.Request{
		Target: s.target, Header: header, Body: request, Translated: translated, Memory: s.memory, MaxSilence: s.maxSilence, OnHeader: s.record.answeredWith,
		Expected: provider.Expected{
			Model:          s.model,
			Assemble:       assemble,
			HoldToEnd:      s.origin.unproven || s.compaction != nil && s.judgesCounts() && s.compaction.MayBeCut(),
			NeedsSubstance: s.checksReplies(),
			Verbatim:       !s.may.intervene && !assemble,
			Background:     s.request.Get("background").IsTrue(),
			RejectsLate:    s.session.Lessons().RejectsLate(),
		},
	})
}

// decide asks the session what to do about a rejection, compacts if it says so, and records both.
func (s *sender) decide(ctx context.Context, answer *reply.Reply) (heal.Decision, error) {
	rejected := answer.Rejection
	if s.kind == diagnostics.KindCompact && rejected.NoSuchRoute() {
		rejected.BlameRoute()
	}
	blamed := rejected.Blamed(s.session.Next().Request) // before another send takes its place
	result := compacted{decision: s.session.Rejected(*rejected, answer.Retriable)}
	switch result.decision.Step {
	case heal.Compact:
		result = s.compactAfterOverflow(ctx, *rejected)
	case heal.ReplaceCheckpoint:
		result = s.replaceCheckpoint(ctx)
	}
	if result.decision == (heal.Decision{Action: diagnostics.Relayed}) {
		result.decision.Action = s.origin.held.instead(ctx, s, answer)
	}
	if result.decision.Step == heal.RelayPrevious {
		s.record.rejected(*rejected, answer.Header, blamed, diagnostics.Discarded)
		s.record.relayedPrevious()
	} else {
		s.record.rejected(*rejected, answer.Header, blamed, result.decision.Action)
	}
	if rejected.Permanent() && s.may.intervene && answer.Status >= http.StatusInternalServerError {
		answer.Status = http.StatusBadRequest // Codex would try 30 times
		answer.Rejection.Status = http.StatusBadRequest
	}
	answer.Edit(reply.OverflowWording{Uncompacted: result.uncompacted, Taught: s.route.Wordings, Repairs: s.record.repairsOfReply()})
	return result.decision, result.err
}

func (s *sender) recordSends(accepted bool) {
	last := s.session.Next()
	s.record.repairedAll(last.Repairs, repairState(!s.may.edit))
	s.record.repairedAll(s.session.Undone(), diagnostics.RevertedRepair)
	if s.leftOut > 0 {
		s.record.repaired(repairForeignReasoning, diagnostics.Applied, s.leftOut)
	}
	s.recordOwnWindow()
	s.record.edited(s.loggedEdits(last))
	s.record.sent(accepted, s.checkpointIn(last.Request))
}
