package proxy

import (
	"context"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/proxy/internal/lessons"
	"github.com/turnmend/turnmend/proxy/internal/reply"
	"github.com/turnmend/turnmend/responses"
)

// refuseLostParent guards the chains that work only because we expand them. Their
// provider stores nothing, and may answer a parent that we have lost as if there were none.
func (k keeping) refuseLostParent(ctx context.Context) error {
	if !k.mayStoreNothing() || k.lookup.Parent() == "" {
		return nil
	}
	// On a socket a parent may be unstored by the client's wish, and one of ours says nothing of the provider.
	if k.socket == nil && k.lookup.ParentUnstored() && !isOwnID(k.lookup.Parent()) && k.may.send {
		k.learnStoresNothing(ctx)
	}
	if k.lookup.CanExpand() || k.request.Get("store").IsTrue() {
		return nil
	}
	known := k.proxy.lessons.Load(ctx, k.lessonScope())
	if !known.StoresNothing() {
		return nil
	}
	k.learn(known.Applied(diagnostics.LessonStoresNothing))
	_, _, miss := k.lookup.Expand(true)
	return k.missed(miss)
}

// watchStoring learns from a socket's reply that says store:false where its request did not.
func (k keeping) watchStoring(answer *reply.Reply) {
	if k.socket == nil || !k.mayStoreNothing() || k.request.Get("store").IsFalse() {
		return
	}
	caller := k.caller
	answer.OnResponse(func(end reply.End) {
		response := end.Response
		if response == nil || !response.Get("store").IsFalse() || isOwnID(response.Get("id").Str()) {
			return
		}
		ctx, cancel := context.WithTimeout(context.Background(), keepTimeout)
		defer cancel()
		caller.learnStoresNothing(ctx)
	})
}

// mayStoreNothing reports whether only the provider's replies can tell if it stores them.
func (c *caller) mayStoreNothing() bool {
	return c.may.edit && !c.route.Profile.Has(responses.KeepsHistory) && !c.route.Profile.Has(responses.KeepsNoHistory)
}

func (c *caller) learnStoresNothing(ctx context.Context) {
	if c.proxy.lessons.Load(ctx, c.lessonScope()).StoresNothing() {
		return
	}
	c.learn(lessons.Update{Learn: lessons.Set{{StoresNothing: true}}})
}
