package compaction_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/internal/simulator"
	"github.com/turnmend/turnmend/internal/store"
	"github.com/turnmend/turnmend/responses"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const window = 20_000

var errDown = errors.New("the store is down")

// A flakyStore is a real store whose operations can be made to fail, and are logged in order.
type flakyStore struct {
	*store.Store
	mu      sync.Mutex
	failing map[string]bool
	log     []string
	before  func(op string) // runs ahead of each operation
}

func (s *flakyStore) do(op string) error {
	s.mu.Lock()
	before := s.before
	failing := s.failing[op]
	s.log = append(s.log, op)
	s.mu.Unlock()
	if before != nil {
		before(op)
	}
	if failing {
		return errDown
	}
	return nil
}

func (s *flakyStore) fail(ops ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failing = map[string]bool{}
	for _, op := range ops {
		s.failing[op] = true
	}
}

func (s *flakyStore) operations() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.log)
}

func (s *flakyStore) Last(ctx context.Context, group string, keys []string) (int, []byte, error) {
	if err := s.do("last"); err != nil {
		return -1, nil, err
	}
	return s.Store.Last(ctx, group, keys)
}

func (s *flakyStore) Put(ctx context.Context, group, key string, value []byte, ttl time.Duration) error {
	if err := s.do("put"); err != nil {
		return err
	}
	return s.Store.Put(ctx, group, key, value, ttl)
}

func (s *flakyStore) Add(ctx context.Context, group, key string, value []byte, ttl time.Duration) (bool, error) {
	if err := s.do("add"); err != nil {
		return false, err
	}
	return s.Store.Add(ctx, group, key, value, ttl)
}

func (s *flakyStore) Claim(ctx context.Context, group string, keys []string, owner string, lease time.Duration) (bool, error) {
	if err := s.do("claim"); err != nil {
		return false, err
	}
	return s.Store.Claim(ctx, group, keys, owner, lease)
}

func (s *flakyStore) Renew(ctx context.Context, group, key, owner string, lease time.Duration) (bool, error) {
	if err := s.do("renew"); err != nil {
		return false, err
	}
	return s.Store.Renew(ctx, group, key, owner, lease)
}

func (s *flakyStore) Release(ctx context.Context, group, key, owner string) error {
	if err := s.do("release"); err != nil {
		return err
	}
	return s.Store.Release(ctx, group, key, owner)
}

// A rig is an engine, its store, and a model that writes numbered summaries.
type rig struct {
	t       rapid.TB
	store   *flakyStore
	engine  *compaction.Engine
	options compaction.Options

	mu       sync.Mutex
	reply    func(ctx context.Context, request *responses.Request) (string, error) // nil for a good summary
	requests []*responses.Request
	outcomes []compaction.Outcome
}

type cleaner interface {
	rapid.TB
	Cleanup(func())
}

func newRig(t cleaner) *rig {
	memory, err := store.Open("memory:", store.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { memory.Close() })
	return replica(t, &flakyStore{Store: memory})
}

func replica(t cleaner, shared *flakyStore) *rig {
	r := &rig{t: t, store: shared, engine: compaction.New(shared)}
	r.options = compaction.Options{Scope: "tenant", Window: window, Summarizer: r, CheckShape: true, Observe: func(a compaction.Attempt) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.outcomes = append(r.outcomes, a.Outcome)
	}}
	r.options.Settings = compaction.Settings{Start: 0.5, Target: 0.2, Tail: 0.08} // the tests' sizes do not follow the defaults
	t.Cleanup(func() {
		now, cancel := context.WithCancel(context.Background())
		cancel()
		r.engine.Close(now)
	})
	return r
}

func completed(items ...string) string {
	return `{"status":"completed","output":` + responses.Array(items...) + `,"usage":{"input_tokens":7,"output_tokens":3}}`
}

func (r *rig) Summarize(ctx context.Context, request *responses.Request, _ bool) (string, error) {
	r.mu.Lock()
	r.requests = append(r.requests, request)
	number := len(r.requests)
	reply := r.reply
	r.mu.Unlock()
	if reply != nil {
		text, err := reply(ctx, request)
		if text != "" || err != nil {
			return text, err
		}
	}
	return completed(say(fmt.Sprintf("SUMMARY-%d.", number) + enoughWords).Raw()), nil
}

// enoughWords gives a summary the length and the shape to be taken for one.
const enoughWords = " " + simulator.SummaryFiller

// hold makes summaries wait, and returns a channel that tells of each and the function that lets them go.
func (r *rig) hold() (started <-chan struct{}, release func()) {
	begun := make(chan struct{}, 1000)
	released := make(chan struct{})
	r.reply = func(ctx context.Context, _ *responses.Request) (string, error) {
		begun <- struct{}{}
		select {
		case <-released:
			return "", nil
		case <-ctx.Done():
			return "", ctx.Err()
		}
	}
	return begun, func() { close(released) }
}

func (r *rig) calls() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.requests)
}

func (r *rig) wantOutcome(want compaction.Outcome, calls int) {
	r.t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.outcomes) == 0 || r.outcomes[len(r.outcomes)-1] != want || len(r.requests) != calls {
		r.t.Errorf("outcomes %q after %d calls, want %q after %d", r.outcomes, len(r.requests), string(want), calls)
	}
}

func request(t rapid.TB, fields string, items []*responses.Item) *responses.Request {
	raws := make([]string, len(items))
	for at, it := range items {
		raws[at] = it.Raw()
	}
	parsed, err := responses.Parse(`{"model":"m",` + fields + `"input":` + responses.Array(raws...) + `}`)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func (r *rig) begin(items []*responses.Item) *compaction.Turn {
	return r.engine.Begin(context.Background(), request(r.t, "", items), r.options)
}

// advance runs the background work that a turn starts, to its end.
func (r *rig) advance(items []*responses.Item) {
	if done := r.begin(items).Advance(); done != nil {
		<-done
	}
}

// fit returns a turn that has waited until it fits.
func (r *rig) fit(items []*responses.Item) *compaction.Turn {
	r.t.Helper()
	turn := r.begin(items)
	if err := turn.Fit(context.Background()); err != nil {
		r.t.Fatal(err)
	}
	return turn
}

// wantMethod checks which kind of checkpoint a history gets. It is "" for none.
func (r *rig) wantMethod(items []*responses.Item, want compaction.Method) {
	r.t.Helper()
	if got := r.begin(items).Result().Method; got != want {
		r.t.Errorf("the method is %q, want %q", got, want)
	}
}

func (r *rig) forwards(items []*responses.Item) string { return r.begin(items).Request().String() }

func user(text string) *responses.Item { return responses.NewMessage("user", text) }
func say(text string) *responses.Item  { return responses.NewMessage("assistant", text) }

// chat is prose alone, about 600 tokens a turn, which masking cannot shrink.
func chat(turns int) []*responses.Item {
	var items []*responses.Item
	for n := range turns {
		items = append(items, user(fmt.Sprintf("Question %d.", n)), say(fmt.Sprintf("Answer %d. ", n)+strings.Repeat("word ", 470)))
	}
	return append(items, user(fmt.Sprintf("Question %d.", turns)))
}

// step is a whole run with one call, and its output of about so many tokens.
func step(n int, tool string, tokens int) []*responses.Item {
	return []*responses.Item{
		responses.NewItem(fmt.Sprintf(`{"type":"reasoning","id":"rs_%d","summary":[],"encrypted_content":"gAAAA"}`, n)),
		responses.NewItem(fmt.Sprintf(`{"type":"function_call","id":"fc_%d","call_id":"c%[1]d","name":%q,"arguments":"{\"cmd\":\"cat src/read%[1]d.go\"}"}`, n, tool)),
		responses.NewItem(fmt.Sprintf(`{"type":"function_call_output","call_id":"c%d","output":"OUTPUT-%[1]d. pkg/seen%[1]d.py %s END-%[1]d."}`, n, strings.Repeat("text", tokens))),
	}
}

func toolLoop(steps int) []*responses.Item {
	items := []*responses.Item{user("Go.")}
	for n := range steps {
		items = append(items, step(n, "run", 600)...)
	}
	return items
}

// long returns a text of about so many tokens, with marks at its start, middle and end.
func long(name string, tokens int) string {
	half := strings.Repeat("more", tokens/2)
	return fmt.Sprintf("START-%s. %s MIDDLE-%[1]s. %[2]s END-%[1]s.", name, half)
}

func wantText(t *testing.T, text string, there bool, words ...string) {
	t.Helper()
	for _, word := range words {
		if strings.Contains(text, word) != there {
			t.Errorf("%q: there is %v, want %v", word, !there, there)
		}
	}
}
