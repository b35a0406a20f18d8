package proxy

import (
	"context"

	"github.com/turnmend/turnmend/internal/heal"
	"github.com/turnmend/turnmend/internal/reply"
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

func (c *caller) learn(update heal.Update) { c.proxy.lessons.Apply(c.lessonScope(), update) }

// learnAtEnd stores what a stream teaches once it has shown whether the provider took the request.
func (c *caller) learnAtEnd(answer *reply.Reply, open heal.OpenStream) {
	book := c.proxy.lessons
	scope := c.lessonScope()
	answer.OnEnd(func(end reply.End) {
		if end.Rejection == nil && !end.Undecided {
			book.Apply(scope, open.Accepted())
		}
		if end.Rejection != nil && !end.Billed {
			book.Apply(scope, open.Rejected(*end.Rejection))
		}
	})
}
