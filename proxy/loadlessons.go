package proxy

import (
	"context"

	"github.com/turnmend/turnmend/proxy/internal/heal"
	"github.com/turnmend/turnmend/proxy/internal/lessons"
	"github.com/turnmend/turnmend/proxy/internal/reply"
)

// loadLessons begins the turn's session with what earlier turns have taught.
func loadLessons(ctx context.Context, t turn, next handler) (*reply.Reply, error) {
	book := t.proxy.lessons
	scope := t.lessonScope()
	t.session = heal.NewSession(heal.Setup{
		Kind: t.kind, Options: t.options, Lessons: book.Load(ctx, scope), Crashes: book.Crashes(scope),
		Report: t.report, NoRepairs: t.skip.repairs, NoCompaction: t.skip.compaction, RequiresTools: len(t.route.RequireTools) > 0,
		CanExpand: t.canExpand, SendsUsed: t.record.sends,
	})
	return next(ctx, t)
}

// lessonScope narrows the scope to the model and the route.
func (c *caller) lessonScope() lessons.Scope {
	return lessons.Scope{
		Name: c.scope + "\x00" + c.model + "\x00" + c.target.Path, Conversation: c.conversation,
		Owner: lessons.Owner{Upstream: c.route.Name, Model: c.model, Tenant: c.scope},
	}
}

func (t *turn) learn(update lessons.Update) {
	t.proxy.lessons.Apply(t.lessonScope(), t.record.id, update)
}

// learnAtEnd stores what a stream teaches once it has shown whether the provider took the request.
func (t *turn) learnAtEnd(answer *reply.Reply, open heal.OpenStream) {
	book := t.proxy.lessons
	scope := t.lessonScope()
	requestID := t.record.id
	answer.OnEnd(func(end reply.End) {
		if end.Rejection == nil && !end.Undecided {
			book.Apply(scope, requestID, open.Accepted())
		}
		if end.Rejection != nil && !end.Billed {
			book.Apply(scope, requestID, open.Rejected(*end.Rejection))
		}
	})
}
