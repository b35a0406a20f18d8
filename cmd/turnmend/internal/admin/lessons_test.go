package admin

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/turnmend/turnmend/diagnostics"
)

// oneLesson holds the lesson "a" until it is deleted.
type oneLesson struct {
	deleted atomic.Bool
	failing error
}

func (l *oneLesson) Lessons(context.Context) ([]diagnostics.Lesson, bool, error) {
	if l.deleted.Load() {
		return nil, false, l.failing
	}
	return []diagnostics.Lesson{{ID: "a", Model: "<b>", Effect: "Removes temperature."}}, true, l.failing
}

func (l *oneLesson) DeleteLesson(_ context.Context, id string) (bool, error) {
	return l.failing == nil && id == "a" && l.deleted.CompareAndSwap(false, true), l.failing
}

func serveLessons(t *testing.T, lessons Lessons) string {
	return serve(t, Options{Monitor: diagnostics.NewMonitor("v1", nil), Lessons: lessons, Token: func() string { return "secret" }}) + "/lessons"
}

func withToken(pairs ...string) http.Header {
	header := http.Header{"Authorization": {"Bearer secret"}}
	for at := 0; at < len(pairs); at += 2 {
		header.Set(pairs[at], pairs[at+1])
	}
	return header
}

func TestLessonsAreListedAndDeleted(t *testing.T) {
	url := serveLessons(t, new(oneLesson))
	for _, step := range []struct {
		method, path string
		header       http.Header
		status       int
		says         string
	}{
		{http.MethodGet, "", nil, 401, ""},
		{http.MethodDelete, "/a", nil, 401, ""},
		{http.MethodDelete, "/a", withToken("Sec-Fetch-Site", "cross-site"), 403, ""},
		{http.MethodDelete, "/a", withToken("Origin", "https://elsewhere.example"), 403, ""},
		{http.MethodGet, "/a", withToken(), 405, ""},
		{http.MethodDelete, "/b", withToken(), 404, "no such lesson"},
		{http.MethodGet, "?model=m", withToken(), 400, "no filter"},
		{http.MethodGet, "", withToken(), 200, `"id": "a"`},
		{http.MethodGet, "", withToken(), 200, `"truncated": true`},
		{http.MethodDelete, "/a", withToken("Sec-Fetch-Site", "same-origin"), 204, ""},
		{http.MethodDelete, "/a", withToken(), 404, ""},
		{http.MethodGet, "", withToken(), 200, `"lessons": []`},
	} {
		got := send(t, step.method, url+step.path, step.header)
		if got.status != step.status || !strings.Contains(got.body, step.says) {
			t.Errorf("%+v got %d %s", step, got.status, got.body)
		}
	}
}

func TestFailingStoreIsAnErrorOnBothLessonRoutes(t *testing.T) {
	url := serveLessons(t, &oneLesson{failing: errors.New("it is down")})
	for _, got := range []reply{get(t, url, withToken()), send(t, http.MethodDelete, url+"/a", withToken())} {
		if got.status != 503 || !strings.Contains(got.body, "it is down") {
			t.Errorf("got %d %s", got.status, got.body)
		}
	}
}
