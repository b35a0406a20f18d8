package proxy

import (
	"context"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/internal/heal"
	"github.com/turnmend/turnmend/internal/relay"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

const maxSends = 3

// A negotiation gets one request accepted, if that can be done without
// changing what it means.
type negotiation struct {
	caller
	kind       diagnostics.Kind
	body       *relay.Body        // the memory under request; nil for our own
	request    *responses.Request // the client's, unsealed
	unsealed   bool
	options    sanitize.Options
	lessons    heal.Lessons
	turn       *compaction.Turn // nil when checkpoints do not apply
	summarizer *summarizer
	whole      bool // the reply is needed in one piece, even if it streams
	overstate  bool // the reply is to make the client compact
	// answerable tells whether we would answer in the place of a provider that rejects so.
	answerable    func(*answer) bool
	lacksProtocol bool // the provider has shown that it does not compact this way

	sent     *responses.Request // the request that goes next, or went last
	findings []sanitize.Finding // the edits in it
	refused  []xxh3.Uint128     // fingerprints of those that were rejected

	learnt      heal.Lessons // what has worked so far
	trying      *heal.Lesson
	unproven    heal.Lessons // what was sent with a stream that has only opened
	rulesBackOn bool
	reverted    bool
	undone      []sanitize.Finding // the edits that reverting took back

	account
}

// negotiate returns the answer for the client, which may be a rejection.
func (n *negotiation) negotiate(ctx context.Context) (final *answer, err error) {
	if err := n.fit(ctx); err != nil {
		return nil, err
	}
	n.sent, n.findings = n.mend(n.options)
	if n.report {
		n.sent = n.base()
	}
	defer func() { n.settle(final) }()
	var previous *answer
	for {
		a, err := n.send(ctx)
		if err != nil {
			return nil, err
		}
		n.judgeLesson(previous, a)
		if a.rejection == nil {
			return a, nil
		}
		if n.kind == diagnostics.KindCompact && noSuchRoute(*a.rejection) {
			a.rejection.Reason, a.rejection.Fingerprint = diagnostics.UnsupportedParameter, ""
		}
		d := n.diagnose(a) // before the next request takes the place of this one
		d.Action, err = n.react(ctx, previous, a)
		n.rejected(d)
		if err == nil && (d.Action == diagnostics.Relayed || d.Action == diagnostics.AnsweredItself) {
			if n.reverted && a.retriable && (heal.Invalid(*a.rejection) || a.overflows()) {
				// Without our repairs, the provider names a fault that we can mend, and not the one in the way.
				a.close()
				a, n.findings, n.reverted = previous, n.undone, false
			}
			return a, nil
		}
		a.close()
		if previous = a; err != nil {
			return nil, err
		}
	}
}

// base returns the request that the rules start from.
func (n *negotiation) base() *responses.Request {
	if n.turn != nil {
		return n.turn.Request()
	}
	return n.request
}

func (n *negotiation) mend(options sanitize.Options) (*responses.Request, []sanitize.Finding) {
	return sanitize.Apply(n.base(), options)
}

func (n *negotiation) send(ctx context.Context) (*answer, error) {
	pieces := n.sent.Pieces()
	if n.sends++; n.sends == 1 {
		n.firstSent = time.Now().Add(-n.stalled)
	}
	reply, err := n.route.client.Post(ctx, n.target, n.header, pieces, n.body)
	if err != nil {
		return nil, err
	}
	streams, hold := n.sent.Get("stream").IsTrue(), holdFor
	if n.lessons.RejectsLate() {
		hold = holdLongerFor
	}
	return receive(reply, expectation{
		stream:     streams,
		whole:      n.whole || streams && !n.request.Get("stream").IsTrue(),
		background: n.request.Get("background").IsTrue(),
		hold:       hold,
		overstate:  n.overstate,
		model:      n.model,
	})
}

// react prepares the next send, if there is to be one.
func (n *negotiation) react(ctx context.Context, previous, a *answer) (diagnostics.Action, error) {
	r := *a.rejection
	n.refused = append(n.refused, fingerprint(n.sent))
	if a.retriable && !n.report && !n.reverted && n.sends < maxSends {
		switch {
		case a.overflows():
			if compacted, err := n.compactToFit(ctx, r); compacted || err != nil {
				return diagnostics.Compacted, err
			}
		case !heal.Invalid(r), n.kind == diagnostics.KindCompact && lacksProtocol(r, n.sent):
		case n.sends == maxSends-1 && n.suspectsOurEdit(previous, a) && n.revert(r):
			return diagnostics.Reverted, nil
		case n.remedy(r):
			return diagnostics.Resent, nil
		case n.revert(r):
			return diagnostics.Reverted, nil
		}
	}
	if n.answerable != nil && n.answerable(a) {
		return diagnostics.AnsweredItself, nil
	}
	return diagnostics.Relayed, nil
}

// next makes a request the one to send, unless the provider has rejected it already.
func (n *negotiation) next(request *responses.Request, findings []sanitize.Finding) bool {
	if slices.Contains(n.refused, fingerprint(request)) {
		return false
	}
	n.sent, n.findings = request, findings
	return true
}

func fingerprint(request *responses.Request) xxh3.Uint128 {
	hash := xxh3.New()
	for _, piece := range request.Pieces() {
		_, _ = hash.WriteString(piece) // a hash takes every write
	}
	return hash.Sum128()
}
