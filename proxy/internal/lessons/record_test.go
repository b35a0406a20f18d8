package lessons_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/internal/schema"
	"github.com/turnmend/turnmend/proxy/internal/lessons"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

const day = 24 * time.Hour

var scope = lessons.Scope{Name: "tenant", Conversation: lessons.Conversation{"first", "second"}}

// The places of scope's two records. The first is where version 1 kept its only one.
var (
	scopeRecord        = place{"lessonstenant", "lessons"}
	conversationRecord = place{"lessonstenant", "second"}
)

type place struct{ group, key string }

// A shelf is a store whose bytes a test can see and set.
type shelf struct {
	mu      sync.Mutex
	values  map[place]string
	reads   int
	failing error         // of reads
	delay   time.Duration // of writes

	failingWrites error
	beforeNextPut func()
}

func newBook(store lessons.Store) *lessons.Book {
	return lessons.NewBook(store, lessons.BookOptions{Hash: shortHash, OnLearnt: func(string, diagnostics.Lesson) {}})
}

func shortHash(text string) string { return fmt.Sprintf("%.6x", sha256.Sum256([]byte(text))) }

func holding(record string) *shelf { return &shelf{values: map[place]string{scopeRecord: record}} }

func (s *shelf) Last(_ context.Context, group string, keys []string) (int, []byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reads++
	for at, key := range slices.Backward(keys) {
		if value, ok := s.values[place{group, key}]; ok && s.failing == nil {
			return at, []byte(value), nil
		}
	}
	return -1, nil, s.failing
}

func (s *shelf) Put(_ context.Context, group, key string, value []byte, _ time.Duration) error {
	time.Sleep(s.delay)
	if before := s.beforeNextPut; before != nil {
		s.beforeNextPut = nil
		before()
	}
	if s.failingWrites != nil {
		return s.failingWrites
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.values == nil {
		s.values = map[place]string{}
	}
	s.values[place{group, key}] = string(value)
	return nil
}

// learn stores lessons, and returns all that the book then loads, without their times and places.
func learn(book *lessons.Book, set ...lessons.Lesson) lessons.Set {
	if len(set) > 0 {
		book.Apply(scope, "request", lessons.Update{Learn: set})
		book.Close()
	}
	return book.Load(context.Background(), scope).WithoutHistory()
}

// remedies returns a set's remedies as they are stored, without their ids.
func remedies(set lessons.Set) []sanitize.Remedy {
	all := set.Remedies()
	for at := range all {
		all[at].ID = ""
	}
	return all
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %.500s\nwant %.500s", fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want))
	}
}

func dropping(param string) lessons.Lesson {
	return lessons.Lesson{Remedy: sanitize.Remedy{Params: []string{param}}}
}

func staleIDs(prefix string, count int) lessons.Lesson {
	ids := make([]string, count)
	for at := range ids {
		ids[at] = fmt.Sprint(prefix, at)
	}
	return lessons.Lesson{Remedy: sanitize.Remedy{IDs: sanitize.NewMarks(ids...)}}
}

func fixture(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(data))
}

func remedyOfEachKind() sanitize.Remedy {
	return sanitize.Remedy{
		Quirks: []responses.Quirk{responses.NeedsStream}, Params: []string{"temperature"}, Includes: []string{"reasoning.encrypted_content"},
		Fields: []sanitize.Field{{Type: "message", Path: "content.parsed"}}, Off: []string{"missing_output"},
		IDs: sanitize.NewMarks("rs_1", "msg_1"), Blobs: sanitize.NewMarks("blob"), Calls: sanitize.NewMarks("call_1"), Attachments: sanitize.NewMarks("data:,"),
	}
}

// harmlessRemedy is what is left of remedyOfEachKind when a version before 4 stored it.
func harmlessRemedy() sanitize.Remedy {
	remedy := remedyOfEachKind()
	remedy.Off = nil
	remedy.Attachments = nil
	return remedy
}

// testdata/lessons-v1.json is version 1 of the lessons' format, as commit 9cd4949
// released it. Each fixture was stored at the instant at which synctest's clock starts.
func TestReleasedLessonsVersion1Open(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		book := newBook(holding(fixture(t, "lessons-v1.json")))
		set := lessons.Set{{Remedy: harmlessRemedy()}, {Window: 8000, Guess: true}, {NoCompaction: true}}
		same(t, learn(book), set)
		read := book.Load(t.Context(), scope)
		same(t, storedWindow(t, book), 0) // it was a guess
		same(t, read.NoCompaction(), true)
		same(t, remedies(read), []sanitize.Remedy{harmlessRemedy()})
		same(t, learn(book, dropping("seed")), append(set, dropping("seed")))
	})
}

func TestLessonsVersion2Open(t *testing.T) {
	edits := sanitize.Remedy{
		Edits: []sanitize.Edit{
			{Op: sanitize.Drop, Area: sanitize.InParam, Path: "temperature", When: "reasoning.effort", Is: `"high"`},
			{Op: sanitize.Set, Area: sanitize.InParam, Path: "reasoning.effort", If: `"minimal"`, To: `"low"`},
			{Op: sanitize.AtLeast, Area: sanitize.InParam, Path: "max_output_tokens", Bound: 16},
			{Op: sanitize.AtMost, Area: sanitize.InTool, Type: "file_search", Path: "max_num_results", Bound: 50},
			{Op: sanitize.Hash, Area: sanitize.InItem, Path: "call_id", Bound: 40},
			{Op: sanitize.Cut, Area: sanitize.InItem, Type: "function_call_output", Path: "output", Bound: 1000},
			{Op: sanitize.Fill, Area: sanitize.InItem, Type: "message", Path: "status"},
			{Op: sanitize.ToText, Area: sanitize.InItem, Type: "message", Path: "content"},
			{Op: sanitize.ToParts, Area: sanitize.InItem, Type: "reasoning", Path: "summary"},
		},
		Schemas:   []schema.Fix{{Op: "drop", Keyword: "format", Only: "uri"}, {Op: "limit_depth", Limit: 5}},
		MaxImages: 50,
	}
	ofConversation := sanitize.Remedy{Containers: sanitize.NewMarks("cntr_1"), MaxBytes: 4096, Guess: true}
	set := lessons.Set{
		{Remedy: harmlessRemedy()}, {Remedy: edits}, stated("a", 8000), lastAccepted("b", 7800), {Accepted: 7800}, {NoCompaction: true}, {RejectsLate: true},
		{Remedy: ofConversation, Conversation: true},
	}
	stored := map[place]string{
		scopeRecord:        fixture(t, "lessons-v2.json"),
		conversationRecord: fixture(t, "lessons-v2-conversation.json"),
	}
	synctest.Test(t, func(t *testing.T) {
		book := newBook(&shelf{values: stored})
		same(t, learn(book), set)
		same(t, storedWindow(t, book), 8000)
		same(t, remedies(learn(book)), []sanitize.Remedy{harmlessRemedy(), edits, ofConversation})
	})
}

// Version 3 adds a lesson's reason, when a renewed one was learnt, and the trace of a deleted count.
func TestLessonsVersion3Open(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		book := newBook(&shelf{values: map[place]string{
			scopeRecord:        fixture(t, "lessons-v3.json"),
			conversationRecord: fixture(t, "lessons-v3-conversation.json"),
		}})
		renewed := lessons.Lesson{
			Remedy: sanitize.Remedy{Blobs: sanitize.NewMarks("blob")}, Conversation: true, Reason: rejection.InvalidEncryptedContent,
		}
		same(t, learn(book), lessons.Set{
			{Remedy: harmlessRemedy(), Reason: rejection.UnsupportedParameter}, {StoresNothing: true}, {CountDeleted: true}, renewed,
		})
		same(t, listed(t, book, "Removes 1 blob").Learnt, time.Now().UTC().Add(-2*day))
	})
}

func TestHarmfulLessonsOfEarlierVersionsAreLeftOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, remedy := range []string{
			`{"off":["function_tools"]}`, `{"params":["reasoning.effort"]}`, `{"quirks":["plain_reasoning"]}`,
			`{"edits":[{"op":"drop","in":"param","path":"reasoning.effort","if":"\"high\""}]}`, `{"attachments":"A28Tsj3w0IE="}`,
		} {
			book := newBook(holding(`{"version":3,"lessons":[{"remedy":` + remedy + `,"used":"2000-01-01T00:00:00Z"}]}`))
			same(t, len(learn(book)), 0)
		}
	})
}

// Version 4 learns by contrast, and adds pending lessons and the plainest form.
func TestLessonsVersion4AreWrittenAndOpen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		plainest := lessons.Plainest{Made: sanitize.Simplifications(), Needed: []sanitize.Simplification{sanitize.NoHints}}
		set := lessons.Set{
			{Remedy: remedyOfEachKind(), Reason: rejection.UnsupportedParameter}, {CountDeleted: true},
			lessons.FromPlainest(plainest, rejection.Unknown), lessons.Set{dropping("seed")}.Pending()[0],
		}
		written := new(shelf)
		learn(newBook(written), set...)
		stored := map[place]string{
			scopeRecord:        fixture(t, "lessons-v4.json"),
			conversationRecord: fixture(t, "lessons-v4-conversation.json"),
		}
		if !maps.Equal(written.values, stored) {
			t.Errorf("wrote:\n%s\n%s", written.values[scopeRecord], written.values[conversationRecord])
		}
		same(t, learn(newBook(&shelf{values: stored})), set)
	})
}

func TestLessonsThatCannotBeReadAreReplacedOnlyIfDamaged(t *testing.T) {
	for name, c := range map[string]struct {
		record   string
		failing  error
		replaced bool
	}{
		"damaged":       {record: `{"version":1,"lessons":[{`, replaced: true},
		"newer version": {record: `{"version":5,"lessons":{"new":"shape"}}`},
		"store is down": {record: `{"version":1}`, failing: errors.New("down")},
	} {
		store := holding(c.record)
		store.failing = c.failing
		book := newBook(store)
		same(t, learn(book), nil)
		learn(book, dropping("seed"))
		if c.replaced == (store.values[scopeRecord] == c.record) {
			t.Errorf("%s: the store holds %s", name, store.values[scopeRecord])
		}
	}
}

func TestLessonReplacesThoseThatItRepeatsOrContradicts(t *testing.T) {
	book, off := newBook(new(shelf)), lessons.Lesson{Remedy: sanitize.Remedy{Off: []string{"detach_id"}}}
	learn(book, stated("a", 9000), staleIDs("a", 3), dropping("seed"), off)
	same(t, learn(book, staleIDs("a", 3), stated("a", 8000)), lessons.Set{dropping("seed"), off, staleIDs("a", 3), stated("a", 8000)})
	book.Apply(scope, "request", lessons.Update{Learn: lessons.Set{stated("a", 8000)}, RulesBackOn: true})
	book.Close()
	same(t, learn(book), lessons.Set{dropping("seed"), staleIDs("a", 3), stated("a", 8000)})
}

func TestLessonsAreBoundedAndTheOldestGo(t *testing.T) {
	var many lessons.Set
	for at := range 100 {
		many = append(many, dropping(fmt.Sprint("p", at)))
	}
	same(t, learn(newBook(new(shelf)), many...), many[36:])

	large := lessons.Set{staleIDs("a", 8000), staleIDs("b", 8000), staleIDs("c", 8000)}
	same(t, learn(newBook(new(shelf)), large...), large[1:])
}

func TestOversizedLessonCostsNoOther(t *testing.T) {
	same(t, learn(newBook(new(shelf)), dropping("seed"), staleIDs("a", 20_000)), lessons.Set{dropping("seed")})
}

func TestTurnDoesNotWaitForASlowStore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		book, began := newBook(&shelf{delay: time.Minute}), time.Now()
		book.Apply(scope, "request", lessons.Update{Learn: lessons.Set{dropping("seed")}})
		if waited := time.Since(began); waited > 250*time.Millisecond {
			t.Errorf("the turn waited %v", waited)
		}
		book.Close()
		same(t, learn(book), lessons.Set{dropping("seed")})
	})
}

func TestLessonsLearntAtOnceAreAllKept(t *testing.T) {
	book := newBook(&shelf{delay: time.Millisecond})
	for at := range 20 {
		book.Apply(scope, "request", lessons.Update{Renew: lessons.Set{dropping(fmt.Sprint("p", at))}})
	}
	book.Close()
	same(t, len(learn(book)), 20)
}
