package lessons_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/internal/simulator"
	"github.com/turnmend/turnmend/proxy/internal/heal"
	"github.com/turnmend/turnmend/proxy/internal/lessons"
	"github.com/turnmend/turnmend/responses"
)

// A provider returns its rejection of a body, and whether it has one.
type provider func(body string) (rejection.Rejection, bool)

func acceptAll(string) (rejection.Rejection, bool) { return rejection.Rejection{}, false }

// refusing returns a provider that rejects the bodies which hold all of some texts.
func refusing(r rejection.Rejection, texts ...string) provider {
	return func(body string) (rejection.Rejection, bool) {
		for _, text := range texts {
			if !strings.Contains(body, text) {
				return rejection.Rejection{}, false
			}
		}
		return r, true
	}
}

// turn goes through one turn of the tenant as the proxy does, and returns the bodies that it sent.
func turn(t *testing.T, book *lessons.Book, request *responses.Request, answer provider) []string {
	scope := lessons.Scope{Name: scope.Name, Conversation: lessons.ConversationOf(request)}
	s := heal.NewSession(heal.Setup{Kind: diagnostics.KindTurn, Lessons: book.Load(t.Context(), scope), Crashes: book.Crashes(scope)})
	history := heal.History{Own: request, Base: request, OwnFits: true}
	same(t, s.Start(history, heal.NoFallback), nil)
	if s.KeepsCrashing() {
		s.StartWithout(history)
	}
	var sent []string
	for again := true; again; {
		sent = append(sent, s.Next().Request.String())
		r, rejected := answer(s.Next().Request.String())
		if !rejected {
			s.Accepted(false)
			break
		}
		again = s.Rejected(r, true).SendsAgain()
	}
	update, _ := s.Finish()
	book.Apply(scope, "request", update)
	book.Close()
	return sent
}

// goesAsItIs checks that no lesson touches a request.
func goesAsItIs(t *testing.T, book *lessons.Book, request *responses.Request) {
	t.Helper()
	same(t, turn(t, book, request, acceptAll), []string{request.String()})
}

var badBlob = refusing(rejectionOf("", "The encrypted content for item rs_1 could not be verified."), "foreign")

func withBlob(t *testing.T, opening, blob string, later ...item) *responses.Request {
	items := []item{simulator.User(opening), simulator.Reasoning("rs_1", blob), simulator.Say("Hi").With("id", "msg_1"), simulator.User("Go on.")}
	return parse(t, nil, append(items, later...)...)
}

func TestSamplingLessonCoversOnlyItsEffort(t *testing.T) {
	at := func(effort, opening string) *responses.Request {
		return parse(t, fields{"temperature": 0.2, "reasoning": fields{"effort": effort}}, simulator.User(opening))
	}
	book := newBook(new(shelf))
	answer := refusing(unsupported("temperature"), "temperature", "high")
	same(t, len(turn(t, book, at("high", "a"), answer)), 2)
	same(t, len(turn(t, book, at("high", "b"), answer)), 1)
	goesAsItIs(t, book, at("none", "c"))
	goesAsItIs(t, book, parse(t, fields{"temperature": 0.2}, simulator.User("d")))
}

func TestRejectedPairLeavesEitherAlone(t *testing.T) {
	book := newBook(new(shelf))
	answer := refusing(rejectionOf("", "`temperature` and `top_p` cannot both be specified for this model. Please use only one."), "temperature", "top_p")
	both := parse(t, fields{"temperature": 0.2, "top_p": 0.9}, simulator.User("a"))
	healed := both.Without("top_p").String()
	same(t, turn(t, book, both, answer), []string{both.String(), healed})
	same(t, turn(t, book, both, answer), []string{healed})
	goesAsItIs(t, book, parse(t, fields{"temperature": 0.2}, simulator.User("b")))
	goesAsItIs(t, book, parse(t, fields{"top_p": 0.9}, simulator.User("c")))
}

func TestLessonAboutAValueCoversOnlyThatValue(t *testing.T) {
	at := func(effort string) *responses.Request {
		return parse(t, fields{"reasoning": fields{"effort": effort}}, simulator.User(effort[:1]))
	}
	book := newBook(new(shelf))
	answer := refusing(rejectionOf("reasoning.effort", "Unsupported value: 'minimal' is not supported with this model. Supported values are: 'low' and 'high'."), "minimal")
	same(t, len(turn(t, book, at("minimal"), answer)), 2)
	same(t, len(turn(t, book, at("minimal"), answer)), 1)
	goesAsItIs(t, book, at("high"))
}

func TestLessonAboutBlobsStaysWithItsConversation(t *testing.T) {
	book := newBook(new(shelf))
	same(t, len(turn(t, book, withBlob(t, "a", "foreign"), badBlob)), 2)
	next := turn(t, book, withBlob(t, "a", "foreign", simulator.Reasoning("rs_2", "fresh"), simulator.Say("Yes").With("id", "msg_2"), simulator.User("More.")), badBlob)
	if len(next) != 1 || !strings.Contains(next[0], "fresh") {
		t.Errorf("the next turn sent %s", next)
	}
	goesAsItIs(t, book, withBlob(t, "b", "foreign"))
}

func TestGuessedSizeLimitStaysWithItsConversation(t *testing.T) {
	withImage := func(opening string) *responses.Request {
		return parse(t, nil, simulator.User(opening), showing("https://example.com/"+strings.Repeat("large", 400)), simulator.Say("Hi"), simulator.User("Go on."))
	}
	book := newBook(new(shelf))
	answer := refusing(rejection.Read(413, []byte("Request Entity Too Large")), "large")
	same(t, len(turn(t, book, withImage("a"), answer)), 2)
	same(t, len(turn(t, book, withImage("a"), answer)), 1)
	goesAsItIs(t, book, withImage("b"))
}

func showing(url string) item {
	return item{"role": "user", "content": []fields{{"type": "input_image", "image_url": url}}}
}

func TestSeventyConversationsEvictNothing(t *testing.T) {
	for name, opening := range map[string]func(int) string{
		"each with its own opening": func(at int) string { return fmt.Sprint("Task ", at) },
		"all with one opening":      func(int) string { return "Hello" },
	} {
		t.Run(name, func(t *testing.T) {
			book := newBook(new(shelf))
			seeded := parse(t, fields{"seed": 1}, simulator.User("Hi"))
			noSeed := refusing(unsupported("seed"), "seed")
			same(t, len(turn(t, book, seeded, noSeed)), 2)
			for _, sends := range []int{2, 1, 1} {
				for at := range 70 {
					same(t, len(turn(t, book, withBlob(t, opening(at), fmt.Sprint("foreign", at)), badBlob)), sends)
				}
			}
			same(t, len(turn(t, book, seeded, noSeed)), 1)
		})
	}
}

func TestLessonAboutAProviderLapsesAfterADayUsedOrNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		book := newBook(new(shelf))
		request := parse(t, fields{"seed": 1}, simulator.User("Hi"))
		answer := refusing(unsupported("seed"), "seed")
		for range 2 { // the provider says it again
			same(t, len(turn(t, book, request, answer)), 2)
			time.Sleep(day - time.Minute)
			same(t, len(turn(t, book, request, answer)), 1)
			time.Sleep(2 * time.Minute)
		}
		goesAsItIs(t, book, request)
	})
}

func TestLessonAboutAConversationLastsWhileItIsUsed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		book := newBook(new(shelf))
		used, idle := withBlob(t, "used", "foreign"), withBlob(t, "idle", "foreign")
		turn(t, book, used, badBlob)
		turn(t, book, idle, badBlob)
		for range 4 {
			time.Sleep(6 * day)
			same(t, len(turn(t, book, used, badBlob)), 1)
		}
		goesAsItIs(t, book, idle)
		time.Sleep(7*day + time.Minute)
		goesAsItIs(t, book, used)
	})
}

func TestScopeWithNoConversationLessonsCostsOneRead(t *testing.T) {
	store := new(shelf)
	book := newBook(store)
	learn(book, dropping("seed"))
	store.reads = 0
	book.Load(t.Context(), scope)
	same(t, store.reads, 1)
}
