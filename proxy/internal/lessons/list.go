package lessons

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/turnmend/turnmend/diagnostics"
)

const listReaders = 16 // read from the store at once

// List describes the lessons that this process has met, and that the store still
// holds: those about providers, then conversations, then counts, the newest of each first.
// Cut reports that there may be more.
func (b *Book) List(ctx context.Context) (lessons []diagnostics.Lesson, cut bool, err error) {
	entries, cut := b.register.entries()
	stored, err := b.readAll(ctx, entries)
	if err != nil {
		return nil, false, err
	}
	var listed [sections][]diagnostics.Lesson
	for at, e := range entries {
		lesson, found := stored[at].find(e.subject)
		if !found {
			b.register.forget(e.address)
			continue
		}
		listed[e.section] = append(listed[e.section], b.describe(e, lesson))
	}
	for _, section := range listed {
		slices.SortFunc(section, func(x, y diagnostics.Lesson) int {
			return cmp.Or(y.Learnt.Compare(x.Learnt), strings.Compare(x.ID, y.ID))
		})
	}
	return slices.Concat(listed[:]...), cut, nil
}

// readAll returns the lessons in each entry's record.
func (b *Book) readAll(ctx context.Context, entries []entry) ([]Set, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	stored := make([]Set, len(entries))
	var readers sync.WaitGroup
	for first := range listReaders {
		readers.Go(func() {
			for at := first; at < len(entries) && ctx.Err() == nil; at += listReaders {
				r, err := b.records.read(ctx, entries[at].scope, entries[at].key)
				if err != nil && !errors.Is(err, errNewerFormat) { // this release applies none of those
					stop(err)
				}
				stored[at] = r.Lessons
			}
		})
	}
	readers.Wait()
	return stored, context.Cause(ctx)
}

// Delete removes a lesson that List shows from the store, and describes it.
func (b *Book) Delete(ctx context.Context, id string) (deleted diagnostics.Lesson, found bool, err error) {
	entries, _ := b.register.entries()
	at := slices.IndexFunc(entries, func(e entry) bool { return b.idOf(e.address) == id })
	if at < 0 {
		return diagnostics.Lesson{}, false, nil
	}
	e := entries[at]
	lock := b.lockOf(e.scope)
	lock.Lock()
	defer lock.Unlock()
	r, err := b.records.read(ctx, e.scope, e.key)
	lesson, found := r.Lessons.find(e.subject)
	if !found {
		return diagnostics.Lesson{}, false, err
	}
	if err := b.records.delete(ctx, e.scope, lesson); err != nil {
		return diagnostics.Lesson{}, false, err
	}
	b.register.forget(e.address)
	return b.describe(e, lesson), true, nil
}

// idOf is keyed, since an address is made from a credential and from a conversation's first items.
func (b *Book) idOf(at address) string {
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %q %d", at.scope, at.key, at.subject))
	return b.options.Hash(string(digest[:]))
}

func (b *Book) describe(e entry, lesson Lesson) diagnostics.Lesson {
	return diagnostics.Lesson{
		ID: b.idOf(e.address), Upstream: e.owner.Upstream, Model: diagnostics.Printable(e.owner.Model), Tenant: b.options.Hash(e.owner.Tenant),
		Kind: lesson.kind(), Effect: lesson.effect(), Reason: lesson.Reason, Conversation: e.section == aboutConversations,
		Learnt: toSecond(lesson.learnt()), Lapses: toSecond(lesson.lapses()), LastApplied: toSecond(e.applied),
	}
}

func toSecond(t time.Time) time.Time { return t.UTC().Truncate(time.Second) }
