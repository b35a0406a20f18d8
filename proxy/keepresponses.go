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

// A firstTry is what came of asking a provider to continue a history by its name.
type firstTry struct {
	lacksHistory bool // the whole history may get past its rejection
	sends        int
}

// A keeping is a turn, and what is kept of the responses that it names.
type keeping struct {
	turn
	lookup *kept.Lookup
}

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
	k := keeping{t, keeper.Look(ctx, t.request, t.kind == diagnostics.KindTurn && t.may.send)}
	k.origin.ownIDs = k.lookup.Keeps() && t.route.Profile.Has(responses.CollidingIDs)
	if err := k.refuseLostParent(ctx); err != nil {
		return nil, err
	}
	answer, lost, err := k.answer(ctx, next)
	if err == nil && k.lookup.Keeps() {
		k.watchStoring(answer)
		k.keepAtEnd(answer, k.lookup.Pending(lost))
	}
	return answer, err
}

// answer reports with lost that the provider was asked first, and could not continue the history.
func (k keeping) answer(ctx context.Context, next handler) (answer *reply.Reply, lost bool, err error) {
	if !k.expandsAtOnce() {
		var try firstTry
		first := k.turn
		if k.lookup.CanExpand() && k.may.edit {
			first.origin.firstTry = &try
		}
		answer, err = next(ctx, first)
		if !try.lacksHistory {
			return answer, false, err
		}
		lost = true
		k.origin.sendsUsed = try.sends
	}
	answer, err = k.answerExpanded(ctx, next)
	return answer, lost, err
}

func isOwnID(id string) bool { return strings.Contains(id, responses.OwnIDMark) }

func (k keeping) expandsAtOnce() bool {
	switch {
	case !k.lookup.Names():
		return false
	case k.standsAlone(), k.lookup.ProviderLacks(), k.socket != nil && k.lookup.CanExpand():
		return true
	}
	return k.lookup.BetterExpanded() && k.may.edit
}

// standsAlone reports whether the provider cannot have anything that the request names.
func (k keeping) standsAlone() bool {
	return k.route.Profile.Has(responses.KeepsNoHistory) || k.socket != nil && k.request.Get("store").IsFalse()
}

func (k keeping) answerExpanded(ctx context.Context, next handler) (*reply.Reply, error) {
	if err := k.expand(); err != nil {
		return nil, err
	}
	answer, err := next(ctx, k.turn)
	if err == nil && k.lookup.Parent() != "" {
		answer.Edit(reply.Parent(k.lookup.Parent()))
	}
	return answer, err
}

// expand counts the items that it adds against the budget.
func (k *keeping) expand() error {
	k.proxy.parsing <- struct{}{}
	defer func() { <-k.proxy.parsing }()
	request, size, err := k.lookup.Expand(k.standsAlone())
	if err != nil {
		return k.missed(err)
	}
	if fault := k.memory.Charge(2 * size); fault != nil { // their text and their index
		return fault
	}
	k.request = request
	k.origin.expanded = true
	k.conversation = lessons.ConversationOf(request)
	k.record.repaired(repairExpand, diagnostics.Applied, 1)
	return nil
}

// missed answers as OpenAI does, so that a client sends the whole history if it can.
func (k keeping) missed(err error) error {
	if errors.Is(err, apierror.PreviousResponseNotFound) || errors.Is(err, apierror.ItemNotFound) {
		k.record.refusedAs(rejection.Reason(apierror.Of(err).Code))
	}
	return err
}

// keepAtEnd stores the response before the client hears that it is complete.
// If that fails, the reply is still delivered, and a later miss says so.
func (k keeping) keepAtEnd(answer *reply.Reply, pending *kept.Pending) {
	caller := k.caller
	watch := k.window
	compacts := !k.route.NoCompaction
	start := cmp.Or(k.route.Compaction.Start, compaction.DefaultStart)
	needsOwnID := k.origin.ownIDs
	shelves := k.proxy.shelves
	size := pending.Size()
	if !shelves.reserve(size) {
		caller.notKept(errors.New("the inputs of open responses are over the cap"))
		return
	}
	answer.OnResponse(func(end reply.End) {
		defer shelves.release(size)
		if end.Response == nil {
			return
		}
		if needsOwnID && !isOwnID(end.Response.Get("id").Str()) {
			caller.notKept(errCollidingID)
			return
		}
		ctx, cancel := context.WithTimeout(context.Background(), keepTimeout)
		defer cancel()
		inForce := watch.InForce()
		measured := inForce.Known() && !end.RanHostedTool
		due := float64(end.Usage.Input+end.Usage.Output) >= start*float64(inForce.Tokens)
		long := compacts && measured && due
		if err := pending.Keep(ctx, end.Response.String(), long); err != nil {
			caller.notKept(err)
		}
	})
}

func (c *caller) notKept(cause error) { c.warn("response not kept", "error", cause.Error()) }
