package admin

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/turnmend/turnmend/diagnostics"
)

// Lessons are what the proxy has learnt. Both methods fail if its store does.
type Lessons interface {
	// Lessons lists them. With cut, there may be more than the list holds.
	Lessons(ctx context.Context) (lessons []diagnostics.Lesson, cut bool, err error)
	// DeleteLesson deletes one for all replicas.
	DeleteLesson(ctx context.Context, id string) (found bool, err error)
}

// noLessons stands in where there is no proxy.
type noLessons struct{}

func (noLessons) Lessons(context.Context) ([]diagnostics.Lesson, bool, error) { return nil, false, nil }

func (noLessons) DeleteLesson(context.Context, string) (bool, error) { return false, nil }

func (o Options) serveLessons(w http.ResponseWriter, r *http.Request) {
	if r.URL.RawQuery != "" {
		http.Error(w, "/lessons takes no filter", http.StatusBadRequest) // else a whole list would pass for a filtered one
		return
	}
	lessons, cut, err := o.Lessons.Lessons(r.Context())
	if err != nil {
		http.Error(w, "the lessons cannot be read from the store: "+err.Error(), http.StatusServiceUnavailable)
		return
	}
	if lessons == nil {
		lessons = []diagnostics.Lesson{}
	}
	w.Header().Set("Content-Type", "application/json")
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	// Encoding fails only when the reader has left.
	_ = encoder.Encode(struct {
		Lessons   []diagnostics.Lesson `json:"lessons"`
		Truncated bool                 `json:"truncated"`
	}{lessons, cut})
}

func (o Options) deleteLesson(w http.ResponseWriter, r *http.Request) {
	found, err := o.Lessons.DeleteLesson(r.Context(), r.PathValue("id"))
	if err != nil {
		http.Error(w, "the deletion could not be stored, so try again: "+err.Error(), http.StatusServiceUnavailable)
		return
	}
	if !found {
		http.Error(w, "this replica knows no such lesson: it is gone, or only another replica has met it", http.StatusNotFound)
		return
	}
	w.WriteHeader(http.StatusNoContent)
}
