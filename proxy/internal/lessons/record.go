package lessons

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/maypok86/otter/v2"
	"github.com/zeebo/xxh3"
)

const (
	formatVersion   = 4
	storeKey        = "lessons" // the start of a scope's group, and the key of its own record
	maxDecodedBytes = 16 << 20
	// tombstoneLifetime is far longer than any replica takes between reading a record and writing it.
	tombstoneLifetime = 10 * time.Minute
)

var errNewerFormat = errors.New("a newer release wrote these lessons")

// A Store keeps values by group and key.
type Store interface {
	Last(ctx context.Context, group string, keys []string) (int, []byte, error)
	Put(ctx context.Context, group, key string, value []byte, ttl time.Duration) error
}

// A record is the stored lessons of a scope, or of one of its conversations.
type record struct {
	Version int `json:"version"`
	Lessons Set `json:"lessons"`
	// Conversations is until when some conversation of the scope may have a record.
	// Most scopes have none, and their turns are spared the second read.
	Conversations time.Time `json:"conversations,omitzero"`

	bytes int
}

// records reads and writes records. Each read asks the store, so a change by
// another replica shows at once. Only the decoding is cached.
type records struct {
	store   Store
	decoded *otter.Cache[storedValue, record]
}

type storedValue struct {
	key  string
	hash xxh3.Uint128
}

func newRecords(store Store) records {
	return records{store, otter.Must(&otter.Options[storedValue, record]{
		MaximumWeight: maxDecodedBytes,
		Weigher:       func(_ storedValue, r record) uint32 { return uint32(r.bytes) },
	})}
}

// read returns the record at the last of keys that has one, without the lessons
// that have lapsed. A damaged record is empty. The caller must not change the lessons.
func (rs records) read(ctx context.Context, name string, keys ...string) (record, error) {
	at, value, err := rs.store.Last(ctx, storeKey+name, keys)
	if at < 0 || err != nil {
		return record{}, err
	}
	stored := storedValue{keys[at], xxh3.Hash128(value)}
	r, ok := rs.decoded.GetIfPresent(stored)
	if !ok {
		r, err = decode(keys[at], value)
		if err != nil {
			return record{}, err
		}
		rs.decoded.Set(stored, r)
	}
	if slices.ContainsFunc(r.Lessons, Lesson.lapsed) {
		r.Lessons = slices.DeleteFunc(slices.Clone(r.Lessons), Lesson.lapsed)
	}
	return r, nil
}

func decode(key string, value []byte) (record, error) {
	var r record
	damaged := json.Unmarshal(value, &r) != nil || r.Version < 1
	if r.Version > formatVersion {
		return record{}, errNewerFormat
	}
	if damaged {
		r = record{}
	}
	if r.Version < firstByContrast {
		r.Lessons = r.Lessons.withoutUnproven()
	}
	r.bytes = len(value) + 512*(len(r.Lessons)+1)
	for at, lesson := range r.Lessons {
		r.Lessons[at].ref = ref{key, lesson.subject()}
	}
	return r, nil
}

// change reads a record and, if edit returns true, writes it under the last of keys.
//
// The store has no compare-and-set, so this may write back a lesson that another
// replica has just deleted. A deletion leaves a tombstone first, and each writer
// looks for tombstones afterwards, so one of the two always removes the lesson last.
func (rs records) change(ctx context.Context, name string, keys []string, edit func(*record) bool) error {
	r, err := rs.read(ctx, name, keys...)
	if err != nil {
		return err
	}
	r.Version = formatVersion
	r.Lessons = slices.Clone(r.Lessons)
	if !edit(&r) {
		return nil
	}
	value, err := json.Marshal(r)
	if err != nil {
		return err
	}
	err = rs.store.Put(ctx, storeKey+name, keys[len(keys)-1], value, conversationLifetime+scopeLifetime)
	if err != nil || len(r.Lessons) == 0 {
		return err
	}
	tombstones := make([]string, len(r.Lessons))
	for at, lesson := range r.Lessons {
		tombstones[at] = tombstoneKey(lesson)
	}
	at, _, err := rs.store.Last(ctx, storeKey+name, tombstones)
	if at < 0 || err != nil {
		return err
	}
	return rs.remove(ctx, name, keys, r.Lessons[at])
}

// delete removes a lesson that was read from the store, for good.
func (rs records) delete(ctx context.Context, name string, lesson Lesson) error {
	err := rs.store.Put(ctx, storeKey+name, tombstoneKey(lesson), []byte("deleted"), tombstoneLifetime)
	if err != nil {
		return err
	}
	return rs.remove(ctx, name, []string{lesson.ref.key}, lesson)
}

func (rs records) remove(ctx context.Context, name string, keys []string, lesson Lesson) error {
	return rs.change(ctx, name, keys, func(r *record) bool { return r.remove(lesson) })
}

// tombstoneKey includes when the lesson was learnt, so that it can be learnt again.
func tombstoneKey(l Lesson) string {
	return fmt.Sprintf("deleted %x %d", l.ref.subject, l.learnt().UnixNano())
}

// add returns those of the lessons that are new to the record.
func (r *record) add(lessons Set, rulesBackOn bool) Set {
	if rulesBackOn {
		r.Lessons = slices.DeleteFunc(r.Lessons, func(l Lesson) bool { return SwitchesRulesOff(l.Remedy) })
	}
	var added Set
	for _, lesson := range lessons {
		known := r.Lessons.has(lesson.ref.subject)
		if lesson.isRenewal() && !known {
			continue // it was deleted after the turn had read it
		}
		r.Lessons = r.Lessons.with(lesson)
		if !known && r.Lessons.has(lesson.ref.subject) {
			added = append(added, lesson)
		}
	}
	return added
}

// remove reports whether the record had the lesson.
func (r *record) remove(lesson Lesson) bool {
	if !r.Lessons.has(lesson.ref.subject) {
		return false
	}
	r.Lessons = slices.DeleteFunc(r.Lessons, func(l Lesson) bool { return l.ref.subject == lesson.ref.subject })
	if lesson.Accepted > 0 && !r.Lessons.countDeleted() {
		r.Lessons = append(r.Lessons, Lesson{CountDeleted: true, Used: time.Now().UTC()})
	}
	return true
}
