package proxy

import (
	"context"
	"errors"
	"net/http"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/proxy/internal/heal"
	"github.com/turnmend/turnmend/proxy/internal/provider"
	"github.com/turnmend/turnmend/proxy/internal/reply"
)

// sendLoop gets a request accepted, if that can be done without changing what
// it means. Compacting, repairing and healing are one loop, since they share
// the turn's three sends. The session decides; this file does the I/O.
func sendLoop(ctx context.Context, t turn) (*reply.Reply, error) {
	if err := t.fitWindow(ctx); err != nil {
		return nil, err
	}
	t.session.Start(t.history(), t.fallback)
	if t.session.KeepsCrashing() {
		t.startWithOwnHistory(ctx)
	}
	answer, err := t.sendUntilDecided(ctx)
	accepted := err == nil && answer.Rejection == nil
	if !errors.Is(err, errProviderLacksHistory) { // else the turn has more sends to come
		t.recordSends(accepted)
	}
	update, open := t.session.Finish()
	t.learn(update)
	if !accepted {
		return answer, err
	}
	if answer.Undecided && !t.request.Get("background").IsTrue() {
		t.learnAtEnd(answer, open)
	}
	t.billAtEnd(answer)
	t.prepareNextCheckpoint(answer)
	answer.Edit(reply.OverflowWording{Taught: t.route.Wordings}) // a stream may still end in one
	return answer, nil
}

// startWithOwnHistory leaves out our repairs, and the checkpoint if the history fits without it.
func (t *turn) startWithOwnHistory(ctx context.Context) {
	if t.canCompact() && t.compaction.WholeFits() {
		_ = t.compaction.GiveUp(ctx) // it fails only if it has to make another
	}
	t.session.StartWithout(t.history())
}

// sendUntilDecided returns the reply for the client, which may be a rejection.
func (t *turn) sendUntilDecided(ctx context.Context) (*reply.Reply, error) {
	var previous *reply.Reply
	for {
		answer, err := t.sendInSpan(ctx)
		if err != nil {
			return nil, err
		}
		if answer.Rejection == nil {
			t.session.Accepted(answer.Undecided)
			return answer, nil
		}
		decision, err := t.decide(ctx, answer)
		if err == nil && decision == (heal.Decision{Action: diagnostics.Relayed}) {
			return answer, nil
		}
		answer.Close() // what was read of it can still be relayed
		switch {
		case err != nil:
			return nil, err
		case decision.Step == heal.Expand:
			return nil, errProviderLacksHistory
		case decision.Step == heal.RelayPrevious:
			return previous, nil
		case decision.Step == heal.ReportOverflow:
			return nil, t.ownOverflow("The provider rejected its compacted form: " + answer.Rejection.Message)
		case decision.Action == diagnostics.AnsweredItself:
			return nil, errProviderCannotCompact
		}
		previous = answer
	}
}

func (t *turn) send(ctx context.Context, header http.Header) (*reply.Reply, error) {
	request := t.session.Next().Request
	t.record.sending()
	// We must see all of a summary, and of what may or may not be a compaction item.
	needsWhole := t.kind == diagnostics.KindOwnSummary || t.fallback == heal.FallBackOnAnyFault
	wantsJSON := !t.request.Get("stream").IsTrue()
	assemble := needsWhole || wantsJSON && !t.route.Report
	return t.route.client.Send(ctx, provider.Request{
		Target: t.target, Header: header, Body: request, Memory: t.memory, MaxSilence: t.maxSilence,
		Expected: provider.Expected{
			Model:       t.model,
			Assemble:    assemble,
			Verbatim:    t.route.Report && !assemble,
			Background:  t.request.Get("background").IsTrue(),
			RejectsLate: t.session.Lessons().RejectsLate(),
		},
	})
}

// decide asks the session what to do about a rejection, compacts if it says so, and records both.
func (t *turn) decide(ctx context.Context, answer *reply.Reply) (heal.Decision, error) {
	rejected := answer.Rejection
	if t.kind == diagnostics.KindCompact && heal.NoSuchRoute(*rejected) {
		rejected.Reason = rejection.EndpointNotSupported
		rejected.Fingerprint = ""
	}
	blamed := heal.Blamed(*rejected, t.session.Next().Request) // before another send takes its place
	result := compacted{decision: t.session.Rejected(*rejected, answer.Retriable)}
	switch result.decision.Step {
	case heal.Compact:
		result = t.compactAfterOverflow(ctx, *rejected)
	case heal.ReplaceCheckpoint:
		result = t.replaceCheckpoint(ctx)
	}
	if result.decision.Step == heal.RelayPrevious {
		t.record.rejected(*rejected, answer.Header, blamed, diagnostics.Discarded)
		t.record.relayedPrevious()
	} else {
		t.record.rejected(*rejected, answer.Header, blamed, result.decision.Action)
	}
	answer.Edit(reply.OverflowWording{Uncompacted: result.uncompacted, Taught: t.route.Wordings})
	return result.decision, result.err
}

func (t *turn) recordSends(accepted bool) {
	last := t.session.Next()
	t.record.repairedAll(last.Repairs, repairState(t.report))
	t.record.repairedAll(t.session.Undone(), diagnostics.RevertedRepair)
	t.recordOwnWindow()
	t.record.edited(t.loggedEdits(last))
	t.record.sent(accepted, t.checkpointIn(last.Request))
}
