package proxy

import (
	"context"
	"errors"
	"time"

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
	stops        func(rejection.Rejection) bool
	lacksHistory bool // the whole history may get past its rejection
	sends        int
}

func (f *firstTry) stopsAt() func(rejection.Rejection) bool {
	if f == nil {
		return nil
	}
	return f.stops
}

// A keeping is a turn, and what is kept of the responses that it names.
type keeping struct {
	turn
	lookup  *kept.Lookup
	counted bool // the reply's input count must show that the provider has read a parent
}

// errCollidingID is why a response that has skipped its repairs may not be kept.
var errCollidingID = errors.New("it has the provider's id, which another response may have too")

// keepResponses puts the kept responses and items that a request names into its
// input, and keeps its own response. Only a provider that is known to keep history goes first.
func keepResponses(ctx context.Context, t turn, next handler) (*reply.Reply, error) {
	keeper := t.proxy.keeper(t.route, t.who.owner, t.memory)
	keeper.Socket = t.socket
	keepsNothing := keeper.Socket == nil && keeper.Lasting == nil
	if keepsNothing && isRefusedFurtherOn(t) {
		return next(ctx, t)
	}
	lookup, err := t.look(ctx, keeper)
	if err != nil {
		return nil, err
	}
	k := &keeping{turn: t, lookup: lookup}
	k.origin.ownIDs = lookup.Keeps() && t.may.intervene && t.route.Profile.Has(responses.CollidingIDs)
	answer, err := k.answer(ctx, next)
	if err != nil {
		return nil, err
	}
	providerStores := k.trustsProvider() && !t.request.Get("store").IsFalse()
	answer.Vouch(lookup.Lasts() || providerStores, lookup.Parent())
	if lookup.Keeps() {
		k.keepAtEnd(answer, lookup.Pending())
	}
	return answer, nil
}

// look reads what a request names. A chain that its token began under its former owner goes on there.
func (t *turn) look(ctx context.Context, keeper kept.Keeper) (*kept.Lookup, error) {
	keep := t.kind == diagnostics.KindTurn && t.may.send
	lookup, err := keeper.Look(ctx, t.request, keep)
	if err != nil || t.who.formerOwner == "" {
		return lookup, err
	}
	if !lookup.Names() || lookup.CanExpand() {
		return lookup, nil
	}
	keeper.Owner = t.who.formerOwner
	former, err := keeper.Look(ctx, t.request, keep)
	if err != nil || former.CanExpand() {
		return former, err
	}
	return lookup, nil
}

// isRefusedFurtherOn reports whether a later stage, or the provider, refuses a parent in plainer words than a miss.
func isRefusedFurtherOn(t turn) bool {
	profile := t.route.Profile
	return profile.Has(responses.IgnoresServerHistory) || profile.Has(responses.KeepsNoHistory) && t.kind == diagnostics.KindCompact
}

func (k *keeping) answer(ctx context.Context, next handler) (*reply.Reply, error) {
	switch {
	case !k.lookup.Names():
		return next(ctx, k.turn)
	case k.lookup.Hidden() && !k.trustsProvider():
		return nil, apierror.StoreUnavailable
	case !k.providerGoesFirst():
		return k.answerExpanded(ctx, next)
	}
	var stops func(rejection.Rejection) bool
	if k.lookup.CanExpand() {
		stops = rejection.Rejection.LacksHistory
	}
	answer, lacksHistory, err := k.tryProvider(ctx, next, stops)
	if lacksHistory {
		return k.answerExpanded(ctx, next)
	}
	return answer, err
}

// tryProvider sends the request as it is. A rejection that stops picks is reported, and not healed; nil picks none.
func (k *keeping) tryProvider(ctx context.Context, next handler, stops func(rejection.Rejection) bool) (answer *reply.Reply, lacksHistory bool, err error) {
	try := firstTry{stops: stops}
	first := k.turn
	if stops != nil && k.may.edit {
		first.origin.firstTry = &try
	}
	answer, err = next(ctx, first)
	k.origin.sendsUsed = try.sends
	return answer, try.lacksHistory, err
}

// trustsProvider is true for a signed request too, which can be neither expanded nor asked about.
func (k *keeping) trustsProvider() bool {
	return k.route.Profile.Has(responses.KeepsHistory) || isSigned(k.clientHeader)
}

func (k *keeping) providerGoesFirst() bool {
	switch {
	case k.lookup.ProviderLacks():
		return false
	case !k.may.intervene:
		return k.trustsProvider() || !k.lookup.CanExpand()
	case !k.trustsProvider(), k.standsAlone(), k.socket != nil && k.lookup.CanExpand():
		return false
	}
	return !k.may.edit || !k.lookup.DueForCompaction()
}

// standsAlone reports whether the provider cannot have anything that the request names.
func (k *keeping) standsAlone() bool {
	return k.route.Profile.Has(responses.KeepsNoHistory) || k.socket != nil && k.request.Get("store").IsFalse()
}

func (k *keeping) answerExpanded(ctx context.Context, next handler) (*reply.Reply, error) {
	request, err := k.lookup.Expand(k.standsAlone())
	if err != nil {
		return nil, k.missed(err)
	}
	if request != k.request {
		k.request = request
		k.origin.expanded = true
		k.conversation = lessons.ConversationOf(request)
		k.recordConversation()
		k.record.repaired(repairExpand, diagnostics.Applied, 1)
	}
	answer, err := k.answerIfParentIsShown(ctx, next)
	if err == nil && k.origin.expanded && k.lookup.Parent() != "" {
		answer.Edit(reply.Parent(k.lookup.Parent()))
	}
	return answer, err
}

// missed answers as OpenAI does, so that a client sends the whole history if it can.
func (k *keeping) missed(err error) error {
	if errors.Is(err, apierror.PreviousResponseNotFound) || errors.Is(err, apierror.ItemNotFound) {
		if k.who.expired { // the client must renew its token, and not give its chain up
			return apierror.TokenExpired
		}
		k.record.refusedAs(rejection.Reason(apierror.Of(err).Code))
	}
	return err
}

// keepAtEnd stores the response before the client hears that it is complete.
// If that fails, the reply is still delivered, and a later miss says so.
func (k *keeping) keepAtEnd(answer *reply.Reply, pending *kept.Pending) {
	caller := k.caller
	isDue := k.dueTest()
	needsOwnID := k.origin.ownIDs
	counted := k.counted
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
		if needsOwnID && !kept.IsOurs(end.Response.Get("id").Str()) {
			caller.notKept(errCollidingID)
			return
		}
		ctx, cancel := context.WithTimeout(context.Background(), keepTimeout)
		defer cancel()
		measure := kept.Measure{Long: isDue(end)}
		if counted {
			measure.Counted = end.Usage.Input
		}
		if err := pending.Keep(ctx, end.Response.String(), measure); err != nil {
			caller.notKept(err)
		}
	})
}

func (c *caller) notKept(cause error) { c.warn("response not kept", "error", cause.Error()) }
