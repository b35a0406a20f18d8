// Package lessons remembers what providers' answers have taught, so that the
// next turn does not fail first. A [Book] stores lessons, lists them for the
// operator and deletes them. A turn loads its [Set], and ends with an [Update].
package lessons

import (
	"container/list"
	"context"
	"hash/maphash"
	"slices"
	"sync"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/turnmend/turnmend/diagnostics"
)

const (
	maxWrites = 64
	// maxWriteWait is how long a turn waits for a lesson to be stored. The write goes on.
	maxWriteWait = 50 * time.Millisecond
)

// A Book keeps lessons in a store. Those about ids and blobs are in a record of
// their conversation, so that they push no others out. When the store fails, turns heal again.
type Book struct {
	records  records
	register register
	options  BookOptions
	crashes  *otter.Cache[string, []crash] // by the scope's name

	seed   maphash.Seed
	locks  [16]sync.Mutex // by scope: a write reads first
	slots  chan struct{}
	writes sync.WaitGroup
}

// BookOptions say how a book shows its lessons. Both are required.
type BookOptions struct {
	// Hash returns a short keyed hash of a text's first 32 bytes, the same on every replica.
	Hash func(string) string
	// OnLearnt is called for each lesson that is new to the store, once it is stored.
	OnLearnt func(requestID string, lesson diagnostics.Lesson)
}

// NewBook returns a book in a store.
func NewBook(store Store, options BookOptions) *Book {
	return &Book{
		records: newRecords(store), register: register{elements: map[address]*list.Element{}}, options: options,
		crashes: otter.Must(&otter.Options[string, []crash]{MaximumSize: 1 << 12}),
		seed:    maphash.MakeSeed(), slots: make(chan struct{}, maxWrites),
	}
}

// Load returns the lessons of a scope and of its conversation, or those of them that can be read.
func (b *Book) Load(ctx context.Context, scope Scope) Set {
	own, _ := b.records.read(ctx, scope.Name, storeKey)
	lessons := own.Lessons
	if time.Now().Before(own.Conversations) {
		conversation, _ := b.records.read(ctx, scope.Name, scope.Conversation.keys()...)
		lessons = slices.Concat(lessons, conversation.Lessons)
	}
	b.register.meet(scope, lessons)
	return lessons
}

// Apply stores an update that came of a request. It waits briefly for new
// lessons, so that the client's next turn finds them, and not at all for renewals.
func (b *Book) Apply(scope Scope, requestID string, update Update) {
	b.noteCrash(scope.Name, update)
	b.register.noteApplied(scope, update.applied)
	if len(update.Renew) > 0 {
		b.writeInBackground(write{scope: scope, requestID: requestID, lessons: update.Renew})
	}
	if len(update.Learn) == 0 {
		return
	}
	select {
	case <-b.writeInBackground(write{scope, requestID, update.Learn, update.confirmed, update.RulesBackOn}):
	case <-time.After(maxWriteWait):
	}
}

// A write is lessons on their way to the store.
type write struct {
	scope       Scope
	requestID   string
	lessons     Set
	replaced    Set // of the conversation
	rulesBackOn bool
}

// writeInBackground drops the lessons if too many writes are under way.
func (b *Book) writeInBackground(w write) <-chan struct{} {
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
		lock := b.lockOf(w.scope.Name)
		lock.Lock()
		defer lock.Unlock()
		_ = b.write(context.Background(), w) // the store reports its failures
	})
	return done
}

func (b *Book) lockOf(name string) *sync.Mutex {
	return &b.locks[maphash.String(b.seed, name)%uint64(len(b.locks))]
}

func (b *Book) write(ctx context.Context, w write) error {
	var ofScope, ofConversation Set
	for _, lesson := range w.lessons {
		if lesson.Conversation {
			ofConversation = append(ofConversation, lesson)
		} else {
			ofScope = append(ofScope, lesson)
		}
	}
	if err := b.writeScope(ctx, w, ofScope, len(ofConversation) > 0); err != nil {
		return err
	}
	keys := w.scope.Conversation.keys()
	changesConversation := len(ofConversation) > 0 || len(w.replaced) > 0 || w.rulesBackOn
	if len(keys) == 0 || !changesConversation {
		return nil
	}
	ofConversation = ofConversation.stamped(keys[len(keys)-1])
	var added Set
	err := b.records.change(ctx, w.scope.Name, keys, func(r *record) bool {
		for _, lesson := range w.replaced {
			r.remove(lesson)
		}
		added = r.add(ofConversation, w.rulesBackOn)
		return true
	})
	if err == nil {
		b.announce(w, added)
	}
	return err
}

// writeScope changes the scope's own record, which also says whether its conversations have any.
func (b *Book) writeScope(ctx context.Context, w write, lessons Set, hasConversation bool) error {
	var added Set
	err := b.records.change(ctx, w.scope.Name, []string{storeKey}, func(r *record) bool {
		added = r.add(lessons.stamped(storeKey), w.rulesBackOn)
		// The extra day spares a write for most new conversations.
		flagged := hasConversation && time.Until(r.Conversations) < conversationLifetime
		if flagged {
			r.Conversations = time.Now().UTC().Add(conversationLifetime + scopeLifetime)
		}
		return flagged || len(lessons) > 0 || w.rulesBackOn
	})
	if err == nil {
		b.announce(w, added)
	}
	return err
}

func (b *Book) announce(w write, added Set) {
	b.register.meet(w.scope, added)
	for _, lesson := range added {
		b.options.OnLearnt(w.requestID, b.describe(newEntry(w.scope, &lesson), lesson))
	}
}

// Close waits for the writes in progress.
func (b *Book) Close() { b.writes.Wait() }
