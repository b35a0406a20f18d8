package admin

import (
	"context"
	"slices"
	"time"

	"github.com/turnmend/turnmend/diagnostics"
)

// lessonsWait is short, since the page is needed most when the store is in trouble.
const lessonsWait = 2 * time.Second

// A lessonList is the page's table of lessons.
type lessonList struct {
	part[diagnostics.Lesson]
	Cut    bool // there may be more than Total
	Failed bool
	// New are those of the last hour that cover all of a tenant's requests, newest first.
	New []diagnostics.Lesson

	// After the button was pressed, there is a Deleted lesson, or else it has Missed.
	Deleted *diagnostics.Lesson
	Missed  bool
}

func listLessons(ctx context.Context, source Lessons, f diagnostics.Filter, now time.Time) lessonList {
	ctx, cancel := context.WithTimeout(ctx, lessonsWait)
	defer cancel()
	lessons, cut, err := source.Lessons(ctx)
	f.Client = "" // a lesson belongs to a tenant, which has no name
	lessons = slices.DeleteFunc(slices.Clone(lessons), func(l diagnostics.Lesson) bool {
		return !selectsNames(f, diagnostics.Parties{Upstream: l.Upstream, Model: l.Model})
	})
	list := lessonList{part: partOf(lessons, maxLessons), Cut: cut, Failed: err != nil}
	for _, l := range lessons {
		if now.Sub(l.Learnt) < time.Hour && !l.Conversation && l.Kind != diagnostics.LessonAcceptedCount {
			list.New = append(list.New, l)
		}
	}
	return list
}
