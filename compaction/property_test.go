package compaction_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/internal/simulator"
	"github.com/turnmend/turnmend/internal/simulator/histories"
	"github.com/turnmend/turnmend/internal/testenv"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

// A conversation over every item type grows through several compactions of every kind.
func TestACompactedHistoryIsValidSmallerAndKeepsInstructionsAndState(t *testing.T) {
	methods := map[compaction.Method]int{}
	testenv.Property(t, func(t *rapid.T) {
		r := newRig(t)
		r.options.Window = rapid.IntRange(1500, 12_000).Draw(t, "window")
		h := histories.Valid(histories.Options{MinTurns: 3, MaxTurns: 8, Padding: 3000}).Draw(t, "history")
		accepted := func(request *responses.Request, purpose sanitize.Purpose) *responses.Request {
			mended, _ := sanitize.Apply(request, sanitize.Options{Purpose: purpose})
			if err := simulator.Validate([]byte(mended.String()), "openai", h.Knowledge); err != nil {
				t.Errorf("%v\n%s", err, outline(mended))
			}
			return mended
		}
		for range 5 {
			h = histories.Continued(h).Draw(t, "continued")
			whole, err := responses.Parse(string(h.Body()))
			if err != nil {
				t.Fatal(err)
			}
			turn := r.engine.Begin(context.Background(), whole, r.options)
			turn.Prepare(time.Minute)
			if err := turn.Fit(context.Background()); err != nil && !errors.Is(err, compaction.NoGain) {
				t.Fatal(err)
			}
			if done := turn.Advance(); done != nil {
				<-done
			}
			result := turn.Result()
			if result.Method == "" {
				continue
			}
			methods[result.Method]++
			short := accepted(turn.Request(), sanitize.Turn)
			if result.After >= result.Before || size(short) >= size(whole) {
				t.Fatalf("it is no smaller: %+v", result)
			}
			checkKept(t, whole, short)
		}
		for _, request := range r.requests {
			purpose := sanitize.Turn
			if strings.Contains(request.Items()[0].Raw(), "what follows is a record") {
				purpose = sanitize.Summary
			}
			accepted(request, purpose)
		}
	})
	if methods[compaction.Mask] == 0 || methods[compaction.Summary] == 0 {
		t.Errorf("only %v were tried", methods)
	}
}

func checkKept(t *rapid.T, whole, short *responses.Request) {
	var hasher responses.Hasher
	digests := func(request *responses.Request, keep func(*responses.Item) bool) (found []responses.Digest) {
		for _, it := range request.Items() {
			if keep(it) {
				found = append(found, hasher.Item(it))
			}
		}
		return found
	}
	mustStay := func(it *responses.Item) bool { return it.IsInstruction() || it.Kind.HoldsState }
	if !slices.Equal(digests(whole, mustStay), digests(short, mustStay)) {
		t.Fatalf("instructions or state changed:\n%s\n%s", outline(whole), outline(short))
	}
	said := digests(whole, (*responses.Item).IsUser)
	for _, digest := range digests(short, (*responses.Item).IsUser) {
		if !slices.Contains(said, digest) {
			t.Fatal("there is a user's message that the user did not write")
		}
	}
	if text := short.String(); strings.Contains(text, "no result was recorded") || strings.Contains(text, "unknown_tool") {
		t.Fatalf("the cut split a pair:\n%s\n%s", outline(whole), outline(short))
	}
}

func size(request *responses.Request) (tokens int) {
	for _, it := range request.Items() {
		item, _ := simulator.ParseItem([]byte(it.Raw()))
		tokens += simulator.Tokens(item)
		if it.Type == responses.ItemReference {
			tokens += 200 // for what it points at
		}
	}
	return tokens
}

func outline(request *responses.Request) string {
	lines := []string{"store:" + request.Get("store").Raw()}
	for _, it := range request.Items() {
		lines = append(lines, strings.Join(strings.Fields(it.Type+" "+it.Role+" "+it.ID+" "+it.CallID), ":"))
	}
	return strings.Join(lines, " ")
}
