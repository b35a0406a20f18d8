package kept_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/internal/store"
	"github.com/turnmend/turnmend/proxy/internal/kept"
	"github.com/turnmend/turnmend/responses"
)

// A watched shelf counts its calls, and can be down.
type watched struct {
	*store.MemoryShelf
	calls int
	down  bool
}

func (w *watched) Read(ctx context.Context, owner string, wants []store.Want) ([]store.Found, error) {
	w.calls++
	if w.down {
		return nil, errors.New("down")
	}
	return w.MemoryShelf.Read(ctx, owner, wants)
}

func (w *watched) Write(ctx context.Context, owner string, nodes []store.Node) error {
	w.calls++
	return w.MemoryShelf.Write(ctx, owner, nodes)
}

func newShelf(t testing.TB) *watched {
	w := &watched{MemoryShelf: store.NewMemoryShelf(1<<30, time.Hour)}
	t.Cleanup(w.Clear)
	return w
}

func user(text string) string { return `{"role":"user","content":"` + text + `"}` }

func said(id string) string {
	return `{"type":"message","id":"msg_` + id + `","role":"assistant","content":[{"type":"output_text","text":"said ` + id + `"}]}`
}

func reference(id string) string { return `{"type":"item_reference","id":"msg_` + id + `"}` }

func request(t testing.TB, parent string, items ...string) *responses.Request {
	r, err := responses.Parse(`{"model":"m","input":` + responses.Array(items...) + `}`)
	if err != nil {
		t.Fatal(err)
	}
	if parent == "" {
		return r
	}
	return r.With("previous_response_id", responses.Quote(parent))
}

func free(int) *apierror.Error { return nil }

func look(t testing.TB, k kept.Keeper, r *responses.Request, keep bool) *kept.Lookup {
	l, err := k.Look(t.Context(), r, keep)
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func answer(t testing.TB, k kept.Keeper, r *responses.Request, id string) {
	body := `{"id":"` + id + `","object":"response","status":"completed","output":[` + said(id) + `]}`
	if err := look(t, k, r, true).Pending().Keep(t.Context(), body, kept.Measure{}); err != nil {
		t.Fatal(err)
	}
}

func expand(t testing.TB, k kept.Keeper, r *responses.Request) ([]string, error) {
	expanded, err := look(t, k, r, false).Expand(true)
	if err != nil {
		return nil, err
	}
	if expanded.HistoryOnServer() {
		t.Fatal("the parent is still named")
	}
	var texts []string
	for _, it := range expanded.Items() {
		texts = append(texts, responses.Text(it.Get("content")))
	}
	return texts, nil
}

func TestAnyMixOfParentsReferencesAndResendsExpandsToTheHistory(t *testing.T) {
	type turn struct {
		id           string
		texts, items []string // with its output
	}
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		k := kept.Keeper{Cache: kept.NewCache(1 << 26), Charge: free, Owner: "a", Lasting: newShelf(t)}
		turns := []turn{{}}
		for n := range 40 {
			from := turns[max(0, len(turns)-1-random.IntN(3))]
			id := fmt.Sprint(n)
			question := fmt.Sprint("question ", random.IntN(2))
			r := request(t, from.id, user(question))
			if random.IntN(2) == 0 {
				r = request(t, "", append(slices.Clone(from.items), user(question))...)
			}
			want := append(slices.Clone(from.texts), question)
			if got, err := expand(t, k, r); err != nil || !slices.Equal(got, want) {
				t.Fatalf("seed %d, turn %d: got %q, %v, want %q", seed, n, got, err, want)
			}
			answer(t, k, r, id)
			echo := []string{said(id), reference(id)}[random.IntN(2)]
			turns = append(turns, turn{id, append(want, "said "+id), append(slices.Clone(from.items), user(question), echo)})
		}
	}
}

func TestAConversationTakesLinearSpaceAndTwoCallsATurn(t *testing.T) {
	const turns = 300
	for name, echo := range map[string]func(string) string{"chained": nil, "resent": said, "by reference": reference} {
		s := newShelf(t)
		k := kept.Keeper{Cache: kept.NewCache(1 << 26), Charge: free, Lasting: s}
		var history []string
		var parent string
		var atHalf int64
		for n := range turns {
			id := fmt.Sprint(1000 + n)
			answer(t, k, request(t, parent, append(history, user("Go on"))...), id)
			if echo == nil {
				parent = id
			} else {
				history = append(history, user("Go on"), echo(id))
			}
			if n == turns/2-1 {
				atHalf = s.Size()
			}
		}
		if s.Size() > atHalf*21/10 || s.calls > 2*turns {
			t.Errorf("%s: %d bytes at half and %d at the end, in %d calls", name, atHalf, s.Size(), s.calls)
		}
	}
}

func TestReferencesIntoOneResponseTakeLinearWork(t *testing.T) {
	allocations := func(count int) float64 {
		var output, references []string
		for n := range count {
			output = append(output, said(fmt.Sprint(n)))
			references = append(references, reference(fmt.Sprint(n)))
		}
		k := kept.Keeper{Cache: kept.NewCache(1 << 26), Charge: free, Lasting: newShelf(t)}
		body := `{"id":"r","status":"completed","output":` + responses.Array(output...) + `}`
		if err := look(t, k, request(t, "", user("hello")), true).Pending().Keep(t.Context(), body, kept.Measure{}); err != nil {
			t.Fatal(err)
		}
		naming := request(t, "", references...)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		texts, err := expand(t, k, naming)
		runtime.ReadMemStats(&after)
		if err != nil || texts[count-1] != fmt.Sprint("said ", count-1) {
			t.Fatalf("%d references gave %q, %v", count, texts, err)
		}
		return float64(after.TotalAlloc - before.TotalAlloc)
	}
	if ratio := allocations(500) / allocations(50); ratio > 20 {
		t.Errorf("ten times the references allocate %.0f times the bytes", ratio)
	}
}

// longHistory returns items of about 1 KB each, all different.
func longHistory(items int) []string {
	var history []string
	for n := range items {
		history = append(history, user(strings.Repeat(fmt.Sprint(n, " "), 300)))
	}
	return history
}

func TestAResentHistoryIsHeldOnceHoweverItChanges(t *testing.T) {
	changes := map[string]func(history []string, n int) []string{
		"retried": func(history []string, _ int) []string { return history },
		"grown":   func(history []string, n int) []string { return append(history, user(fmt.Sprint(n))) },
		"slid":    func(history []string, n int) []string { return append(history[1:], user(fmt.Sprint(n))) },
		"edited":  func(history []string, n int) []string { return slices.Replace(history, 10*n, 10*n+1, user("cleared")) },
	}
	for name, change := range changes {
		s := newShelf(t)
		k := kept.Keeper{Cache: kept.NewCache(1 << 26), Charge: free, Lasting: s}
		history := longHistory(1000)
		size := len(responses.Array(history...))
		var sent [][]string
		for n := range 10 {
			history = change(history, n)
			sent = append(sent, slices.Clone(history))
			answer(t, k, request(t, "", history...), fmt.Sprint(n))
		}
		if s.Size() > int64(2*size) {
			t.Errorf("%s: ten histories of %d bytes take %d", name, size, s.Size())
		}
		for n, want := range sent { // each is whole after those before it are deleted
			got, err := look(t, k, request(t, fmt.Sprint(n)), false).Expand(true)
			if err != nil || got.String() != request(t, "", append(want, said(fmt.Sprint(n)))...).String() {
				t.Fatalf("%s: response %d has another history: %v", name, n, err)
			}
			if err := k.Delete(t.Context(), fmt.Sprint(n)); err != nil {
				t.Fatal(err)
			}
		}
		if s.Size() != 0 {
			t.Errorf("%s: %d bytes outlast their responses", name, s.Size())
		}
	}
}

func TestOwnersShareNoPieceAndARepeatedIDIsStillAMiss(t *testing.T) {
	s := newShelf(t)
	history := longHistory(200)
	answer(t, kept.Keeper{Cache: kept.NewCache(1 << 26), Charge: free, Owner: "a", Lasting: s}, request(t, "", history...), "1")
	alone := s.Size()
	k := kept.Keeper{Cache: kept.NewCache(1 << 26), Charge: free, Owner: "b", Lasting: s}
	answer(t, k, request(t, "", history...), "1")
	if s.Size() != 2*alone {
		t.Errorf("one owner takes %d bytes, and two take %d", alone, s.Size())
	}
	for _, start := range []string{"One start", "Other one"} {
		answer(t, k, request(t, "", slices.Concat([]string{user(start)}, history, []string{`{"type":"compaction_trigger"}`})...), "2")
	}
	if _, err := expand(t, k, request(t, "2")); !errors.Is(err, apierror.PreviousResponseNotFound) {
		t.Errorf("an id with two histories gave %v", err)
	}
}

func TestDeletingOneConversationLeavesAnotherThatBeganAlike(t *testing.T) {
	k := kept.Keeper{Cache: kept.NewCache(1 << 26), Charge: free, Lasting: newShelf(t)}
	answer(t, k, request(t, "", user("Hi")), "b1")
	answer(t, k, request(t, "", user("Hi")), "a1")
	answer(t, k, request(t, "a1", user("More")), "a2")
	answer(t, k, request(t, "", user("Hi"), said("b1"), user("More")), "b2")
	if err := k.Delete(t.Context(), "a1"); err != nil {
		t.Fatal(err)
	}
	if got, err := expand(t, k, request(t, "b2")); err != nil || len(got) != 4 {
		t.Errorf("the other conversation is %q, %v", got, err)
	}
	if _, err := expand(t, k, request(t, "a2")); !errors.Is(err, apierror.PreviousResponseNotFound) {
		t.Errorf("a child of the deleted response gave %v", err)
	}
	if _, err := expand(t, k, request(t, "", reference("a1"))); !errors.Is(err, apierror.ItemNotFound) {
		t.Errorf("an item of the deleted response gave %v", err)
	}
}

func TestWhatIsNotSurelyKeptIsAMiss(t *testing.T) {
	s := newShelf(t)
	k := kept.Keeper{Cache: kept.NewCache(1 << 26), Charge: free, Owner: "a", Lasting: s}
	answer(t, k, request(t, "", user("One")), "twice")
	answer(t, k, request(t, "", user("Two")), "twice")
	answer(t, k, request(t, "", user("One")).With("store", "false"), "private")
	answer(t, kept.Keeper{Cache: kept.NewCache(1 << 26), Charge: free, Owner: "b", Lasting: s}, request(t, "", user("One")), "theirs")
	answer(t, k, request(t, "elsewhere", user("One")), "foreign")
	failed := `{"id":"failed","status":"failed","output":[]}`
	if err := look(t, k, request(t, ""), true).Pending().Keep(t.Context(), failed, kept.Measure{}); err != nil {
		t.Fatal(err)
	}
	for _, id := range []string{"twice", "private", "theirs", "foreign", "failed", "unknown"} {
		if got, err := expand(t, k, request(t, id)); !errors.Is(err, apierror.PreviousResponseNotFound) {
			t.Errorf("%s: got %q, %v", id, got, err)
		}
	}
	s.down = true
	if _, err := expand(t, k, request(t, "unknown")); !errors.Is(err, apierror.StoreUnavailable) {
		t.Errorf("with the shelf down, got %v", err)
	}
}

func TestAChainThatBeganAtTheProviderGoesOnFromThere(t *testing.T) {
	k := kept.Keeper{Cache: kept.NewCache(1 << 26), Charge: free, Socket: newShelf(t)}
	answer(t, k, request(t, "elsewhere", user("One")), "1")
	got, err := look(t, k, request(t, "1", user("Two")), false).Expand(false)
	if err != nil || got.Get("previous_response_id").Str() != "elsewhere" || len(got.Items()) != 3 {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestASocketContinuesALastingChainAndKeepsItsOwnPrivate(t *testing.T) {
	overHTTP := kept.Keeper{Cache: kept.NewCache(1 << 26), Charge: free, Lasting: newShelf(t)}
	socket := kept.Keeper{Cache: kept.NewCache(1 << 26), Charge: free, Lasting: overHTTP.Lasting, Socket: newShelf(t)}
	answer(t, overHTTP, request(t, "", user("One")), "1")
	answer(t, socket, request(t, "1", user("Two")).With("store", "false"), "2")
	if got, err := expand(t, socket, request(t, "2")); err != nil || strings.Join(got, ",") != "One,said 1,Two,said 2" {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := expand(t, overHTTP, request(t, "2")); err == nil {
		t.Error("a response with store:false was kept beyond its socket")
	}
}

func TestForksShareTheirParentAndEachIsChargedForIt(t *testing.T) {
	charged := 0
	k := kept.Keeper{Lasting: newShelf(t), Cache: kept.NewCache(1 << 26), Charge: func(bytes int) *apierror.Error {
		charged += bytes
		return nil
	}}
	history := longHistory(100)
	size := len(responses.Array(history...))
	answer(t, k, request(t, "", history...), "1")
	one, _ := look(t, k, request(t, "1"), false).Expand(true)
	two, _ := look(t, k, request(t, "1"), false).Expand(true)
	if one.Items()[0] != two.Items()[0] || charged < 2*size || two.Size() < size {
		t.Errorf("two forks of %d bytes were charged %d, and one has the size %d", size, charged, two.Size())
	}
	k.Charge = func(int) *apierror.Error { return apierror.TooManyBodies }
	_, naming := k.Look(t.Context(), request(t, "1"), false)
	_, listing := k.InputItems(t.Context(), "1", nil)
	if !errors.Is(naming, apierror.TooManyBodies) || !errors.Is(listing, apierror.TooManyBodies) {
		t.Errorf("over the budget, got %v and %v", naming, listing)
	}
}

func TestTheCacheFollowsWhatAnotherReplicaDoes(t *testing.T) {
	for _, limit := range []int{0, 3000, 1 << 26} {
		here := kept.Keeper{Lasting: newShelf(t), Cache: kept.NewCache(limit), Charge: free}
		there := kept.Keeper{Lasting: here.Lasting, Cache: kept.NewCache(0), Charge: free}
		answer(t, here, request(t, "", user("Old")), "1")
		answer(t, here, request(t, "1", user("Two")), "2")
		if got, err := expand(t, here, request(t, "2")); len(got) != 4 {
			t.Fatalf("got %q, %v", got, err)
		}
		if err := there.Delete(t.Context(), "1"); err != nil {
			t.Fatal(err)
		}
		if got, err := expand(t, here, request(t, "2")); !errors.Is(err, apierror.PreviousResponseNotFound) {
			t.Errorf("after a deletion, got %q, %v", got, err)
		}
		answer(t, there, request(t, "", user("New")), "1")
		if got, err := expand(t, here, request(t, "1")); err != nil || got[0] != "New" {
			t.Errorf("an id that is used again gave %q, %v", got, err)
		}
	}
}

func TestInputItemsComeInPages(t *testing.T) {
	k := kept.Keeper{Cache: kept.NewCache(1 << 26), Charge: free, Lasting: newShelf(t)}
	answer(t, k, request(t, "", user("One")), "1")
	answer(t, k, request(t, "1", user("Two")), "2")
	var texts []string
	query := url.Values{"limit": {"2"}}
	for more := true; more; {
		body, err := k.InputItems(t.Context(), "2", query)
		if err != nil {
			t.Fatal(err)
		}
		page, _ := responses.ParseValue(body)
		for item := range page.Get("data").All() {
			texts = append(texts, responses.Text(item.Get("content")))
		}
		more = page.Get("has_more").IsTrue()
		query.Set("after", page.Get("last_id").Str())
	}
	if got := strings.Join(texts, ","); got != "Two,said 1,One" {
		t.Errorf("got %s", got)
	}
	for _, bad := range []url.Values{{"limit": {"0"}}, {"limit": {"101"}}, {"order": {"up"}}, {"after": {"x"}}} {
		if _, err := k.InputItems(t.Context(), "2", bad); !errors.Is(err, apierror.InvalidQuery) {
			t.Errorf("%v gave %v", bad, err)
		}
	}
}

func TestRecordsOfVersion1Open(t *testing.T) {
	data, err := os.ReadFile("testdata/records-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	var nodes []store.Node
	if err := json.Unmarshal(data, &nodes); err != nil {
		t.Fatal(err)
	}
	s := newShelf(t)
	if err := s.Write(t.Context(), "", nodes); err != nil {
		t.Fatal(err)
	}
	k := kept.Keeper{Cache: kept.NewCache(1 << 26), Charge: free, Lasting: s}
	got, err := expand(t, k, request(t, "3", reference("1")))
	if err != nil || strings.Join(got, ",") != "One,said 1,Two,said 2,Three,said 3,said 1" {
		t.Errorf("got %q, %v", got, err)
	}
	if body, err := k.Response(t.Context(), "2"); err != nil || !strings.Contains(body, said("2")) {
		t.Errorf("got %s, %v", body, err)
	}
}

func FuzzRecord(f *testing.F) {
	f.Add(`{"input":[` + user("Hi") + "," + said("1") + "]}\n" + `{"v":1,"id":"1","outputs":1}`)
	f.Add(`{"input":[1,null]}` + "\n" + `{"v":1,"id":"1","parent":"1","resent":true,"outputs":7}`)
	f.Fuzz(func(t *testing.T, value string) {
		s := newShelf(t)
		nodes := []store.Node{{Key: "r:1", Value: value}, {Key: "o:1", Parent: "r:1", Value: "{}"}, {Key: "i:msg_1", Parent: "r:1"}}
		if err := s.Write(t.Context(), "", nodes); err != nil {
			t.Fatal(err)
		}
		k := kept.Keeper{Cache: kept.NewCache(1 << 26), Charge: free, Lasting: s}
		response, _ := k.Response(t.Context(), "1")
		page, _ := k.InputItems(t.Context(), "1", nil)
		bodies := []string{response, page}
		if expanded, err := look(t, k, request(t, "1", reference("1")), true).Expand(false); err == nil {
			bodies = append(bodies, expanded.String())
		}
		for _, body := range bodies {
			if _, err := responses.ParseValue(body); body != "" && err != nil {
				t.Errorf("%q is not JSON: %v", body, err)
			}
		}
	})
}

func BenchmarkExpand(b *testing.B) {
	for _, turns := range []int{200, 2000} {
		k := kept.Keeper{Cache: kept.NewCache(1 << 26), Charge: free, Lasting: newShelf(b)}
		parent := ""
		for n := range turns {
			answer(b, k, request(b, parent, user(strings.Repeat("word ", 100))), fmt.Sprint(n))
			parent = fmt.Sprint(n)
		}
		b.Run(fmt.Sprint(turns), func(b *testing.B) {
			for b.Loop() {
				if _, err := look(b, k, request(b, parent), true).Expand(true); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
