package proxy_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/internal/keyring"
	"github.com/turnmend/turnmend/internal/simulator"
	"github.com/turnmend/turnmend/internal/store/redistest"
)

// lessons waits until the proxy lists as many as count.
func (r *rig) lessons(count int) (lessons []diagnostics.Lesson) {
	r.t.Helper()
	eventually(r.t, fmt.Sprint(count, " lessons"), func() bool {
		var err error
		lessons, _, err = r.proxy.Lessons(r.t.Context())
		return err == nil && len(lessons) == count
	})
	return lessons
}

func TestNewLessonIsLoggedCountedAndListed(t *testing.T) {
	t.Parallel()
	r := start(t, refusingTemperature())
	body := request(fields{"temperature": 0, "user": "PRIVATE"}, simulator.User("PRIVATE"))
	taught := r.turn(body, "Authorization", "Bearer PRIVATE").ok()
	lesson := r.lessons(1)[0]
	r.logLine("msg", "lesson learnt", "request_id", taught.Header.Get("X-Turnmend-Request-Id"),
		"upstream", "main", "model", lesson.Model, "kind", "parameter", "id", lesson.ID, "reason", "unsupported_parameter")
	equal(t, "tenant", lesson.Tenant, r.logOf(taught).Get("tenant").Str)

	r.turn(body, "Authorization", "Bearer PRIVATE").ok().says("Repairs", "drop_param=1")
	equal(t, "applied", !r.lessons(1)[0].LastApplied.IsZero(), true)
	equal(t, "lessons counted", r.metric("lessons_total", "main", "parameter"), 1)
	lacks(t, "the list and the log", fmt.Sprint(lesson)+r.logText(), "PRIVATE")
}

func TestDeletionReachesAnotherReplicaWithItsNextTurn(t *testing.T) {
	t.Parallel()
	location, key := redistest.Patient(redistest.Start(t, redistest.Options{}).URL()), keyring.Generate()
	base := serve(t, refusingTemperature())
	replica := func() *rig { return startAt(t, base, keys(key), storedIn(openStore(t, location, key))) }
	a, b := replica(), replica()

	a.turn(withHint).ok().says("Healed", "unsupported_parameter")
	id := a.lessons(1)[0].ID
	a.turn(withHint, "Authorization", "Bearer other").ok()
	a.lessons(2)
	b.turn(withHint).ok().says("Healed", "")
	equal(t, "the id on the other replica", b.lessons(1)[0].ID, id)

	began := time.Now()
	equal(t, "found", must(a.proxy.DeleteLesson(t.Context(), id)), true)
	t.Log("the deletion took", time.Since(began))
	a.logLine("msg", "lesson deleted", "id", id)
	b.lessons(0)
	b.turn(withHint).ok().says("Healed", "unsupported_parameter")
	equal(t, "the id when it is learnt again", b.lessons(1)[0].ID, id)
	a.turn(withHint).ok().says("Healed", "")
	b.turn(withHint, "Authorization", "Bearer other").ok().says("Healed", "")
}

func TestDeletionFailsWhileTheStoreHangs(t *testing.T) {
	t.Parallel()
	redis := redistest.Start(t, redistest.Options{})
	r := start(t, refusingTemperature(), storedIn(openStore(t, redis.URL(), keyring.Generate())))
	eventually(t, "the lesson", func() bool { return r.turn(withHint).ok().Header.Get("X-Turnmend-Healed") == "" })
	id := r.lessons(1)[0].ID

	redis.Pause()
	if found, err := r.proxy.DeleteLesson(t.Context(), id); found || err == nil {
		t.Errorf("found: %v, error: %v", found, err)
	}
	redis.Resume()
	equal(t, "the lesson that stayed", r.lessons(1)[0].ID, id)
}
