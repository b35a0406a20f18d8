package admin

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/turnmend/turnmend/diagnostics"
)

const talkID = "cv_0123456789ab"

// longTalk records 40 turns with a window of 100,000. A mask comes at the 20th, and a summary at the 32nd.
func longTalk(client string) *scene {
	s := newScene()
	for n := 1; n <= 40; n++ {
		turn := &diagnostics.ConversationTurn{
			Time: time.Now(), RequestID: fmt.Sprint("tm_", n), Tenant: "t1", Kind: diagnostics.KindTurn, Outcome: diagnostics.OK,
			Parties:  diagnostics.Parties{Upstream: "a", Client: client, Model: "gpt-5"},
			TurnSize: diagnostics.TurnSize{Sent: 4000 * n, Forwarded: 4000 * n, Counted: true, Window: 100_000, Items: 3 * n},
		}
		if n >= 20 {
			turn.Compaction, turn.Covered, turn.Forwarded = "mask", 50, turn.Sent-45_000
		}
		if n >= 32 {
			turn.Compaction, turn.Covered, turn.Forwarded = "summary", 88, turn.Sent-105_000
		}
		switch n {
		case 5:
			turn.Outcome, turn.Healed, turn.Repairs = diagnostics.Healed, "unsupported_parameter", "missing_output=1"
		case 9:
			turn.Outcome, turn.Failure, turn.Counted = diagnostics.Rejected, "rate_limit", false
		case 32:
			turn.Stalled = 4200 * time.Millisecond
		}
		s.Conversations().Record("owner", talkID, turn)
	}
	s.Conversations().Learnt("tm_5", diagnostics.Lesson{Effect: "Removes temperature."})
	s.lessons = fixedLessons{list: []diagnostics.Lesson{
		{Upstream: "a", Model: "gpt-5", Tenant: "t1", Effect: "Removes top_p."},
		{Upstream: "a", Model: "gpt-5", Tenant: "t2", Effect: "Removes another tenant's."},
	}}
	return s
}

func TestAConversationsPageSaysWhatWasCut(t *testing.T) {
	s := longTalk("codex")
	const page = "/conversations/" + talkID
	wantText(t, s.section(page, "lead"), "This history was cut 2 times", "40 turns", "saw 55,000 of ≈160,000 tokens",
		"≈270,000 tokens from being sent in 6 turns that could have gone whole", "15 turns would have failed", "1 turn waited", "1 turn failed")
	wantText(t, s.section(page, "cuts"), "Turn 32 summary ≈128,000 23,000", "up to item 88 of 96", "Turn 20 mask")
	wantText(t, s.section(page, "turns"), "Waited 4.2 s", "Failed: rate_limit", "Repaired: missing_output=1", "Learnt: Removes temperature.")
	wantText(t, s.section(page, "lessons"), "Removes top_p.")
	wantNoText(t, s.section(page, "lessons"), "another tenant")
}

func TestAConversationsPageNamesWhoElseShortenedIt(t *testing.T) {
	s := newScene()
	const page = "/conversations/" + talkID
	record := func(id string, items int) {
		s.Conversations().Record("owner", talkID, &diagnostics.ConversationTurn{RequestID: id, Outcome: diagnostics.OK, TurnSize: diagnostics.TurnSize{Items: items}})
	}
	record("tm_1", 30)
	wantText(t, s.section(page, "lead"), "turnmend cut nothing from this history", "The window is not known")
	record("tm_2", 10)
	wantText(t, s.load(page).Body.String(), "the client sent a shorter history", "20 items fewer")
	s.Upstream("a").Truncated("tm_2", "m")
	wantText(t, s.load(page).Body.String(), "The server seems to have read only a part of this history", "by the server")
}

func TestWaysToAConversation(t *testing.T) {
	s := longTalk("codex")
	failed := limited
	failed.RequestID, failed.Conversation = "tm_9", talkID
	s.send(1, "codex", failed)
	base := serve(t, Options{Monitor: s.Monitor})
	for _, path := range []string{"/", "/?request_id=tm_9", "/?request_id=tm_1"} { // the last was served as it came
		if !strings.Contains(get(t, base+path, nil).body, `href="conversations/`+talkID+`"`) {
			t.Errorf("%s has no link", path)
		}
	}
	for _, path := range []string{"/?request_id=+" + talkID, "/conversations/tm_1"} {
		wantText(t, get(t, base+path, nil).body, "This history was cut 2 times")
	}
	unknown := get(t, base+"/conversations/cv_typo", nil)
	wantText(t, unknown.body, "does not know that conversation", "cv_typo", "Another replica", "Back to the status page")
	guarded := get(t, serve(t, Options{Monitor: s.Monitor, Token: func() string { return "secret" }})+"/conversations/"+talkID, nil)
	if unknown.status != http.StatusNotFound || guarded.status != http.StatusUnauthorized {
		t.Errorf("an unknown id gives %d, and no token %d", unknown.status, guarded.status)
	}
}

// The colours show only if the policy lets the style sheet in.
func TestBrowserDrawsAConversation(t *testing.T) {
	base := serve(t, Options{Monitor: longTalk("codex").Monitor})
	picture := newTab(t).open(base + "/conversations/" + talkID).picture()
	pixels := map[uint32]int{}
	size := picture.Bounds().Size()
	for i := range size.X * size.Y {
		pixels[rgb(picture, i%size.X, i/size.X)]++
	}
	if forwarded, window := pixels[0x1f7fc0], pixels[0xd55e00]; forwarded < 20_000 || window < 800 {
		t.Errorf("the columns cover %d pixels, and the window %d", forwarded, window)
	}
}

func TestBrowserFitsAConversationOnAPhone(t *testing.T) {
	base := serve(t, Options{Monitor: longTalk(`<b id="injected">` + strings.Repeat("long", 50)).Monitor})
	b := newTab(t).open(base + "/conversations/" + talkID)
	b.fitsAPhone()
	if b.eval(`document.querySelectorAll("#injected").length`) != "0" {
		t.Error("the page has an element from outside")
	}
}
