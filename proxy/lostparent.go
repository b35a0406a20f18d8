package proxy

import (
	"context"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/proxy/internal/kept"
	"github.com/turnmend/turnmend/proxy/internal/lessons"
	"github.com/turnmend/turnmend/proxy/internal/reply"
	"github.com/turnmend/turnmend/responses"
)

// refuseLostParent guards the chains that work only because we expand them. Their
// provider stores nothing, and may answer a parent that we have lost as if there were none.
func (t *turn) refuseLostParent(ctx context.Context, lookup *kept.Lookup) error {
	if !t.mayStoreNothing() || lookup.Parent() == "" {
		return nil
	}
	// On a socket a parent may be unstored by the client's wish, and one of ours says nothing of the provider.
	if t.socket == nil && lookup.ParentUnstored() && !isOwnID(lookup.Parent()) && !wantsDryRun(t.clientHeader) {
		t.learnStoresNothing(ctx, t.record.id)
	}
	if lookup.CanExpand() || t.request.Get("store").IsTrue() {
		return nil
	}
	known := t.proxy.lessons.Load(ctx, t.lessonScope())
	if !known.StoresNothing() {
		return nil
	}
	t.learn(known.Applied(diagnostics.LessonStoresNothing))
	_, _, miss := lookup.Expand(true)
	return t.missed(miss)
}

// watchStoring learns from a socket's reply that says store:false where its request did not.
func (t *turn) watchStoring(answer *reply.Reply) {
	if t.socket == nil || !t.mayStoreNothing() || t.request.Get("store").IsFalse() {
		return
	}
	caller := t.caller
	requestID := t.record.id
	answer.OnResponse(func(end reply.End) {
		response := end.Response
		if response == nil || !response.Get("store").IsFalse() || isOwnID(response.Get("id").Str()) {
			return
		}
		ctx, cancel := context.WithTimeout(context.Background(), keepTimeout)
		defer cancel()
		caller.learnStoresNothing(ctx, requestID)
	})
}

// mayStoreNothing reports whether only the provider's replies can tell if it stores them.
func (c *caller) mayStoreNothing() bool {
	return !c.report && !c.route.Profile.Has(responses.KeepsHistory) && !c.route.Profile.Has(responses.KeepsNoHistory)
}

func (c *caller) learnStoresNothing(ctx context.Context, requestID string) {
	if c.proxy.lessons.Load(ctx, c.lessonScope()).StoresNothing() {
		return
	}
	c.proxy.lessons.Apply(c.lessonScope(), requestID, lessons.Update{Learn: lessons.Set{{StoresNothing: true}}})
}
