package admin

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/turnmend/turnmend/diagnostics"
)

const (
	maxDeletions = 64
	deletionWait = 10 * time.Second
)

// deletions are the last lessons that the page's button has deleted. A double
// click sends two requests, and the browser shows only the second's answer.
type deletions struct {
	working sync.Mutex // held while the store is asked, so that a second click waits for the first

	mu      sync.Mutex
	lessons []diagnostics.Lesson // newest first
}

// deleteLesson serves the page's button, since a form cannot send DELETE.
func (p statusPage) deleteLesson(w http.ResponseWriter, r *http.Request) {
	// The second click cancels the first request.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), deletionWait)
	defer cancel()
	id := r.PathValue("id")
	deleted, err := p.deleted.delete(ctx, p.Lessons, id)
	if err != nil {
		p.refuse(w, http.StatusServiceUnavailable, refusal{"The deletion could not be stored, so try again", err.Error(), "../../#lessons"})
		return
	}
	query := "missed"
	if deleted {
		query = "deleted=" + url.QueryEscape(id)
	}
	seeOther(w, "../../?"+query+"#lessons")
}

// delete reports whether the lesson was deleted, by this call or an earlier one.
func (d *deletions) delete(ctx context.Context, source Lessons, id string) (bool, error) {
	d.working.Lock()
	defer d.working.Unlock()
	listed, _, _ := source.Lessons(ctx) // without the list, a lesson is named by its id alone
	found, err := source.DeleteLesson(ctx, id)
	if err != nil {
		return false, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if found {
		lesson, _ := lessonIn(listed, id)
		d.lessons = first(slices.Insert(d.lessons, 0, lesson), maxDeletions)
	}
	_, deleted := lessonIn(d.lessons, id)
	return deleted, nil
}

// named returns a deleted lesson. It has only its id if another replica deleted it.
func (d *deletions) named(id string) *diagnostics.Lesson {
	d.mu.Lock()
	defer d.mu.Unlock()
	lesson, _ := lessonIn(d.lessons, id)
	return &lesson
}

func lessonIn(lessons []diagnostics.Lesson, id string) (lesson diagnostics.Lesson, found bool) {
	at := slices.IndexFunc(lessons, func(l diagnostics.Lesson) bool { return l.ID == id })
	if at < 0 {
		return diagnostics.Lesson{ID: id}, false
	}
	return lessons[at], true
}
