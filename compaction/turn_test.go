package compaction_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/responses"
)

func TestACheckpointIsFoundByContent(t *testing.T) {
	r := newRig(t)
	r.advance(chat(20))
	respelled := chat(22)
	for at, it := range respelled {
		respelled[at] = it.Without("type").With("status", `"completed"`).With("id", fmt.Sprintf(`"msg_%d"`, at))
	}
	edited := chat(22)
	edited[3] = say("Another answer.")
	newLead := slices.Concat([]*responses.Item{responses.NewMessage("developer", "Today is Friday.")}, chat(22))

	wantText(t, r.forwards(respelled), true, "SUMMARY-1.", `"msg_0"`)
	wantText(t, r.forwards(newLead), true, "SUMMARY-1.", "Friday")
	wantText(t, r.forwards(edited), false, "SUMMARY-")
	wantText(t, r.forwards(append(chat(19), say("A fork in the tail."), user("Go on."))), true, "SUMMARY-1.", "A fork in the tail.")
	wantText(t, r.forwards(slices.Concat(chat(16), []*responses.Item{say("A fork in the head.")}, chat(5))), false, "SUMMARY-")
	r.options.Scope = "another tenant"
	wantText(t, r.forwards(chat(22)), false, "SUMMARY-")
}

func TestMaskingComesFirstAndCallsNoModel(t *testing.T) {
	r := newRig(t)
	r.options.KeepTools = []string{"plan"}
	history := slices.Concat(toolLoop(2), step(100, "plan", 600), []*responses.Item{say("Prose stays.")}, toolLoop(18)[7:])
	turn := r.begin(history)
	turn.Prepare(time.Minute)
	r.wantOutcome(compaction.Committed, 0)
	forwarded := turn.Request().String()
	wantText(t, forwarded, false, "OUTPUT-0.", "rs_0", "fc_0")
	wantText(t, forwarded, true, "[turnmend: output hidden", "src/read0.go", "OUTPUT-100.", "Prose stays.", "OUTPUT-15.", "rs_17")
	if result := turn.Result(); result.Method != compaction.Mask || result.After > result.Before/2 {
		t.Errorf("got %+v", result)
	}
}

func TestNothingStartsEarlyOrForASmallGain(t *testing.T) {
	r := newRig(t)
	instructions := responses.NewMessage("developer", strings.Repeat("rule", window*6/10))
	for name, history := range map[string][]*responses.Item{
		"under half the window": toolLoop(15),
		"little to free":        slices.Concat([]*responses.Item{instructions}, chat(6)),
	} {
		if r.begin(history).Advance() != nil {
			t.Errorf("%s: work was started", name)
		}
	}
	r.options.Window = 0
	if turn := r.begin(chat(500)); turn.Advance() != nil || !turn.Fits() {
		t.Error("with no window, something was done")
	}
}

func TestTheEstimateFollowsTheProvidersCount(t *testing.T) {
	r := newRig(t)
	if r.begin(chat(11)).Due() {
		t.Fatal("it is due by our own guess")
	}
	r.begin(chat(10)).Sent().Accepted(12_000) // twice the guess
	if turn := r.begin(chat(11)); !turn.Due() || turn.Result().After < 13_000 || turn.Result().After > 13_400 {
		t.Errorf("got %+v", turn.Result())
	}
	picture := responses.NewItem(`{"role":"user","content":[{"type":"input_image","image_url":"data:image/png;base64,` + strings.Repeat("A", 1<<20) + `"}]}`)
	if !r.begin(append(chat(1), picture)).Fits() {
		t.Error("a picture was counted by its base64")
	}
}

func TestTheSummaryRequestContinuesTheForwardedOne(t *testing.T) {
	const copied = `"instructions":"Be brief.","tools":[{"type":"function","name":"f"}],"reasoning":{"effort":"low"},"prompt_cache_key":"k",`
	r := newRig(t)
	sent := request(t, copied+`"text":{"format":{"type":"json_object"}},"max_output_tokens":5,"background":true,"tool_choice":"required",`, chat(20))
	<-r.engine.Begin(t.Context(), sent, r.options).Advance()
	got := r.requests[0]
	if want := `{"model":"m",` + copied + `"tool_choice":"none","store":false,"stream":true}`; got.Without("input").String() != want {
		t.Errorf("got  %s\nwant %s", got.Without("input"), want)
	}
	items := got.Items()
	if request(t, "", items[:len(items)-1]).String() != request(t, "", chat(17)[:34]).String() {
		t.Error("its input is not the turn's head and one message")
	}
}

func TestAnEarlierSummaryIsUpdated(t *testing.T) {
	r := newRig(t)
	r.advance(chat(20))
	r.advance(chat(40))
	wantText(t, r.requests[1].String(), true, "SUMMARY-1.", "Answer 20.")
	wantText(t, r.forwards(chat(41)), true, "SUMMARY-2.", "Question 0.", "Question 30.", "Answer 39.")
	wantText(t, r.forwards(chat(41)), false, "SUMMARY-1.", "Answer 30.")
}

func TestAColdHistoryIsReadInChunksThatFit(t *testing.T) {
	const realWindow = window / 2
	r := newRig(t)
	read := ""
	r.reply = func(_ context.Context, request *responses.Request) (string, error) {
		if len(request.String()) > 4*realWindow {
			return "", compaction.ErrTooLong
		}
		for _, it := range request.Items()[1 : len(request.Items())-1] {
			if text := responses.Text(it.Get("content")); !strings.Contains(text, "SUMMARY-") {
				read += text
			}
		}
		wantText(t, request.String(), false, `"tools"`, "gAAAA")
		return "", nil
	}
	essay := strings.Repeat("é long essay ", 9000)
	history := slices.Concat(toolLoop(3), []*responses.Item{say(essay)}, chat(60))
	turn := r.engine.Begin(t.Context(), request(t, `"tools":[{"type":"function","name":"f"}],`, history), r.options)
	if err := turn.Fit(t.Context()); err != nil {
		t.Fatal(err)
	}
	wantText(t, read, true, essay)
	for n := range 60 {
		wantText(t, read+turn.Request().String(), true, fmt.Sprintf("Answer %d.", n))
	}
	wantText(t, r.requests[len(r.requests)-1].String(), true, "SUMMARY-")
}

func TestUsersMessagesAreKeptFirstAndNewestWithinABudget(t *testing.T) {
	r := newRig(t)
	var history []*responses.Item
	for n := range 16 {
		history = append(history, user(fmt.Sprintf("Wish %d. ", n)+strings.Repeat("more", 1000)), say("Yes."))
	}
	history = append(history, user("Last."))
	r.advance(history)
	wantText(t, r.forwards(history), true, "Wish 0.", "Wish 12.", "Wish 13.", "Wish 15.")
	wantText(t, r.forwards(history), false, "Wish 1.", "Wish 10.")
}

func TestATailThatCannotFitIsCutInTheMiddle(t *testing.T) {
	r := newRig(t)
	turn := r.begin(append(toolLoop(2), step(2, "run", 3*window)...))
	if err := turn.Fit(t.Context()); err != nil || turn.Result().Method != compaction.Trim || r.calls() > 0 {
		t.Fatalf("got %v, %+v", err, turn.Result())
	}
	wantText(t, turn.Request().String(), true, "OUTPUT-2.", "bytes were cut here", "END-2.")
	if turn.Result().After < window/2 {
		t.Errorf("it cut more than it had to: %+v", turn.Result())
	}
}

func TestAUsersOwnWordsAreNeverCutToFit(t *testing.T) {
	r := newRig(t)
	if err := r.begin(append(chat(5), user(strings.Repeat("word", 2*window)))).Fit(t.Context()); !errors.Is(err, compaction.NoGain) || r.calls() > 0 {
		t.Errorf("got %v after %d calls", err, r.calls())
	}
}

func TestAnOverflowTeachesTheWindow(t *testing.T) {
	r := newRig(t)
	r.options.Window = 0
	r.begin(chat(30)).Sent().Accepted(18_000)
	turn := r.begin(chat(31))
	if learnt, err := turn.Overflowed(t.Context(), 0, 0); err != nil || learnt.Tokens != 18_000 || turn.Result().After > 9000 {
		t.Fatalf("learnt %v, %v, %+v", learnt, err, turn.Result())
	}
	// The same request overflows again, now with a stated limit: another replica must find the second checkpoint.
	if learnt, err := turn.Overflowed(t.Context(), 1500, 0); err != nil || learnt.Tokens != 1500 || turn.Result().After > 1500 {
		t.Fatalf("learnt %v, %v, %+v", learnt, err, turn.Result())
	}
	other := replica(t, r.store)
	other.options.Window = 0
	if other.forwards(chat(31)) != turn.Request().String() {
		t.Error("the replica forwards something else")
	}
}

func TestCompactAnswersAtOnceFromACheckpoint(t *testing.T) {
	r := newRig(t)
	r.advance(chat(20))
	short, usage, err := r.begin(append(chat(21), responses.NewItem(`{"type":"compaction_trigger"}`))).Compact(t.Context())
	if err != nil || r.calls() != 1 || usage.Input == 0 || !short[len(short)-1].IsUser() {
		t.Fatalf("got %v, %+v after %d calls", err, usage, r.calls())
	}
	wantText(t, request(t, "", short).String(), true, "SUMMARY-1.", "Question 21.")
}
