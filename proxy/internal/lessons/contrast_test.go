package lessons_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/internal/simulator"
	"github.com/turnmend/turnmend/responses"
)

func TestClashIsALessonAboutThePair(t *testing.T) {
	book := newBook(new(shelf))
	thinking := fields{"reasoning": fields{"effort": "high"}, "tools": []fields{simulator.Tool("run")}}
	forced := parse(t, thinking.With("tool_choice", "required"), simulator.User("a"))
	answer := refusing(rejectionOf("", "Thinking may not be enabled when tool_choice forces tool use."), "required", "effort")
	same(t, len(turn(t, book, forced, answer)), 2)
	same(t, len(turn(t, book, forced, answer)), 1)
	goesAsItIs(t, book, parse(t, thinking.With("tool_choice", "auto"), simulator.User("b")))
}

func TestEditInVainIsUndoneAndNotLearnt(t *testing.T) {
	book := newBook(new(shelf))
	request := parse(t, fields{"seed": 1}, simulator.User("a"), simulator.Say("Hi").With("mood", "fine"), simulator.User("And?"))
	turn(t, book, request, refusing(unsupported("seed"), "mood"))
	goesAsItIs(t, book, parse(t, fields{"seed": 1}, simulator.User("b")))
}

func TestSlowDownloadTeachesNothing(t *testing.T) {
	const url = "https://pictures.example/shed.png"
	book := newBook(new(shelf))
	request := parse(t, nil, showing(url), simulator.Say("A shed."), simulator.User("And?"))
	same(t, len(turn(t, book, request, refusing(rejectionOf("url", "Timeout while downloading "+url), url))), 2)
	goesAsItIs(t, book, request)
}

func TestRemedyReachesOtherConversationsOnlyAfterAnAcceptance(t *testing.T) {
	book := newBook(new(shelf))
	seeded := func(opening string) *responses.Request { return parse(t, fields{"seed": 1}, simulator.User(opening)) }
	turn(t, book, seeded("a"), func(body string) (rejection.Rejection, bool) {
		if strings.Contains(body, "seed") {
			return unsupported("seed"), true
		}
		return unsupported("model"), true
	})
	goesAsItIs(t, book, seeded("b"))
	for _, opening := range []string{"a", "b"} {
		same(t, turn(t, book, seeded(opening), acceptAll), []string{seeded(opening).Without("seed").String()})
	}
	same(t, len(list(t, book)), 1)
}

func TestPlainestFormStaysInItsConversationAndNarrows(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		book := newBook(new(shelf))
		odd := func(opening string) *responses.Request {
			top := fields{"seed": 1, "visibility": "private", "reasoning": fields{"effort": "high"}}
			return parse(t, top, simulator.User(opening).With("mood", "fine"), item{"role": "assistant", "content": ""}, simulator.User("And?"))
		}
		answer := refusing(rejectionOf("", "Computer says no."), "mood")
		for _, sends := range []int{2, 1} {
			same(t, len(turn(t, book, odd("a"), answer)), sends)
		}
		goesAsItIs(t, book, odd("b"))
		var sent []string
		for _, sends := range []int{1, 1, 2, 1, 1} { // hints, items, fields and empty messages are each doubted once
			time.Sleep(2 * time.Minute)
			sent = turn(t, book, odd("a"), answer)
			same(t, len(sent), sends)
		}
		same(t, sent[0], strings.Replace(odd("a").String(), `"mood":"fine",`, "", 1))
		listed(t, book, "Sends the plainest form: only the spec's fields.")
	})
}

func TestPolicyPermissionAndQuotaGetNoPlainestForm(t *testing.T) {
	for _, code := range []string{"content_policy_violation", "permission_denied", "insufficient_quota"} {
		refusal := rejection.Read(400, []byte(`{"error":{"code":"`+code+`","message":"No."}}`))
		same(t, len(turn(t, newBook(new(shelf)), parse(t, fields{"seed": 1}, simulator.User("a")), refusing(refusal))), 1)
	}
}
