package compaction

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"io"
	"time"

	"github.com/turnmend/turnmend/compaction/internal/cut"
	"github.com/turnmend/turnmend/responses"
)

// The notes on each chunk are stored, so that an attempt which fails half way,
// or on another replica, does not pay for the same chunks again.
const (
	notesGroup   = "notes" // in the store, followed by a scope
	notesVersion = 1
	notesLife    = time.Hour
)

type storedNotes struct {
	Version int    `json:"version"`
	Notes   string `json:"notes"`
}

// A reading summarises a head in portable requests, a chunk at a time. Each
// request updates the notes of the one before, or adds to them.
type reading struct {
	job      *job
	question question
	model    string
	replaced cut.Tokens // what the summary takes the place of
	notes    string
	done     cut.Tokens // of the items that the notes cover
}

// read returns the notes on all of the chunks. A chunk that is too long is halved.
func (r *reading) read(ctx context.Context, chunks *cut.Chunks) (string, error) {
	for chunks.More() {
		chunk, size := chunks.Current()
		notes, err := r.readChunk(ctx, chunk, size)
		if errors.Is(err, ErrTooLong) && chunks.Halve() {
			continue
		}
		if r.job.asksAgain(&r.question, err) {
			continue
		}
		if r.summaryModelDenied(ctx, err) {
			r.model = r.job.turn.model
			continue
		}
		if err != nil {
			return "", err
		}
		r.notes = notes
		r.question = r.question.following(notes)
		r.done += size
		chunks.Advance()
	}
	return r.notes, nil
}

func (r *reading) summaryModelDenied(ctx context.Context, err error) bool {
	return err != nil && r.model != r.job.turn.model && outcomeOf(ctx, err) == Rejected
}

func (r *reading) readChunk(ctx context.Context, chunk []*responses.Item, size cut.Tokens) (string, error) {
	t := r.job.turn
	items := []*responses.Item{responses.NewMessage("user", preamble)}
	if r.notes != "" {
		items = append(items, cut.SummaryMessage(r.notes))
	}
	items = append(items, chunk...)
	items = append(items, r.question.message())

	group := notesGroup + t.options.Scope
	key, secret := notesKey(r.model, items)
	var stored storedNotes
	_, value, _ := t.engine.store.Last(ctx, group, []string{key}) // renewing the claim finds out if the store is down
	value, _ = secret.unlock(value)                               // what does not open is asked for again
	if json.Unmarshal(value, &stored) == nil && stored.Version == notesVersion {
		return stored.Notes, nil
	}
	request := t.portableRequest(items, r.model)
	notes, err := r.job.call(ctx, request, r.question, true, min(r.replaced, r.done+size))
	if err != nil {
		return "", err
	}
	if value, err := json.Marshal(storedNotes{notesVersion, notes}); err == nil {
		_ = t.engine.store.Put(ctx, group, key, secret.lock(value), notesLife) // it only saves a later attempt's money
	}
	return notes, nil
}

// notesKey covers the model and the question too. Conversations can open with
// the same chunk, and each needs notes of the length that its own window allows.
func notesKey(model string, items []*responses.Item) (string, secret) {
	hash := sha256.New()
	_, _ = io.WriteString(hash, model) // a hash takes every write
	for _, it := range items {
		_, _ = io.WriteString(hash, it.Raw())
	}
	sum := hash.Sum(nil)
	return string(sum[:keySize]), secret(sum[keySize:])
}
