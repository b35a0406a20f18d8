package lessons_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/internal/schema"
	"github.com/turnmend/turnmend/internal/simulator"
	"github.com/turnmend/turnmend/proxy/internal/heal"
	"github.com/turnmend/turnmend/proxy/internal/lessons"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

func list(t *testing.T, book *lessons.Book) []diagnostics.Lesson {
	t.Helper()
	set, cut, err := book.List(t.Context())
	if err != nil || cut {
		t.Fatalf("the list failed with %v, or was cut: %v", err, cut)
	}
	return set
}

// listed returns the lesson whose effect has a text.
func listed(t *testing.T, book *lessons.Book, text string) diagnostics.Lesson {
	t.Helper()
	set := list(t, book)
	at := slices.IndexFunc(set, func(l diagnostics.Lesson) bool { return strings.Contains(l.Effect, text) })
	if at < 0 {
		t.Fatalf("no lesson says %q: %+v", text, set)
	}
	return set[at]
}

func remove(t *testing.T, book *lessons.Book, text string) {
	t.Helper()
	lesson := listed(t, book, text)
	deleted, found, err := book.Delete(t.Context(), lesson.ID)
	if err != nil || !found || deleted != lesson {
		t.Fatalf("deleting %+v gave %+v, %v, %v", lesson, deleted, found, err)
	}
}

func editing(edits ...sanitize.Edit) lessons.Lesson {
	return lessons.Lesson{Remedy: sanitize.Remedy{Edits: edits}}
}

func TestEachKindIsDescribedAndCanBeDeleted(t *testing.T) {
	of := func(r sanitize.Remedy) lessons.Lesson { return lessons.Lesson{Remedy: r} }
	marks := sanitize.NewMarks("a", "b")
	for want, lesson := range map[string]lessons.Lesson{
		"parameter: Removes seed.": dropping("seed"),
		"parameter: Removes temperature when reasoning.effort is not set.": editing(
			sanitize.Edit{Op: sanitize.Drop, Area: sanitize.InParam, Path: "temperature", When: "reasoning.effort", Is: "null"}),
		`value: Sets reasoning.effort to "low" when it is "minimal".`: editing(
			sanitize.Edit{Op: sanitize.Set, Area: sanitize.InParam, Path: "reasoning.effort", If: `"minimal"`, To: `"low"`}),
		"value: Removes top_p when it is 1.5.":                     editing(sanitize.Edit{Op: sanitize.Drop, Area: sanitize.InParam, Path: "top_p", If: "1.5"}),
		"value: Raises max_output_tokens to at least 16.":          editing(sanitize.Edit{Op: sanitize.AtLeast, Area: sanitize.InParam, Path: "max_output_tokens", Bound: 16}),
		"value: Removes reasoning.encrypted_content from include.": of(sanitize.Remedy{Includes: []string{"reasoning.encrypted_content"}}),
		"field: Removes content.parsed of message items.":          of(sanitize.Remedy{Fields: []sanitize.Field{{Type: "message", Path: "content.parsed"}}}),
		"tool: Removes web_search tools.":                          editing(sanitize.Edit{Op: sanitize.Drop, Area: sanitize.InTool, Type: "web_search"}),
		"tool: Loosens tools' schemas (drop pattern).":             of(sanitize.Remedy{Schemas: []schema.Fix{{Op: "drop", Keyword: "pattern"}}}),
		"quirk: Switches on the rule stream_true.":                 of(sanitize.Remedy{Quirks: []responses.Quirk{responses.NeedsStream}}),
		"rules_off: Switches off the rules detach_id, tool_name.":  of(sanitize.Remedy{Off: []string{"detach_id", "tool_name"}}),

		"limit: Evicts the oldest images from a request with more than 1 image": of(sanitize.Remedy{MaxImages: 1}),
		"ids: Detaches 2 item ids":                       {Remedy: sanitize.Remedy{IDs: marks}, Conversation: true},
		"blobs: Removes 2 blobs":                         {Remedy: sanitize.Remedy{Blobs: marks}, Conversation: true},
		"attachments: Puts a note in the place of 2":     {Remedy: sanitize.Remedy{Attachments: marks}, Conversation: true},
		"window: Notes a limit of 8000 tokens":           stated("a", 8000),
		"window: Notes that one conversation":            lastAccepted("a", 8000),
		"accepted_count: Keeps a learnt window":          {Accepted: 9000},
		"no_compaction: Answers":                         {NoCompaction: true},
		"late_rejection: Holds":                          {RejectsLate: true},
		"stores_nothing: Refuses a previous_response_id": {StoresNothing: true},
	} {
		book := newBook(new(shelf))
		learn(book, dropping("user"), lesson)
		_, effect, _ := strings.Cut(want, ": ")
		got := listed(t, book, effect)
		if !strings.HasPrefix(string(got.Kind)+": "+got.Effect, want) || got.Conversation != lesson.Conversation {
			t.Errorf("got %+v, want %s", got, want)
		}
		remove(t, book, effect)
		same(t, slices.DeleteFunc(learn(book), func(l lessons.Lesson) bool { return l.CountDeleted }), lessons.Set{dropping("user")})
		same(t, len(list(t, book)), 1)
	}
}

func TestListHidesWhatAClientChose(t *testing.T) {
	const word = "PRIVATE"
	book := newBook(new(shelf))
	set := lessons.Set{
		dropping(word), dropping("reasoning." + word), stated(word, 8000),
		{Remedy: sanitize.Remedy{Includes: []string{word}}},
		{Remedy: sanitize.Remedy{Fields: []sanitize.Field{{Type: word, Path: "content." + word}}}},
		{Remedy: sanitize.Remedy{Schemas: []schema.Fix{{Op: "drop", Keyword: word, Only: word}}}},
		editing(sanitize.Edit{Op: sanitize.Drop, Area: sanitize.InParam, Path: "user", If: "7654321"}),
	}
	for _, area := range []sanitize.Area{sanitize.InParam, sanitize.InTool, sanitize.InItem} {
		set = append(set, editing(sanitize.Edit{Op: sanitize.Set, Area: area, Type: word, Path: word, If: `"PRIVATE"`, When: word, Is: word, To: word}))
	}
	learn(book, set...)
	same(t, len(list(t, book)), len(set))
	if text := fmt.Sprint(list(t, book)); strings.Contains(text, word) || strings.Contains(text, "7654321") {
		t.Errorf("the list is %s", text)
	}
}

func TestListSaysWhyAndWhen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		book, began := newBook(new(shelf)), time.Now().UTC()
		with := func(name string) *responses.Request { return parse(t, fields{name: 1}, simulator.User("Hi")) }
		turn(t, book, with("seed"), refusing(unsupported("seed"), "seed"))
		turn(t, book, with("top_k"), refusing(unsupported("top_k"), "top_k"))
		turn(t, book, withBlob(t, "a", "foreign"), badBlob)
		time.Sleep(time.Hour)
		turn(t, book, with("seed"), acceptAll)
		seed := listed(t, book, "seed")
		same(t, seed.Reason, rejection.UnsupportedParameter)
		same(t, []time.Time{seed.Learnt, seed.Lapses, seed.LastApplied}, []time.Time{began, began.Add(day), began.Add(time.Hour)})
		same(t, listed(t, book, "top_k").LastApplied.IsZero(), true)

		time.Sleep(2 * day)
		turn(t, book, withBlob(t, "a", "foreign"), badBlob) // renews it
		now, blob := time.Now().UTC(), listed(t, book, "blob")
		same(t, []time.Time{blob.Learnt, blob.Lapses, blob.LastApplied}, []time.Time{began, now.Add(7 * day), now})
		same(t, len(list(t, book)), 1)
	})
}

func TestEachRemedyShowsWhenItIsApplied(t *testing.T) {
	tool := fields{"type": "function", "name": "f", "strict": true, "parameters": fields{"type": "object", "title": "x"}}
	request := parse(t, fields{"seed": 1, "include": []string{"a"}, "tools": []fields{tool}},
		showing("https://example.com/a"), showing("https://example.com/b"), simulator.Reasoning("rs_1", "blob"),
		simulator.Say("Hi").With("id", "msg_1").With("extra", 1), simulator.User("Go on."))
	for _, remedy := range []sanitize.Remedy{
		{Params: []string{"seed"}}, {Includes: []string{"a"}}, {Quirks: []responses.Quirk{responses.NeedsStream}}, {Off: []string{"detach_id"}},
		{Fields: []sanitize.Field{{Type: "message", Path: "extra"}}}, {Schemas: []schema.Fix{{Op: "drop", Keyword: "title"}}},
		{IDs: sanitize.NewMarks("msg_1")}, {Blobs: sanitize.NewMarks("blob")}, {Attachments: sanitize.NewMarks("https://example.com/a")}, {MaxImages: 1},
		editing(sanitize.Edit{Op: sanitize.AtLeast, Area: sanitize.InParam, Path: "seed", Bound: 2}).Remedy,
		editing(sanitize.Edit{Op: sanitize.Drop, Area: sanitize.InTool, Path: "strict"}).Remedy,
		editing(sanitize.Edit{Op: sanitize.Fill, Area: sanitize.InItem, Type: "reasoning", Path: "status"}).Remedy,
		editing(sanitize.Edit{Op: sanitize.ToText, Area: sanitize.InItem, Path: "content"}).Remedy,
	} {
		book := newBook(new(shelf))
		learn(book, lessons.Lesson{Remedy: remedy}, dropping("user"))
		turn(t, book, request, acceptAll)
		for _, lesson := range list(t, book) {
			if lesson.LastApplied.IsZero() != (lesson.Effect == "Removes user.") {
				t.Errorf("%s was last applied at %v", lesson.Effect, lesson.LastApplied)
			}
		}
	}
}

func TestLessonsThatEditThroughOneRuleAreToldApart(t *testing.T) {
	dropField := func(path string) lessons.Lesson {
		return lessons.Lesson{Remedy: sanitize.Remedy{Fields: []sanitize.Field{{Type: "message", Path: path}}}}
	}
	book := newBook(new(shelf))
	learn(book, dropField("status"), dropField("phase"))
	turn(t, book, parse(t, nil, simulator.User("Hi").With("status", "completed")), acceptAll)
	same(t, listed(t, book, "status").LastApplied.IsZero(), false)
	same(t, listed(t, book, "phase").LastApplied.IsZero(), true)
}

func TestOnlyNewLessonsAreAnnounced(t *testing.T) {
	var announced []string
	book := lessons.NewBook(new(shelf), lessons.BookOptions{Hash: shortHash, OnLearnt: func(requestID string, l diagnostics.Lesson) {
		announced = append(announced, requestID+" "+string(l.Kind))
	}})
	learn(book, dropping("seed"), lessons.Lesson{Accepted: 5000}, staleIDs("too many", 20_000))
	learn(book, dropping("seed"), lessons.Lesson{Accepted: 9000})
	same(t, announced, []string{"request parameter", "request accepted_count"})
}

func TestConversationsAndCountsPushNoOtherLessonOffTheList(t *testing.T) {
	book := newBook(new(shelf))
	learn(book, dropping("seed"))
	for at := range 300 {
		other := lessons.Scope{Name: fmt.Sprint(at), Conversation: scope.Conversation}
		ids := staleIDs("a", 1)
		ids.Conversation = true
		book.Apply(other, "", lessons.Update{Learn: lessons.Set{ids, {Accepted: 5000}}})
		book.Close()
	}
	set, cut, err := book.List(t.Context())
	if err != nil || !cut || len(set) != 1+250+250 || set[0].Effect != "Removes seed." {
		t.Errorf("%d lessons, cut: %v, error: %v", len(set), cut, err)
	}
}

func TestDeletionReachesAnotherBookAndTheLessonCanBeLearntAgain(t *testing.T) {
	store := new(shelf)
	a, b := newBook(store), newBook(store)
	learn(a, dropping("seed"), dropping("user"))
	learn(b)
	same(t, list(t, b), list(t, a))
	id := listed(t, a, "seed").ID
	remove(t, a, "seed")
	_, found, err := b.Delete(t.Context(), id)
	if found || err != nil || len(list(t, b)) != 1 {
		t.Errorf("the other book found it: %v, %v", found, err)
	}
	same(t, learn(b), lessons.Set{dropping("user")})
	same(t, learn(b, dropping("seed")), lessons.Set{dropping("user"), dropping("seed")})
	same(t, listed(t, b, "seed").ID, id)
}

func TestWriterThatReadALessonBeforeItsDeletionDoesNotBringItBack(t *testing.T) {
	store := new(shelf)
	a, b := newBook(store), newBook(store)
	learn(a, dropping("seed"), dropping("top_k"))
	store.beforeNextPut = func() {
		remove(t, a, "seed")
		remove(t, a, "top_k")
	}
	same(t, learn(b, dropping("user")), lessons.Set{dropping("user")})
}

func TestRenewalDoesNotBringBackADeletedLesson(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		book, request := newBook(new(shelf)), withBlob(t, "a", "foreign")
		turn(t, book, request, badBlob)
		time.Sleep(2 * day)
		turn(t, book, request, func(string) (rejection.Rejection, bool) {
			remove(t, book, "blob")
			time.Sleep(time.Hour) // longer than a tombstone lasts
			return rejection.Rejection{}, false
		})
		goesAsItIs(t, book, request)
	})
}

func TestDeletedCountLeavesATrace(t *testing.T) {
	book := newBook(new(shelf))
	learn(book, lessons.Lesson{Accepted: 30_000}, stated("a", 8000), stated("b", 8000))
	remove(t, book, "going below")
	evidence := book.Load(t.Context(), scope).WindowEvidence()
	same(t, evidence.CountDeleted, true)
	same(t, storedWindow(t, book), 8000)
}

func TestFailingStoreFailsTheListAndADeletion(t *testing.T) {
	store, down := new(shelf), errors.New("down")
	book := newBook(store)
	learn(book, dropping("seed"))
	id := listed(t, book, "seed").ID
	store.failing = down
	_, _, err := book.List(t.Context())
	same(t, err, down)
	_, _, err = book.Delete(t.Context(), id)
	same(t, err, down)
	store.failing = nil
	store.failingWrites = down
	_, _, err = book.Delete(t.Context(), id)
	same(t, err, down)
	same(t, listed(t, book, "seed").ID, id)
}

func TestLessonsOfEachVersionAreListedAndKeepTheirIDs(t *testing.T) {
	for _, name := range []string{"lessons-v1.json", "lessons-v2.json", "lessons-v3.json"} {
		synctest.Test(t, func(t *testing.T) {
			store := holding(fixture(t, name))
			book := newBook(store)
			learn(book)
			before := list(t, book)
			remove(t, book, before[0].Effect) // rewrites the record
			restarted := newBook(store)
			learn(restarted)
			same(t, list(t, restarted), before[1:])
			var record struct{ Version int }
			same(t, json.Unmarshal([]byte(store.values[scopeRecord]), &record), nil)
			same(t, record.Version, 4)
		})
	}
}

func BenchmarkLoadAndApply(b *testing.B) {
	book := newBook(new(shelf))
	learn(book, dropping("seed"), dropping("user"), lessons.Lesson{Accepted: 9000})
	request, err := responses.Parse(`{"model":"m","seed":1,"input":"Hi"}`)
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		s := heal.NewSession(heal.Setup{Kind: diagnostics.KindTurn, Lessons: book.Load(b.Context(), scope)})
		if err := s.Start(heal.History{Own: request, Base: request}, heal.NoFallback); err != nil {
			b.Fatal(err)
		}
		s.Accepted(false)
		update, _ := s.Finish()
		book.Apply(scope, "", update)
	}
}
