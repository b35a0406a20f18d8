package responses

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/turnmend/turnmend/internal/testenv"
)

// smallCache has tiny sections, so that their edges fall everywhere in a short body.
func smallCache(limit, sectionSize int) *Cache {
	c := NewCache(limit)
	c.sectionSize = sectionSize
	return c
}

type reporter interface {
	Fatalf(format string, args ...any)
}

// describe returns all that can be known of a parsed request.
func describe(r *Request, seed uint64) []any {
	all := []any{r.body, r.index.nodes, append([]uint32{}, r.index.optional...)}
	for _, f := range r.fields {
		all = append(all, f.name, f.value.at)
	}
	hasher := Hasher{Seed: seed}
	for _, it := range r.items {
		size := it.Measured(func(it *Item) Size { return Size{Tokens: len(it.Raw()), Flags: it.first()} })
		all = append(all, it.at, it.Raw(), it.Kind.Name, it.Type, it.Role, it.ID, it.HasID, it.CallID, it.Origin, hasher.Item(it), size)
	}
	return all
}

func parseAlike(t reporter, c *Cache, body string, seed uint64) {
	want, wantErr := Parse(body)
	got, err := c.Parse("tenant", body)
	if fmt.Sprint(err) != fmt.Sprint(wantErr) {
		t.Fatalf("%q: got %v with the cache, and %v without", body, err, wantErr)
	}
	if err == nil && !reflect.DeepEqual(describe(got, seed), describe(want, seed)) {
		t.Fatalf("%q:\nwith the cache %v\nwithout        %v", body, describe(got, seed), describe(want, seed))
	}
}

var sampleItems = []string{
	`{"role":"user","content":"caf\u00e9 \/ \"x\"\n"}`, `{ "type" : "message", "role":"assistant","id":"msg_1","content":[{"text":"a"}] }`,
	`{"type":"function_call","call_id":"c\u0031","arguments":"{}"}`, `{"type":"local_shell_call_output","id":"c1"}`, `{"\u0069d":"rs_1"}`,
	`{"type":"unheard_of","input":[1,2]}`, `{"type":"reasoning","encrypted_content":"` + strings.Repeat("gAAA", 40) + `"}`,
	`1`, `12`, `1234567890.5e3`, `null`, `"text"`, `[]`, `{}`,
}

func TestACachedParseIsTheSameAsAColdOne(t *testing.T) {
	item := rapid.SampledFrom(sampleItems)
	openings := rapid.SampledFrom([]string{`{`, "\ufeff{", `{"model":"m",`, ` { "instructions":"\u00e9\/", "tools":[{"input":[1]}], `, `{"input":[],`})
	closings := rapid.SampledFrom([]string{`}`, `,"user":"\u00e9"}`, `,"metadata":{"input":[1,2,3]}} `, `,"input":[1]}`})
	testenv.Property(t, func(t *rapid.T) {
		c := smallCache(rapid.SampledFrom([]int{8 << 10, 1 << 20}).Draw(t, "limit"), rapid.IntRange(5, 100).Draw(t, "section"))
		separator := rapid.SampledFrom([]string{",", ", ", " ,\n\t"}).Draw(t, "separator")
		items := rapid.SliceOfN(item, 4, 20).Draw(t, "items")
		opening, closing := `{`, `}`
		body := func() string { return opening + `"input":[` + strings.Join(items, separator) + "]" + closing }
		place := func(t *rapid.T, length int) int { return rapid.IntRange(0, length).Draw(t, "at") }
		t.Repeat(map[string]func(*rapid.T){
			"":         func(t *rapid.T) { parseAlike(t, c, body(), rapid.Uint64Range(0, 2).Draw(t, "seed")) },
			"grow":     func(t *rapid.T) { items = append(items, item.Draw(t, "item")) },
			"insert":   func(t *rapid.T) { items = slices.Insert(items, place(t, len(items)), item.Draw(t, "item")) },
			"truncate": func(t *rapid.T) { items = items[:max(len(items)-place(t, 3), 0)] },
			"change other fields": func(t *rapid.T) {
				opening = openings.Draw(t, "opening")
				closing = closings.Draw(t, "closing")
			},
			"change a byte": func(t *rapid.T) {
				text := []byte(body())
				text[place(t, len(text)-1)] = rapid.SampledFrom([]byte(`"\,]}[7a `)).Draw(t, "byte")
				parseAlike(t, c, string(text), 1)
			},
			"break off": func(t *rapid.T) {
				rest := rapid.SampledFrom([]string{"", "]}", ",]}", "x", `,{"id":1,"id":2}]}`, "," + strings.Repeat("[", MaxDepth-1)}).Draw(t, "rest")
				parseAlike(t, c, body()[:place(t, len(body()))]+rest, 1)
			},
		})
	})
}

// FuzzCache parses a body after another that begins with the same items.
func FuzzCache(f *testing.F) {
	f.Add(uint8(7), strings.Join(sampleItems, ","), `]}`, `"a":"\/",`, `,1]}`)
	f.Add(uint8(2), `1,12`, `]}`, ``, `3,{"a":1,"a":2}]}`)
	f.Fuzz(func(t *testing.T, sectionSize uint8, shared, firstEnd, secondStart, secondEnd string) {
		c := smallCache(1<<20, int(sectionSize)+1)
		for _, body := range []string{`{"input":[` + shared + firstEnd, `{` + secondStart + `"input":[` + shared + secondEnd} {
			for range 3 { // a history is stored whole the second time
				parseAlike(t, c, body, 1)
			}
		}
	})
}

func history(items int, text string) string {
	return `{"input":[` + strings.Repeat(`{"role":"user","content":"`+text+`"},`, items) + `{}]}`
}

// remembered returns how many of a body's items an earlier call has marked, and marks them all.
func remembered(t *testing.T, c *Cache, tenant, body string) (count int) {
	request, err := c.Parse(tenant, body)
	if err != nil {
		t.Error(err)
		return 0
	}
	for _, it := range request.Items() {
		if it.Passed(3) && !it.Passed(4) {
			count++
		}
		it.MarkPassed(3)
	}
	return count
}

func TestOnlyItsOwnTenantFindsAHistory(t *testing.T) {
	c := NewCache(1 << 20)
	body := history(1000, strings.Repeat("word ", 100))
	first := []int{remembered(t, c, "a", body), remembered(t, c, "a", body), remembered(t, c, "a", body)}
	if first[0] != 0 || first[1] == 0 || first[1] > 100 || first[2] < 900 {
		t.Errorf("three turns found %v of 1000 items, want none, one section and nearly all", first)
	}
	if found := remembered(t, c, "b", body); found != 0 {
		t.Errorf("another tenant found %d items", found)
	}
}

func TestTheCacheKeepsItsLimitAndWhatIsInUse(t *testing.T) {
	const limit = 256 << 10
	c := smallCache(limit, 1<<10)
	busy := history(100, "busy")
	var clients sync.WaitGroup
	for range 2 {
		clients.Go(func() {
			for range 3 {
				parseAlike(t, c, busy, 1)
				remembered(t, c, "tenant", busy)
			}
		})
	}
	clients.Wait()
	for n := range 8 {
		for range 2 {
			parseAlike(t, c, history(1000, fmt.Sprint(n)), 1)
		}
		if found := remembered(t, c, "tenant", busy); found < 90 {
			t.Fatalf("after %d other histories, %d of 100 items in use were found", n, found)
		}
		size := 0
		for _, generation := range []map[sectionKey]*section{c.recent, c.older} {
			for _, s := range generation {
				size += s.cost()
			}
		}
		if size > limit {
			t.Fatalf("the cache holds %d bytes", size)
		}
	}
}

func TestKnownItemsCountTowardsTheLimitOnValues(t *testing.T) {
	c := smallCache(1<<20, 64)
	body := history(50, "a")
	for range 2 {
		parseAlike(t, c, body, 1)
	}
	for most := 1; most < 160; most++ {
		_, want := scan(body, MaxDepth, most, nil)
		_, got := scan(body, MaxDepth, most, &knownInput{cache: c, key: c.secret.next("tenant")})
		if fmt.Sprint(got) != fmt.Sprint(want) {
			t.Fatalf("with at most %d values, got %v, want %v", most, got, want)
		}
	}
}
