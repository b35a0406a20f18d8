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
			mended, _ := sanitize.Mend(request, sanitize.Options{Purpose: purpose})
			if err := simulator.Validate([]byte(mended.String()), "openai", h.Knowledge); err != nil {
				t.Errorf("%v\n%s", err, outline(mended))
			}
			return mended
		}
		for range 4 {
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
			// The simulator counts a hidden screenshot like any picture, so its size may stay the same.
			if result.After >= result.Before || size(short) > size(whole) {
				t.Fatalf("it is no smaller: %+v, %d tokens became %d:\n%s\n%s", result, size(whole), size(short), outline(whole), outline(short))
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

// Each call goes as the client sent it, but for its id, or leaves together with its output.
func TestCompactionChangesNoCall(t *testing.T) {
	var stayed, left int
	testenv.Property(t, func(t *rapid.T) {
		r := newRig(t)
		r.options.Window = rapid.IntRange(1500, 6000).Draw(t, "window")
		h := histories.Valid(histories.Options{MinTurns: 3, MaxTurns: 5, Padding: 3000}).Draw(t, "history")
		whole, err := responses.Parse(string(h.Body()))
		if err != nil {
			t.Fatal(err)
		}
		turn := r.engine.Begin(context.Background(), whole, r.options)
		for _, cut := range []func(context.Context) error{turn.Fit, turn.GiveUp} { // the second gives another form
			if err := cut(context.Background()); err != nil && !errors.Is(err, compaction.NoGain) {
				t.Fatal(err)
			}
			if turn.Result().Method == "" {
				return
			}
			sent, forwarded := callsIn(whole), callsIn(turn.Request())
			for id, got := range forwarded {
				if got != sent[id] {
					t.Fatalf("%s was sent as\n%+v\nand forwarded as\n%+v", id, sent[id], got)
				}
			}
			stayed += len(forwarded)
			left += len(sent) - len(forwarded)
		}
	})
	if stayed == 0 || left == 0 {
		t.Errorf("%d calls stayed and %d left", stayed, left)
	}
}

type answeredCall struct {
	call    string // without its id
	outputs int
}

// callsIn returns a request's calls by call_id.
func callsIn(request *responses.Request) map[string]answeredCall {
	calls := map[string]answeredCall{}
	for _, it := range request.Items() {
		found := calls[it.CallID]
		if it.IsCall() {
			found.call += it.Without("id").Raw()
		}
		if it.IsOutput() {
			found.outputs++
		}
		if it.CallID != "" && found != (answeredCall{}) {
			calls[it.CallID] = found
		}
	}
	return calls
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
	// Later developer messages may yield to a summary. The leading ones may not.
	lead := slices.IndexFunc(whole.Items(), func(it *responses.Item) bool {
		return !it.IsInstruction() && it.Type != responses.AdditionalTools
	})
	all := func(*responses.Item) bool { return true }
	if !slices.Equal(digests(whole, all)[:lead], digests(short, all)[:lead]) {
		t.Fatalf("the lead changed:\n%s\n%s", outline(whole), outline(short))
	}
	summarised := strings.Contains(short.String(), "SUMMARY-")
	mustStay := func(it *responses.Item) bool {
		if it.IsInstruction() || it.Type == responses.ConfigurationUpdate {
			return !summarised
		}
		return it.Kind.HoldsState
	}
	if inForce(whole) != inForce(short) {
		t.Fatalf("in force was %s, and is %s", inForce(whole), inForce(short))
	}
	if !slices.Equal(digests(whole, mustStay), digests(short, mustStay)) {
		t.Fatalf("instructions or state changed:\n%s\n%s", outline(whole), outline(short))
	}
	uncut := func(it *responses.Item) bool { return it.IsUser() && !strings.Contains(it.Raw(), " here to fit]") }
	said := digests(whole, (*responses.Item).IsUser)
	for _, digest := range digests(short, uncut) {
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
