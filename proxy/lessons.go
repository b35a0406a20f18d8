package proxy

import (
	"context"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/proxy/internal/lessons"
)

// Lessons lists the lessons in force that this proxy has learnt, or has read
// for a turn. The list is bounded: with cut, there may be more. It fails if the store does.
func (p *Proxy) Lessons(ctx context.Context) (list []diagnostics.Lesson, cut bool, err error) {
	return p.lessons.List(ctx)
}

// DeleteLesson deletes a lesson that [Proxy.Lessons] lists, for every proxy that
// shares the store. A new rejection can teach it again.
func (p *Proxy) DeleteLesson(ctx context.Context, id string) (found bool, err error) {
	lesson, found, err := p.lessons.Delete(ctx, id)
	if found {
		p.log.Info("lesson deleted", lessonFields(lesson)...)
	}
	return found, err
}

func (p *Proxy) newBook(store lessons.Store) *lessons.Book {
	return lessons.NewBook(store, lessons.BookOptions{Hash: p.tenantID, OnLearnt: p.reportLesson})
}

func (p *Proxy) reportLesson(requestID string, lesson diagnostics.Lesson) {
	p.monitor.Upstream(lesson.Upstream).Learnt(lesson.Kind, requestID)
	p.monitor.Conversations().Learnt(requestID, lesson)
	p.log.With("request_id", requestID).Info("lesson learnt", lessonFields(lesson)...)
}

func lessonFields(l diagnostics.Lesson) []any {
	fields := []any{"upstream", l.Upstream, "model", l.Model, "tenant", l.Tenant, "kind", string(l.Kind), "id", l.ID, "effect", l.Effect}
	if l.Reason != "" {
		fields = append(fields, "reason", string(l.Reason))
	}
	return fields
}
