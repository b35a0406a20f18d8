package heal_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/turnmend/turnmend/internal/heal"
	"github.com/turnmend/turnmend/internal/simulator"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

const (
	scope = "tenant"
	day   = 24 * time.Hour
)

// A shelf is a store of one value, whose bytes a test can see and set.
type shelf struct {
	mu      sync.Mutex
	value   []byte
	failing error         // of reads
	delay   time.Duration // of writes
}

func (s *shelf) Last(context.Context, string, []string) (int, []byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.value == nil || s.failing != nil {
		return -1, nil, s.failing
	}
	return 0, s.value, nil
}

func (s *shelf) Put(_ context.Context, _, _ string, value []byte, _ time.Duration) error {
	time.Sleep(s.delay)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.value = value
	return nil
}

// learn stores lessons, and returns all that the book then loads, without their times.
func learn(book *heal.Book, lessons ...heal.Lesson) heal.Lessons {
	if len(lessons) > 0 {
		book.Apply(scope, heal.Update{Learn: lessons})
		book.Close()
	}
	known := book.Load(context.Background(), scope)
	for at := range known {
		known[at].Used = time.Time{}
	}
	return known
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %.500s\nwant %.500s", fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want))
	}
}

func dropping(param string) heal.Lesson {
	return heal.Lesson{Remedy: sanitize.Remedy{Params: []string{param}}}
}

func staleIDs(prefix string, count int) heal.Lesson {
	ids := make([]string, count)
	for at := range ids {
		ids[at] = fmt.Sprint(prefix, at)
	}
	return heal.Lesson{Remedy: sanitize.Remedy{IDs: sanitize.NewMarks(ids...)}}
}

func fixture(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func remedyOfEachKind() sanitize.Remedy {
	return sanitize.Remedy{
		Quirks: []responses.Quirk{responses.NeedsStream}, Params: []string{"temperature"}, Includes: []string{"reasoning.encrypted_content"},
		Fields: []sanitize.Field{{Type: "message", Path: "content.parsed"}}, Off: []string{"missing_output"},
		IDs: sanitize.NewMarks("rs_1", "msg_1"), Blobs: sanitize.NewMarks("blob"), Calls: sanitize.NewMarks("call_1"), Attachments: sanitize.NewMarks("data:,"),
	}
}

// testdata/lessons-v1.json is version 1 of the lessons' format, as commit 9cd4949
// released it. Each fixture was stored at the instant at which synctest's clock starts.
func TestReleasedLessonsVersion1Open(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		book := heal.NewBook(&shelf{value: fixture(t, "lessons-v1.json")})
		lessons := heal.Lessons{{Remedy: remedyOfEachKind()}, {Window: 8000, Guess: true}, {NoCompaction: true}}
		same(t, learn(book), lessons)
		read := book.Load(t.Context(), scope)
		same(t, read.Window(0), 0) // it was a guess
		same(t, read.NoCompaction(), true)
		same(t, read.Remedies(), []sanitize.Remedy{remedyOfEachKind()})
		same(t, learn(book, dropping("seed")), append(lessons, dropping("seed")))
	})
}

func TestLessonsVersion2AreWrittenAndOpen(t *testing.T) {
	lessons := heal.Lessons{
		{Remedy: remedyOfEachKind()}, stated("a", 8000), lastAccepted("b", 7800), {Accepted: 7800}, {NoCompaction: true}, {RejectsLate: true},
	}
	synctest.Test(t, func(t *testing.T) {
		written := new(shelf)
		learn(heal.NewBook(written), lessons...)
		same(t, string(written.value), strings.TrimSpace(string(fixture(t, "lessons-v2.json"))))

		book := heal.NewBook(&shelf{value: fixture(t, "lessons-v2.json")})
		same(t, learn(book), lessons)
		same(t, storedWindow(t, book), 8000)
		same(t, learn(book).Remedies(), []sanitize.Remedy{remedyOfEachKind()})
	})
}

func TestLessonsThatCannotBeReadAreReplacedOnlyIfDamaged(t *testing.T) {
	for name, c := range map[string]struct {
		shelf    *shelf
		replaced bool
	}{
		"damaged":       {&shelf{value: []byte(`{"version":1,"lessons":[{`)}, true},
		"newer version": {&shelf{value: []byte(`{"version":3,"lessons":{"new":"shape"}}`)}, false},
		"store is down": {&shelf{value: []byte(`{"version":1}`), failing: errors.New("down")}, false},
	} {
		before, book := string(c.shelf.value), heal.NewBook(c.shelf)
		same(t, learn(book), nil)
		learn(book, dropping("seed"))
		if c.replaced == (string(c.shelf.value) == before) {
			t.Errorf("%s: the store holds %s", name, c.shelf.value)
		}
	}
}

func TestLessonsExpireUnlessUsed(t *testing.T) {
	request := parse(t, nil, simulator.Say("hi").With("id", "msg_0"))
	used := staleIDs("msg_", 1)
	for kept, lessons := range map[int]heal.Lessons{
		1: {used, stated("a", 8000), staleIDs("other_", 1), dropping("seed")},
		0: {{Window: 8000, Guess: true}, {NoCompaction: true}, {Remedy: sanitize.Remedy{Off: []string{"detach_id"}}}},
	} {
		synctest.Test(t, func(t *testing.T) {
			book := heal.NewBook(new(shelf))
			learn(book, lessons...)
			same(t, book.Load(t.Context(), scope).DueForRenewal(request, nil), nil) // a fresh one costs no write
			time.Sleep(6 * day)
			same(t, learn(book), lessons)
			book.Apply(scope, heal.Update{Renew: book.Load(t.Context(), scope).DueForRenewal(request, nil)})
			time.Sleep(2 * day)
			same(t, learn(book), lessons[:kept])
			time.Sleep(6 * day)
			same(t, learn(book), lessons[:0])
		})
	}
}

func TestLessonReplacesThoseThatItRepeatsOrContradicts(t *testing.T) {
	book, off := heal.NewBook(new(shelf)), heal.Lesson{Remedy: sanitize.Remedy{Off: []string{"detach_id"}}}
	learn(book, stated("a", 9000), staleIDs("a", 3), dropping("seed"), off)
	same(t, learn(book, staleIDs("a", 3), stated("a", 8000)), heal.Lessons{dropping("seed"), off, staleIDs("a", 3), stated("a", 8000)})
	book.Apply(scope, heal.Update{Learn: heal.Lessons{stated("a", 8000)}, RulesBackOn: true})
	book.Close()
	same(t, learn(book), heal.Lessons{dropping("seed"), staleIDs("a", 3), stated("a", 8000)})
}

func TestLessonsAreBoundedAndTheOldestGo(t *testing.T) {
	var many heal.Lessons
	for at := range 100 {
		many = append(many, dropping(fmt.Sprint("p", at)))
	}
	same(t, learn(heal.NewBook(new(shelf)), many...), many[36:])

	large := heal.Lessons{staleIDs("a", 8000), staleIDs("b", 8000), staleIDs("c", 8000)}
	same(t, learn(heal.NewBook(new(shelf)), large...), large[1:])
}

func TestOversizedLessonCostsNoOther(t *testing.T) {
	same(t, learn(heal.NewBook(new(shelf)), dropping("seed"), staleIDs("a", 20_000)), heal.Lessons{dropping("seed")})
}

func TestCallOnTheServerIsNotRemembered(t *testing.T) {
	same(t, len(learn(heal.NewBook(new(shelf)), heal.Lesson{Remedy: sanitize.Remedy{ServerCall: "call_1"}})), 0)
}

func TestTurnDoesNotWaitForASlowStore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		book, began := heal.NewBook(&shelf{delay: time.Minute}), time.Now()
		book.Apply(scope, heal.Update{Learn: heal.Lessons{dropping("seed")}})
		if waited := time.Since(began); waited > 250*time.Millisecond {
			t.Errorf("the turn waited %v", waited)
		}
		book.Close()
		same(t, learn(book), heal.Lessons{dropping("seed")})
	})
}

func TestLessonsLearntAtOnceAreAllKept(t *testing.T) {
	book := heal.NewBook(&shelf{delay: time.Millisecond})
	for at := range 20 {
		book.Apply(scope, heal.Update{Renew: heal.Lessons{dropping(fmt.Sprint("p", at))}})
	}
	book.Close()
	same(t, len(learn(book)), 20)
}
