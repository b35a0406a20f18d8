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
		Kind: t.kind, Options: t.options, Lessons: book.Load(ctx, scope), Crashes: book.Crashes(scope), Owner: t.thoughtOwner(),
		Report: !t.may.edit, NoRepairs: !t.may.findRepairs, NoCompaction: !t.may.healOverflow,
		StopsAt: t.origin.firstTry.stopsAt(), SendsUsed: t.origin.sendsUsed, Audit: t.auditor(),
	})
	return next(ctx, t)
}

// lessonScope narrows the scope to the model and the route.
func (c *caller) lessonScope() lessons.Scope {
	path := c.target.Path
	if c.route.speaksChat() {
		path += "\x00chat"
	}
	return lessons.Scope{
		Name: c.scope + "\x00" + c.model + "\x00" + path, Conversation: c.conversation,
		Owner: lessons.Owner{Upstream: c.route.Name, Model: c.model, Tenant: c.scope},
	}
}

func (c *caller) learn(update lessons.Update) {
	c.proxy.lessons.Apply(c.lessonScope(), c.asker.requestID, update)
}

// learnAtEnd stores what a stream teaches once it has shown whether the provider took the request.
func (c *caller) learnAtEnd(answer *reply.Reply, open heal.OpenStream) {
	answer.OnEnd(func(end reply.End) {
		if end.Rejection == nil && !end.Undecided {
			c.learn(open.Accepted())
		}
		if end.Rejection != nil && !end.Billed {
			c.learn(open.Rejected(*end.Rejection))
		}
	})
}
