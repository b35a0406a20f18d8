package heal

import (
	"context"
	"encoding/json"
	"hash/maphash"
	"slices"
	"sync"
	"time"

	"github.com/maypok86/otter/v2"
	"github.com/zeebo/xxh3"

	"github.com/turnmend/turnmend/responses"
)

const (
	formatVersion = 2
	storeKey      = "lessons" // the start of a scope's group, and the key of its own record
	maxWrites     = 64
	// maxWriteWait is how long a turn waits for a lesson to be stored. The write goes on.
	maxWriteWait    = 50 * time.Millisecond
	maxDecodedBytes = 16 << 20
)

// A Store keeps values by group and key.
type Store interface {
	Last(ctx context.Context, group string, keys []string) (int, []byte, error)
	Put(ctx context.Context, group, key string, value []byte, ttl time.Duration) error
}

// A Scope names whose lessons are meant.
type Scope struct {
	// Name is one tenant's use of one upstream, model and route.
	Name string
	// Conversation is from [ConversationOf].
	Conversation Conversation
}

// A Conversation holds the keys of a conversation's own record: a hash of its
// first item, and one of that with the model's first item, if it has one yet.
type Conversation [2]string

// ConversationOf returns the keys that all requests of a conversation share.
func ConversationOf(request *responses.Request) Conversation {
	var c Conversation
	var hasher responses.Hasher
	for _, it := range request.Items() {
		if it.IsInstruction() || it.Type == responses.AdditionalTools || c[0] != "" && !it.ByModel() {
			continue
		}
		digest := hasher.Item(it)
		if c[0] != "" {
			c[1] = c[0] + string(digest[:])
			break
		}
		c[0] = "c" + string(digest[:])
	}
	return c
}

func (c Conversation) keys() []string {
	return slices.DeleteFunc(c[:], func(key string) bool { return key == "" })
}

// A Book keeps lessons in a store. Those about ids and blobs are in a record of
// their conversation, so that they push no others out. When the store fails, turns heal again.
type Book struct {
	store   Store
	decoded *otter.Cache[xxh3.Uint128, record] // by the hash of the stored bytes
	crashes *otter.Cache[string, []crash]      // by the scope's name

	seed   maphash.Seed
	locks  [16]sync.Mutex // by scope: a write reads first
	slots  chan struct{}
	writes sync.WaitGroup
}

// NewBook returns a book in a store.
func NewBook(store Store) *Book {
	return &Book{
		store: store, seed: maphash.MakeSeed(), slots: make(chan struct{}, maxWrites),
		decoded: otter.Must(&otter.Options[xxh3.Uint128, record]{
			MaximumWeight: maxDecodedBytes,
			Weigher:       func(_ xxh3.Uint128, r record) uint32 { return uint32(r.bytes) },
		}),
		crashes: otter.Must(&otter.Options[string, []crash]{MaximumSize: 1 << 12}),
	}
}

type record struct {
	Version int     `json:"version"`
	Lessons Lessons `json:"lessons"`
	// Conversations is until when some conversation of the scope may have a record.
	// Most scopes have none, and their turns are spared the second read.
	Conversations time.Time `json:"conversations,omitzero"`

	bytes int
}

// Load returns the lessons of a scope and of its conversation.
func (b *Book) Load(ctx context.Context, scope Scope) Lessons {
	own, _ := b.read(ctx, scope.Name, storeKey)
	if time.Now().After(own.Conversations) {
		return own.Lessons
	}
	conversation, _ := b.read(ctx, scope.Name, scope.Conversation.keys()...)
	return slices.Concat(own.Lessons, conversation.Lessons)
}

// read returns the record at the last of keys that has one, without the lessons
// that have lapsed. It also reports whether that may be written: not when the
// store failed, or holds a newer release's lessons.
func (b *Book) read(ctx context.Context, name string, keys ...string) (record, bool) {
	at, value, err := b.store.Last(ctx, storeKey+name, keys)
	if at < 0 || err != nil {
		return record{}, err == nil
	}
	hash := xxh3.Hash128(value)
	stored, ok := b.decoded.GetIfPresent(hash)
	if !ok {
		if err := json.Unmarshal(value, &stored); err != nil || stored.Version < 1 || stored.Version > formatVersion {
			return record{}, stored.Version <= formatVersion
		}
		stored.bytes = len(value) + 512*len(stored.Lessons)
		b.decoded.Set(hash, stored)
	}
	if slices.ContainsFunc(stored.Lessons, Lesson.lapsed) {
		stored.Lessons = slices.DeleteFunc(slices.Clone(stored.Lessons), Lesson.lapsed)
	}
	return stored, true
}

// Apply stores an update. It waits briefly for new lessons, so that the
// client's next turn finds them, and not at all for renewals.
func (b *Book) Apply(scope Scope, update Update) {
	b.noteCrash(scope.Name, update)
	if len(update.Renew) > 0 {
		b.writeInBackground(scope, update.Renew, false)
	}
	if len(update.Learn) == 0 {
		return
	}
	select {
	case <-b.writeInBackground(scope, update.Learn, update.RulesBackOn):
	case <-time.After(maxWriteWait):
	}
}

// writeInBackground drops the lessons if too many writes are under way.
func (b *Book) writeInBackground(scope Scope, lessons Lessons, rulesBackOn bool) <-chan struct{} {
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
		b.write(scope, lessons, rulesBackOn)
	})
	return done
}

func (b *Book) write(scope Scope, lessons Lessons, rulesBackOn bool) {
	lock := &b.locks[maphash.String(b.seed, scope.Name)%uint64(len(b.locks))]
	lock.Lock()
	defer lock.Unlock()
	var ofScope, ofConversation Lessons
	for _, lesson := range lessons {
		lesson.Used = time.Now().UTC()
		if lesson.Conversation {
			ofConversation = append(ofConversation, lesson)
		} else {
			ofScope = append(ofScope, lesson)
		}
	}
	keys := scope.Conversation.keys()
	if len(keys) > 0 && (len(ofConversation) > 0 || rulesBackOn) {
		b.change(scope.Name, keys, func(r *record) bool {
			r.add(ofConversation, rulesBackOn)
			return true
		})
	}
	b.change(scope.Name, []string{storeKey}, func(r *record) bool {
		r.add(ofScope, rulesBackOn)
		// The extra day spares a write for most new conversations.
		flagged := len(ofConversation) > 0 && time.Until(r.Conversations) < conversationLifetime
		if flagged {
			r.Conversations = time.Now().UTC().Add(conversationLifetime + scopeLifetime)
		}
		return flagged || len(ofScope) > 0 || rulesBackOn
	})
}

// change reads a record and, if edit returns true, writes it under the last of keys.
func (b *Book) change(name string, keys []string, edit func(*record) bool) {
	r, writable := b.read(context.Background(), name, keys...)
	r.Version = formatVersion
	r.Lessons = slices.Clone(r.Lessons)
	if !writable || !edit(&r) {
		return
	}
	if value, err := json.Marshal(r); err == nil {
		_ = b.store.Put(context.Background(), storeKey+name, keys[len(keys)-1], value, conversationLifetime+scopeLifetime) // the store reports its failures
	}
}

func (r *record) add(lessons Lessons, rulesBackOn bool) {
	if rulesBackOn {
		r.Lessons = slices.DeleteFunc(r.Lessons, func(l Lesson) bool { return switchesRulesOff(l.Remedy) })
	}
	for _, lesson := range lessons {
		r.Lessons = r.Lessons.with(lesson)
	}
}

// Close waits for the writes in progress.
func (b *Book) Close() { b.writes.Wait() }
