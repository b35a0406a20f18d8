package proxy

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/proxy/internal/lessons"
	"github.com/turnmend/turnmend/proxy/internal/provider"
	"github.com/turnmend/turnmend/proxy/internal/reply"
	"github.com/turnmend/turnmend/responses"
)

const (
	// How long a fetch may take while its chain still fits, and after an overflow.
	dueFetchTimeout      = 10 * time.Second
	overflowFetchTimeout = 30 * time.Second
	// ancestorPatience is how long parent links are followed before a short form takes a chain's place.
	ancestorPatience = 2 * time.Second
	// fetchPause is how long a chain that still fits is left alone after a failure.
	fetchPause = time.Minute
)

// errNoShortForm takes a turn back from awaitShortForm to fetchChain.
var errNoShortForm = errors.New("the chain has no short form yet")

// A heldChain is one turn's dealings with a history that only the provider holds.
type heldChain struct {
	request  provider.ChainRequest
	fetched  *provider.Chain // or nil
	failed   bool            // it cannot be fetched, or its short form was rejected
	overflow *rejection.Rejection
	// unshortened is the turn with the fetched history, if that had no short form.
	unshortened *sender
	shortened   bool // the short form went to the send loop
	retries     bool // the last try was rejected, and the other form is to follow
	sends       int
}

// fetchChain compacts a history that only the provider holds. Once that is long,
// each turn fetches it, and so finds its checkpoint as a whole history would. Until
// there is one, the turn goes by its parent's id. The short form then starts a new chain.
func fetchChain(ctx context.Context, t turn, next handler) (*reply.Reply, error) {
	parent := t.request.Get("previous_response_id").Str()
	if parent == "" || !t.mayFetchChain() {
		return next(ctx, t)
	}
	h := &heldChain{request: provider.ChainRequest{ID: parent, Posted: t.target, Header: t.header, MaxSize: t.maxBody, Charge: t.memory.Charge}}
	t.origin.held = h
	fetchFrom, isLong := t.proxy.longChains.GetIfPresent(chainKeyOf(t.scope, parent))
	if isLong && time.Now().After(fetchFrom) && h.fetch(ctx, &t, dueFetchTimeout) {
		if answer, done, err := h.sendShortForm(ctx, t, next); done {
			return answer, err
		}
	}
	answer, err := next(ctx, h.nextTry(t))
	if err != nil {
		return nil, err
	}
	if h.retries {
		return h.answerAfterOverflow(ctx, t, next, answer)
	}
	if s := h.unshortened; s != nil && answer.Rejection == nil { // the provider has read the same history
		s.sent = s.measureSend()
		s.prepareNextCheckpoint(answer)
	}
	if h.failed {
		fetchFrom = time.Now().Add(fetchPause)
	}
	t.noteIfLong(answer, parent, fetchFrom)
	return answer, nil
}

func (t *turn) mayFetchChain() bool {
	isWarmUp := t.request.Get("generate").IsFalse()
	isTurn := t.kind == diagnostics.KindTurn && !t.request.EndsInTrigger() && !isWarmUp
	permitted := t.may.compact && t.may.send
	return isTurn && permitted && t.route.Profile.Has(responses.KeepsHistory) && t.request.Get("conversation").IsEmpty()
}

// fetch reports whether the history is at hand.
func (h *heldChain) fetch(ctx context.Context, t *turn, timeout time.Duration) bool {
	if h.fetched != nil || h.failed {
		return !h.failed
	}
	defer t.record.stalledSince(time.Now())
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var err error
	if h.fetched, err = t.route.client.FetchChain(ctx, h.request); err != nil {
		h.fail(t, err)
	}
	return err == nil
}

func (h *heldChain) fail(t *turn, cause error) {
	h.failed = true
	t.warn("the provider's chain cannot be compacted", "error", cause.Error())
}

func (h *heldChain) nextTry(t turn) turn {
	h.retries = false
	t.origin.sendsUsed += h.sends
	return t
}

// sendShortForm is not done if the provider's own copy must serve the turn.
func (h *heldChain) sendShortForm(ctx context.Context, t turn, next handler) (_ *reply.Reply, done bool, _ error) {
	t = h.nextTry(t)
	if h.overflow == nil {
		t.origin.sendsUsed++ // is kept for the provider's copy
	}
	items := slices.Concat(h.fetched.Items, t.request.Items())
	t.request = t.request.Without("previous_response_id").Expanded(items, h.fetched.Size)
	t.origin.expanded = true
	t.origin.fetched = true
	t.origin.firstTry = nil
	fetcher := *t.caller // background work may be reading the caller
	fetcher.conversation = lessons.ConversationOf(t.request)
	t.caller = &fetcher
	answer, err := next(ctx, t)
	if !h.shortened || h.retries || errors.Is(err, apierror.ContextWouldBeLost) {
		h.shortened = false
		return nil, false, err
	}
	if err == nil {
		answer.Edit(reply.Parent(h.request.ID))
		t.proxy.longChains.Set(chainKeyOf(t.scope, h.request.ID), time.Time{})
		t.noteIfLong(answer, h.request.ID, time.Time{})
	}
	return answer, true, err
}

// answerAfterOverflow relays the overflow, unless there is a short form or a retry may find one.
func (h *heldChain) answerAfterOverflow(ctx context.Context, t turn, next handler, overflow *reply.Reply) (*reply.Reply, error) {
	answer, done, err := h.sendShortForm(ctx, t, next)
	if done {
		return answer, err
	}
	t.record.sent(false, compaction.Result{})
	outcome, _ := errors.AsType[compaction.Outcome](err)
	if outcome != "" && outcome.Passing() {
		return nil, compactionFault(err)
	}
	return overflow, nil
}

// awaitShortForm lets a fetched history go on only with a checkpoint. It waits for one only if the history does not fit.
func awaitShortForm(ctx context.Context, t turn, next handler) (*reply.Reply, error) {
	h := t.origin.held
	if h == nil || !t.origin.fetched {
		return next(ctx, t)
	}
	s := &sender{turn: t}
	if s.providerManagesContext() {
		h.failed = true
		return nil, errNoShortForm
	}
	if err := h.shorten(ctx, s); err != nil {
		return nil, err
	}
	if t.compaction.Result().Method == "" {
		h.unshortened = s
		return nil, errNoShortForm
	}
	limited, cancel := context.WithTimeout(ctx, dueFetchTimeout)
	defer cancel()
	if err := h.fetched.CheckAncestors(limited, ancestorPatience); err != nil {
		h.fail(&t, err)
		return nil, errNoShortForm
	}
	h.shortened = true
	t.record.repaired(repairExpand, diagnostics.Applied, 1)
	return next(ctx, t)
}

func (h *heldChain) shorten(ctx context.Context, s *sender) error {
	if h.overflow == nil {
		return s.fitWindow(ctx)
	}
	defer s.record.stalledSince(time.Now())
	shown, err := s.compaction.Overflowed(ctx, h.overflow.Limit, h.overflow.InputTokens(s.request))
	s.windowReport().overflowed(*h.overflow, shown)
	return err
}

// instead returns what is done about a rejection that the send loop would relay.
// An overflow leads to the short form, and a short form that is rejected leads back to the parent's id.
func (h *heldChain) instead(ctx context.Context, s *sender, answer *reply.Reply) diagnostics.Action {
	if h == nil || !answer.Retriable {
		return diagnostics.Relayed
	}
	h.sends += s.sends
	if s.origin.fetched {
		if h.overflow != nil || !answer.Rejection.Invalid() {
			return diagnostics.Relayed
		}
		h.fail(&s.turn, errors.New("its short form was rejected"))
		h.retries = true
		return diagnostics.Reverted
	}
	if !answer.Overflowed() || !s.session.MaySendAgain() || !h.fetch(ctx, &s.turn, overflowFetchTimeout) {
		return diagnostics.Relayed
	}
	h.overflow = answer.Rejection
	h.retries = true
	return diagnostics.Compacted
}

func (h *heldChain) triesAgain() bool { return h != nil && h.retries }
