package store

import (
	"fmt"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/turnmend/turnmend/internal/store/redistest"
)

const roomy = 64 << 20

// shelfACL is the rule that docs/configuration.md gives for a store with kept responses.
const shelfACL = "user app on >pw ~turnmend:* +eval +get +mget +set +del +exists +getrange +pttl +pexpire +select +ping +cluster|slots +command" +
	" +zadd +zrange +zrem +hget +hset +hdel +hincrby +info"

// A rack is one owner's view of a shelf under test.
type rack struct {
	Shelf
	t     testing.TB
	owner string
}

func (s *subject) rack(limit int64, lifetime time.Duration) rack {
	s.t.Helper()
	opened, err := s.openShelf(limit, lifetime)
	must(s.t, err)
	return rack{opened, s.t, "a credential"}
}

func (r rack) write(nodes ...Node) {
	r.t.Helper()
	must(r.t, r.Write(r.t.Context(), r.owner, nodes))
}

func (r rack) delete(keys ...string) {
	r.t.Helper()
	must(r.t, r.Delete(r.t.Context(), r.owner, keys))
}

func (r rack) read(key string, values int) Found {
	r.t.Helper()
	found, err := r.Read(r.t.Context(), r.owner, []Want{{Key: key, Values: values}})
	must(r.t, err)
	return found[0]
}

// want checks all that a key leads to.
func (r rack) want(key string, whole bool, values ...string) {
	r.t.Helper()
	if got := r.read(key, All); !reflect.DeepEqual(got, Found{Values: values, Whole: whole}) {
		r.t.Fatalf("%q leads to %.20q, whole %v; want %.20q, %v", key, got.Values, got.Whole, values, whole)
	}
}

// node returns a node whose value is its key in capitals.
func node(key, parent string) Node {
	return Node{Key: key, Parent: parent, Value: strings.ToUpper(key), Sum: 1}
}

// chain returns nodes named 0, 1, 2 and so on, each the parent of the next.
func chain(length, valueSize int) []Node {
	nodes := make([]Node, length)
	parent := ""
	for at := range nodes {
		nodes[at] = node(fmt.Sprint(at), parent)
		nodes[at].Value += strings.Repeat(" ", valueSize)
		parent = nodes[at].Key
	}
	return nodes
}

// A rackMaker returns an empty shelf.
type rackMaker func(t *testing.T, limit int64, lifetime time.Duration) rack

func TestShelfContract(t *testing.T) {
	t.Parallel()
	stores := func(location func(*testing.T) string) rackMaker {
		return func(t *testing.T, limit int64, lifetime time.Duration) rack {
			return open(t, location(t), key(1)).rack(limit, lifetime)
		}
	}
	prefixes := func(url string) rackMaker {
		made := 0
		return stores(func(*testing.T) string {
			made++
			return fmt.Sprintf("%s&prefix=turnmend:%d", redistest.Patient(url), made)
		})
	}
	for name, start := range map[string]func(*testing.T) rackMaker{
		"process": func(*testing.T) rackMaker {
			return func(t *testing.T, limit int64, lifetime time.Duration) rack {
				memory := NewMemoryShelf(limit, lifetime)
				t.Cleanup(memory.Clear)
				return rack{memory, t, "a credential"}
			}
		},
		"memory":    func(*testing.T) rackMaker { return stores(func(*testing.T) string { return "memory:" }) },
		"directory": func(*testing.T) rackMaker { return stores((*testing.T).TempDir) },
		"redis": func(t *testing.T) rackMaker {
			server := redistest.Start(t, redistest.Options{Password: "other", Config: []string{shelfACL}})
			return prefixes("redis://app:pw@" + server.Addr())
		},
		"valkey": func(t *testing.T) rackMaker {
			return prefixes(redistest.Start(t, redistest.Options{Program: "valkey-server"}).URL())
		},
		"cluster": func(t *testing.T) rackMaker { return prefixes(redistest.StartCluster(t).URL) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			newRack := start(t)
			for name, clause := range map[string]func(rack){
				"chains":    chainsAreReadNewestFirst,
				"pieces":    piecesBeginAValue,
				"long":      chainsMayBeLong,
				"gaps":      aGapEndsAChain,
				"ambiguous": twoSumsMakeAKeyAbsent,
				"owners":    ownersAreApart,
				"circles":   circlesEnd,
				"races":     writersSeeTheirOwnChains,
			} {
				t.Run(name, func(t *testing.T) { clause(newRack(t, roomy, long)) })
			}
			t.Run("eviction", func(t *testing.T) { theLeastRecentlyUsedGoFirst(t, newRack) })
			t.Run("expiry", func(t *testing.T) { nodesExpireUnlessRead(t, newRack) })
		})
	}
}

func chainsAreReadNewestFirst(r rack) {
	const odd = "a\x00{b}\xff\r\n"
	r.write()
	r.delete()
	r.write(Node{Key: odd}, node("b", odd))
	r.write(node("c", "b"), node("fork", "b"))
	got, err := r.Read(r.t.Context(), r.owner, []Want{
		{Key: "c"}, {Key: "c", Values: 1}, {Key: "none", Values: 1}, {Key: "fork", Values: 2}, {Key: "c", Values: All}, {Key: "", Values: 1},
	})
	want := []Found{
		{Whole: true}, {Values: []string{"C"}, Whole: true}, {}, {Values: []string{"FORK", "B"}, Whole: true}, {Values: []string{"C", "B", ""}, Whole: true}, {},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		r.t.Errorf("got %v, %v; want %v", got, err, want)
	}
	stamped, err := r.Read(r.t.Context(), r.owner, []Want{{Key: "c", Stamps: true}, {Key: "fork", Stamps: true}})
	if err != nil || len(stamped[0].Stamps) != 3 || stamped[0].Stamps[1] != stamped[1].Stamps[1] {
		r.t.Errorf("the stamps are %v, %v", stamped, err)
	}
	if got, err := r.Read(r.t.Context(), r.owner, nil); len(got) != 0 || err != nil {
		r.t.Errorf("no wants gave %v, %v", got, err)
	}
}

func piecesBeginAValue(r rack) {
	pieces := []Piece{NewPiece(r.owner, "one "), NewPiece(r.owner, "two ")}
	r.write(Node{Key: "a", Pieces: pieces, Value: "A"}, Node{Key: "b", Pieces: pieces[:1], Value: "B"})
	r.want("a", true, "one two A")
	r.delete("a")
	r.want("b", true, "one B")
}

func chainsMayBeLong(r rack) {
	nodes := chain(2000, 0)
	r.write(nodes...)
	var values []string
	for at := range nodes {
		values = append(values, nodes[len(nodes)-1-at].Value)
	}
	r.want("1999", true, values...)
}

func aGapEndsAChain(r rack) {
	r.write(node("a", ""), node("b", "a"), node("c", "b"), node("orphan", "none"))
	r.want("orphan", false, "ORPHAN")
	r.delete("a", "none")
	r.want("a", false)
	r.want("c", false, "C", "B")
	if r.read("c", 1).Whole {
		r.t.Error("a gap beyond the values that were wanted went unnoticed")
	}
	r.write(node("a", ""))
	r.want("c", true, "C", "B", "A")
}

func twoSumsMakeAKeyAbsent(r rack) {
	r.write(node("a", ""), node("b", "a"), node("a", ""))
	r.want("b", true, "B", "A")
	r.write(Node{Key: "a", Value: "other", Sum: 2})
	r.want("a", false)
	r.want("b", false, "B")
	r.delete("a")
	r.write(node("a", ""))
	r.want("a", false)
	r.write(Node{Key: "twice", Sum: 0}, Node{Key: "twice", Sum: 1})
	r.want("twice", false)
}

func ownersAreApart(r rack) {
	other := rack{r.Shelf, r.t, r.owner + "a"}
	r.write(node("ab", ""))
	other.want("ab", false)
	other.want("b", false) // the same letters as the first owner and key
	other.write(node("child", "ab"))
	other.want("child", false, "CHILD")
	other.write(Node{Key: "ab", Value: "theirs", Sum: 2})
	other.want("ab", true, "theirs")
	other.delete("ab")
	r.want("ab", true, "AB")
}

func circlesEnd(r rack) {
	r.write(node("self", "self"), node("a", "b"), node("b", "a"), node("tail", "a"))
	for _, key := range []string{"self", "a", "tail"} {
		if got := r.read(key, All); got.Whole || len(got.Values) > 4 {
			r.t.Errorf("%s leads to %d values, whole %v", key, len(got.Values), got.Whole)
		}
	}
}

func writersSeeTheirOwnChains(r rack) {
	var writers sync.WaitGroup
	for writer := range 8 {
		writers.Go(func() {
			owner := fmt.Sprint(writer)
			for at, next := range chain(10, writer) {
				failure := r.Write(r.t.Context(), owner, []Node{next})
				got, err := r.Read(r.t.Context(), owner, []Want{{Key: next.Key, Values: All}})
				if failure != nil || err != nil || !got[0].Whole || len(got[0].Values) != at+1 || got[0].Values[0] != next.Value {
					r.t.Errorf("writer %d read %v, %v, %v", writer, got, failure, err)
				}
			}
		})
	}
	writers.Wait()
}

func theLeastRecentlyUsedGoFirst(t *testing.T, newRack rackMaker) {
	value := strings.Repeat("v", 100_000)
	r := newRack(t, 450_000, long)
	write := func(key, parent string) {
		time.Sleep(2 * time.Millisecond) // uses are told apart by the clock
		r.write(Node{Key: key, Parent: parent, Value: value})
	}
	write("root", "")
	write("child", "root")
	write("idle", "")
	write("deleted", "")
	r.delete("deleted")
	for range 3 {
		write("rewritten", "")
	}
	r.read("child", 0)
	write("new", "")
	r.want("idle", false)
	r.want("rewritten", true, value)
	r.want("child", true, value, value)
	wantError(t, r.Write(t.Context(), r.owner, []Node{{Key: "huge", Value: strings.Repeat(value, 5)}}), "does not fit")
	r.want("new", true, value)
}

func nodesExpireUnlessRead(t *testing.T, newRack rackMaker) {
	// On a stalled machine a node may expire between two reads.
	for lifetime := 200 * time.Millisecond; lifetime < time.Minute; lifetime *= 2 {
		r := newRack(t, roomy, lifetime)
		r.write(node("root", ""), node("child", "root"), node("idle", ""), node("twice", ""), Node{Key: "twice", Sum: 2})
		for range 6 {
			time.Sleep(lifetime / 4)
			r.read("child", 0)
		}
		if r.read("root", 0).Whole {
			r.want("idle", false)
			r.write(node("twice", ""))
			r.want("twice", true, "TWICE")
			return
		}
	}
	t.Error("reading a child does not renew its parent")
}

func TestAShelfAndTheOtherValuesHaveACapEach(t *testing.T) {
	for _, location := range []string{"memory:", t.TempDir()} {
		s := openWith(t, location, Options{MaxBytes: 100_000})
		r := s.rack(100_000, long)
		checkpoint := strings.Repeat("c", 90_000)
		s.put("g", "k", checkpoint, time.Minute)
		for _, next := range chain(30, 10_000) {
			r.write(next)
		}
		s.wantLast("g", []string{"k"}, 0, checkpoint)
		if got := r.read("29", All); got.Whole || len(got.Values) > 10 {
			t.Errorf("%s holds %d nodes", location, len(got.Values))
		}
	}
}

func TestClosingAStoreClosesItsShelf(t *testing.T) {
	_, redis := startRedis(t)
	for _, location := range []string{"memory:", t.TempDir(), redis} {
		s := open(t, location, key(1))
		r := s.rack(roomy, long)
		must(t, s.Close())
		_, err := s.Shelf(roomy)
		wantError(t, err, "closed")
		_, err = r.Read(t.Context(), "owner", []Want{{Key: "a"}})
		wantError(t, err, "closed")
		wantError(t, r.Write(t.Context(), "owner", chain(1, 0)), "closed")
		wantError(t, r.Delete(t.Context(), "owner", []string{"a"}), "closed")
		if got := s.reports(); len(got) != 3 || !strings.HasPrefix(got[0], "read: ") || !strings.HasPrefix(got[2], "write: ") {
			t.Errorf("reported %q, want a read and two writes", got)
		}
	}
}

func TestANodeThatDoesNotOpenIsAbsent(t *testing.T) {
	_, redis := startRedis(t)
	for _, location := range []string{"memory:", t.TempDir(), redis} {
		s := open(t, location, key(1))
		r := s.rack(roomy, long)
		sealed := r.Shelf.(*sealedShelf)
		_, elsewhere, err := sealed.seal(r.owner, node("elsewhere", ""))
		must(t, err)
		for name, alter := range map[string]func(record) record{
			"flipped":  func(r record) record { r[len(r)-1] ^= 1; return r },
			"cut":      func(r record) record { return r[:recordHeader+1] },
			"empty":    func(record) record { return record{} },
			"newer":    func(r record) record { r[0]++; return r },
			"moved":    func(r record) record { return append(r[:recordHeader], elsewhere[recordHeader:]...) },
			"unlinked": func(r record) record { clear(r[parentOffset:recordHeader]); return r },
		} {
			id, stored, err := sealed.seal(r.owner, node(name, "root"))
			must(t, err)
			r.write(node("root", ""), node("child of "+name, name))
			must(t, sealed.nodes.put(t.Context(), []tag{id}, []record{alter(stored)}))
			r.want("child of "+name, false, strings.ToUpper("child of "+name))
			r.write(node(name, "root"))
			r.want(name, true, strings.ToUpper(name), "ROOT")
		}
		if got := s.reports(); len(got) != 4 || !strings.HasPrefix(got[0], "read: a stored value does not open") {
			t.Errorf("reported %q, want the four that have a header", got)
		}
	}
}

// wantVersion1 checks what the fixtures of version 1 hold.
func wantVersion1(r rack) {
	r.want("second", true, "SECOND", "FIRST")
	r.write(node("first", ""), node("twice", ""))
	r.want("first", true, "FIRST")
	r.want("twice", false)
}

func BenchmarkShelfRead(b *testing.B) {
	for name, location := range map[string]string{"directory": b.TempDir(), "redis": redistest.Patient(redistest.Start(b, redistest.Options{}).URL())} {
		r := open(b, location, key(1)).rack(roomy, long)
		r.write(chain(2000, 1000)...)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				r.read("1999", All)
			}
		})
	}
}
