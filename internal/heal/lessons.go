package heal

import (
	"context"
	"encoding/json"
	"hash/maphash"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

// Bounds on the lessons of one scope. The least recently used go first.
const (
	lifetime   = 7 * 24 * time.Hour
	renewAfter = 24 * time.Hour // a lesson in use is stored again this often
	maxLessons = 64
	maxMarks   = 1 << 14
)

const (
	formatVersion = 1
	storeKey      = "lessons"
	maxWrites     = 64
	// patience is how long a turn waits for a lesson to be stored. The write goes on.
	patience = 50 * time.Millisecond
)

// A Lesson is something that a provider's answer taught us.
type Lesson struct {
	Remedy sanitize.Remedy `json:"remedy,omitzero"`
	// Window is the model's context window. A Guess is not renewed by use, so
	// that one which is too low does not last for ever.
	Window int  `json:"window,omitempty"`
	Guess  bool `json:"guess,omitempty"`
	// NoCompaction: the provider does not serve this route's compaction protocol.
	NoCompaction bool `json:"no_compaction,omitempty"`
	// RejectsLate: the provider has taken longer to reject a stream than its opening is held.
	RejectsLate bool      `json:"rejects_late,omitempty"`
	Used        time.Time `json:"used"`
}

func (l Lesson) marks() int {
	return len(l.Remedy.IDs) + len(l.Remedy.Blobs) + len(l.Remedy.Calls) + len(l.Remedy.Attachments)
}

// Lessons are those of one scope, the most recently used last.
type Lessons []Lesson

// Remedies returns the remedies among the lessons.
func (l Lessons) Remedies() []sanitize.Remedy {
	var remedies []sanitize.Remedy
	for _, lesson := range l {
		if lesson.Window == 0 && !lesson.NoCompaction && !lesson.RejectsLate {
			remedies = append(remedies, lesson.Remedy)
		}
	}
	return remedies
}

// Window returns the learnt context window, or 0.
func (l Lessons) Window() int {
	if at := slices.IndexFunc(l, func(lesson Lesson) bool { return lesson.Window > 0 }); at >= 0 {
		return l[at].Window
	}
	return 0
}

// NoCompaction reports whether the provider is known not to compact on this route.
func (l Lessons) NoCompaction() bool {
	return slices.ContainsFunc(l, func(lesson Lesson) bool { return lesson.NoCompaction })
}

// RejectsLate reports whether a stream's opening is worth holding for longer.
func (l Lessons) RejectsLate() bool {
	return slices.ContainsFunc(l, func(lesson Lesson) bool { return lesson.RejectsLate })
}

// DueForRenewal returns the ageing lessons that a request has just made use of.
// One that switches rules off, or gives up on the provider's own compaction,
// is left to expire: the provider may have changed.
func (l Lessons) DueForRenewal(request *responses.Request, findings []sanitize.Finding) Lessons {
	var due Lessons
	for _, lesson := range l {
		if time.Since(lesson.Used) > renewAfter && (lesson.Window > 0 && !lesson.Guess || lesson.Remedy.Bears(request, findings)) {
			due = append(due, lesson)
		}
	}
	return due
}

// with returns the lessons after a new one, which replaces any that it repeats
// or contradicts.
func (l Lessons) with(lesson Lesson) Lessons {
	if lesson.marks() > maxMarks {
		return l
	}
	l = slices.DeleteFunc(l, func(old Lesson) bool {
		old.Used = lesson.Used
		return lesson.Window > 0 && old.Window > 0 || reflect.DeepEqual(old, lesson)
	})
	l = append(l, lesson)
	total := 0
	for at := len(l) - 1; at >= 0; at-- {
		if total += l[at].marks(); total > maxMarks || len(l)-at > maxLessons {
			return l[at+1:]
		}
	}
	return l
}

// A Store keeps values by group and key.
type Store interface {
	Last(ctx context.Context, group string, keys []string) (int, []byte, error)
	Put(ctx context.Context, group, key string, value []byte, ttl time.Duration) error
}

// A Book keeps lessons in a store. A scope names one tenant's use of one
// upstream, model and route. When the store fails, turns heal again.
type Book struct {
	store  Store
	seed   maphash.Seed
	locks  [16]sync.Mutex // by scope: a write reads first
	slots  chan struct{}
	writes sync.WaitGroup
}

// NewBook returns a book in a store.
func NewBook(store Store) *Book {
	return &Book{store: store, seed: maphash.MakeSeed(), slots: make(chan struct{}, maxWrites)}
}

type record struct {
	Version int     `json:"version"`
	Lessons Lessons `json:"lessons"`
}

// Recall returns a scope's lessons.
func (b *Book) Recall(ctx context.Context, scope string) Lessons {
	lessons, _ := b.read(ctx, scope)
	return lessons
}

// read also reports whether the scope may be written: not when the store
// failed, or holds a newer release's lessons.
func (b *Book) read(ctx context.Context, scope string) (Lessons, bool) {
	at, value, err := b.store.Last(ctx, storeKey+scope, []string{storeKey})
	if at < 0 || err != nil {
		return nil, err == nil
	}
	var stored record
	if err := json.Unmarshal(value, &stored); err != nil || stored.Version != formatVersion {
		return nil, stored.Version <= formatVersion
	}
	return slices.DeleteFunc(stored.Lessons, func(l Lesson) bool { return time.Since(l.Used) > lifetime }), true
}

// Learn adds lessons, or renews them. With rulesBackOn it first forgets those
// that switched rules off.
func (b *Book) Learn(scope string, lessons Lessons, rulesBackOn bool) {
	select {
	case <-b.write(scope, lessons, rulesBackOn):
	case <-time.After(patience):
	}
}

// Renew restarts the lifetime of lessons, without waiting.
func (b *Book) Renew(scope string, lessons Lessons) { b.write(scope, lessons, false) }

func (b *Book) write(scope string, lessons Lessons, rulesBackOn bool) <-chan struct{} {
	done := make(chan struct{})
	select {
	case b.slots <- struct{}{}:
	default:
		close(done)
		return done
	}
	b.writes.Go(func() {
		defer func() { <-b.slots }()
		defer close(done)
		lock := &b.locks[maphash.String(b.seed, scope)%uint64(len(b.locks))]
		lock.Lock()
		defer lock.Unlock()
		known, writable := b.read(context.Background(), scope)
		if rulesBackOn {
			known = slices.DeleteFunc(known, func(l Lesson) bool { return len(l.Remedy.Off) > 0 })
		}
		for _, lesson := range lessons {
			if lesson.Used = time.Now().UTC(); lesson.Remedy.ServerCall == "" { // that call is answered once
				known = known.with(lesson)
			}
		}
		if value, err := json.Marshal(record{formatVersion, known}); err == nil && writable {
			_ = b.store.Put(context.Background(), storeKey+scope, storeKey, value, lifetime) // the store reports its failures
		}
	})
	return done
}

// Close waits for the writes in progress.
func (b *Book) Close() { b.writes.Wait() }
