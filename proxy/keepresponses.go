package proxy

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/proxy/internal/kept"
	"github.com/turnmend/turnmend/proxy/internal/lessons"
	"github.com/turnmend/turnmend/proxy/internal/reply"
	"github.com/turnmend/turnmend/responses"
)

// keepTimeout bounds how long the end of a reply waits for its record to be stored.
const keepTimeout = 5 * time.Second

// errProviderLacksHistory is the send loop's request for the expanded history.
var errProviderLacksHistory = errors.New("the provider cannot continue from what the request names")

// errCollidingID is why a response that has skipped its repairs may not be kept.
var errCollidingID = errors.New("it has the provider's id, which another response may have too")

// keepResponses puts the kept responses and items that a request names into its
// input, and keeps its own response. A provider that may have them goes first.
func keepResponses(ctx context.Context, t turn, next handler) (*reply.Reply, error) {
	keeper := t.proxy.keeper(t.route, t.target, t.clientHeader)
	keeper.Socket = t.socket
	if keeper.Socket == nil && keeper.Lasting == nil {
		return next(ctx, t)
	}
	lookup := keeper.Look(ctx, t.request, t.kind == diagnostics.KindTurn && !wantsDryRun(t.clientHeader))
	t.ownIDs = lookup.Keeps() && t.route.Profile.Has(responses.CollidingIDs)
	if err := t.refuseLostParent(ctx, lookup); err != nil {
		return nil, err
	}
	expands := t.expandsAtOnce(lookup)
	var answer *reply.Reply
	var err error
	if !expands {
		t.canExpand = lookup.CanExpand() && !t.report
		answer, err = next(ctx, t)
		t.canExpand = false
	}
	lost := errors.Is(err, errProviderLacksHistory)
	if expands || lost {
		answer, err = t.answerExpanded(ctx, lookup, next)
	}
	if err == nil && lookup.Keeps() {
		t.watchStoring(answer)
		t.keepAtEnd(answer, lookup.Pending(lost))
	}
	return answer, err
}

func isOwnID(id string) bool { return strings.Contains(id, responses.OwnIDMark) }

func (t *turn) expandsAtOnce(lookup *kept.Lookup) bool {
	switch {
	case !lookup.Names():
		return false
	case t.standsAlone(), lookup.ProviderLacks(), t.socket != nil && lookup.CanExpand():
		return true
	}
	return lookup.BetterExpanded() && !t.report
}

// standsAlone reports whether the provider cannot have anything that the request names.
func (t *turn) standsAlone() bool {
	return t.route.Profile.Has(responses.KeepsNoHistory) || t.socket != nil && t.request.Get("store").IsFalse()
}

func (t turn) answerExpanded(ctx context.Context, lookup *kept.Lookup, next handler) (*reply.Reply, error) {
	if err := t.expand(lookup); err != nil {
		return nil, err
	}
	answer, err := next(ctx, t)
	if err == nil && lookup.Parent() != "" {
		answer.Edit(reply.Parent(lookup.Parent()))
	}
	return answer, err
}

// expand counts the items that it adds against the budget.
func (t *turn) expand(lookup *kept.Lookup) error {
	t.proxy.parsing <- struct{}{}
	defer func() { <-t.proxy.parsing }()
	request, size, err := lookup.Expand(t.standsAlone())
	if err != nil {
		return t.missed(err)
	}
	if fault := t.memory.Charge(2 * size); fault != nil { // their text and their index
		return fault
	}
	t.request = request
	t.expanded = true
	t.conversation = lessons.ConversationOf(request)
	t.record.repaired(repairExpand, diagnostics.Applied, 1)
	return nil
}

// missed answers as OpenAI does, so that a client sends the whole history if it can.
func (t *turn) missed(err error) error {
	if errors.Is(err, apierror.PreviousResponseNotFound) || errors.Is(err, apierror.ItemNotFound) {
		t.record.refusedAs(rejection.Reason(apierror.Of(err).Code))
	}
	return err
}

// keepAtEnd stores the response before the client hears that it is complete.
// If that fails, the reply is still delivered, and a later miss says so.
func (t *turn) keepAtEnd(answer *reply.Reply, pending *kept.Pending) {
	rec := t.record
	watch := t.window
	compacts := !t.route.NoCompaction
	start := cmp.Or(t.route.Compaction.Start, compaction.DefaultStart)
	needsOwnID := t.ownIDs
	shelves := t.proxy.shelves
	size := pending.Size()
	if !shelves.reserve(size) {
		rec.notKept(errors.New("the inputs of open responses are over the cap"))
		return
	}
	answer.OnResponse(func(end reply.End) {
		defer shelves.release(size)
		if end.Response == nil {
			return
		}
		if needsOwnID && !isOwnID(end.Response.Get("id").Str()) {
			rec.notKept(errCollidingID)
			return
		}
		ctx, cancel := context.WithTimeout(context.Background(), keepTimeout)
		defer cancel()
		inForce := watch.InForce()
		measured := inForce.Known() && !end.RanHostedTool
		due := float64(end.Usage.Input+end.Usage.Output) >= start*float64(inForce.Tokens)
		long := compacts && measured && due
		if err := pending.Keep(ctx, end.Response.String(), long); err != nil {
			rec.notKept(err)
		}
	})
}

func (r *record) notKept(cause error) {
	r.log.Warn("response not kept", "request_id", r.id, "upstream", r.route.Name, "error", cause.Error())
}
