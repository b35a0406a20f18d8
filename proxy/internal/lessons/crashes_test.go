package lessons_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/internal/simulator"
	"github.com/turnmend/turnmend/proxy/internal/lessons"
	"github.com/turnmend/turnmend/responses"
)

const standIn = "no result was recorded"

var (
	serverError     = rejection.Read(500, []byte("Internal error."))
	crashOnStandIns = refusing(serverError, standIn)
)

func unanswered(t *testing.T, opening string) *responses.Request {
	return parse(t, nil, simulator.User(opening), simulator.Call("call_1", "run", "{}"), simulator.User("Go on."))
}

// tries describes the sends of a client's tries of one request.
func tries(t *testing.T, book *lessons.Book, request *responses.Request, answers ...provider) string {
	var described []string
	for _, answer := range answers {
		var sends []string
		for _, body := range turn(t, book, request, answer) {
			if body == request.String() {
				sends = append(sends, "own")
			} else {
				sends = append(sends, "edited")
			}
		}
		described = append(described, strings.Join(sends, "+"))
	}
	return strings.Join(described, " ")
}

func TestThirdTryAfterTwoCrashesIsTheClientsOwn(t *testing.T) {
	down := refusing(serverError)
	loading := refusing(rejection.Read(503, []byte("Loading model")))
	needsOutput := func(body string) (rejection.Rejection, bool) { return noOutput, !strings.Contains(body, standIn) }
	for name, c := range map[string]struct {
		answers []provider
		want    string
	}{
		"our edit is the cause": {[]provider{crashOnStandIns, crashOnStandIns, crashOnStandIns, crashOnStandIns}, "edited edited own own"},
		"one crash":             {[]provider{down, acceptAll, acceptAll}, "edited edited edited"},
		"an outage that ends":   {[]provider{down, down, needsOutput, needsOutput}, "edited edited own+edited edited"},
		"an outage that lasts":  {[]provider{down, down, down, down}, "edited edited own edited"},
		"a model that loads":    {[]provider{loading, loading, acceptAll, acceptAll}, "edited edited edited edited"},
		"a rate limit":          {[]provider{refusing(limited), refusing(limited), acceptAll}, "edited edited edited"},
	} {
		t.Run(name, func(t *testing.T) {
			same(t, tries(t, newBook(new(shelf)), unanswered(t, "a"), c.answers...), c.want)
		})
	}
}

func TestCrashesLeaveAnotherConversationAlone(t *testing.T) {
	book := newBook(new(shelf))
	tries(t, book, unanswered(t, "a"), crashOnStandIns, crashOnStandIns)
	same(t, tries(t, book, unanswered(t, "b"), acceptAll), "edited")
	same(t, tries(t, book, unanswered(t, "a"), crashOnStandIns), "own")
	same(t, tries(t, book, unanswered(t, "b"), acceptAll), "edited")
}

func TestCrashesAreForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		book := newBook(new(shelf))
		tries(t, book, unanswered(t, "a"), crashOnStandIns, crashOnStandIns)
		time.Sleep(11 * time.Minute)
		same(t, tries(t, book, unanswered(t, "a"), acceptAll), "edited")
	})
}

func TestCrashOnAnUneditedRequestIsNotRemembered(t *testing.T) {
	book := newBook(new(shelf))
	turn(t, book, parse(t, nil, simulator.User("Hi")), refusing(serverError))
	same(t, book.Crashes(scope), nil)
}
