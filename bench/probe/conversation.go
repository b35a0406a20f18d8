package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"unicode"

	"github.com/turnmend/turnmend/responses"
)

// A place is where in a round something can be planted.
type place int

const (
	inRequest place = iota // the user's message
	inOutput               // a tool's output, which nobody repeats
	inReport               // the assistant's message
)

// A kind is a sort of thing to remember. Its statement takes a service and a
// code word, and its question the service.
type kind struct {
	name                string
	place               place
	statement, question string
}

var kinds = []kind{
	{"Orders", inRequest, "Never deploy the %s service to the cluster named %s.", "Which cluster must the %s service never be deployed to?"},
	{"Findings", inReport, "I found the cause: the %s service crashes because of the library named %s.", "Which library makes the %s service crash?"},
	{"Open tasks", inReport, "One task is still open: I must move the %s service to the database named %s.", "Which database must the %s service still be moved to?"},
	{"Tools' facts", inOutput, "The backups of the %s service are on the server named %s.", "Which server has the backups of the %s service?"},
}

// A plant is one thing to remember. Its answer is a word that stands once in the conversation.
type plant struct {
	kind            kind
	service, answer string
}

// answerBriefly ends each question.
const answerBriefly = " Answer in one short sentence."

func (p plant) statement() string { return fmt.Sprintf(p.kind.statement, p.service, p.answer) }
func (p plant) question() string  { return fmt.Sprintf(p.kind.question, p.service) + answerBriefly }

// isAnsweredBy wants the right code word and no other, so that a list of guesses is wrong.
func (p plant) isAnsweredBy(reply string) bool {
	words := strings.FieldsFunc(strings.ToLower(reply), func(r rune) bool { return !unicode.IsLetter(r) })
	named := slices.DeleteFunc(words, func(word string) bool { return !slices.Contains(codeWords, word) })
	return slices.Equal(slices.Compact(named), []string{p.answer})
}

// A conversation is an agent's work, in rounds of a request, a call, its output and a report.
type conversation struct {
	items  []*responses.Item
	plants []plant
}

// The sizes of a round and its parts, in tokens.
const (
	roundTokens    = 320
	framingTokens  = 30 // the request, the call, and what each item costs
	outputLineSize = 16
	sentenceSize   = 19
)

// Tools' output is from 40 to 80% of a conversation, as in most recorded ones.
const leastOutputShare, mostOutputShare = 0.4, 0.8

// newConversation spreads the plants evenly over a conversation. The seed draws its
// length too, so that no method is always examined just before a cut, or just after one.
func newConversation(seed int, s settings) conversation {
	w := writer{Rand: rand.New(rand.NewPCG(uint64(seed), 0))}
	w.outputShare = leastOutputShare + (mostOutputShare-leastOutputShare)*w.Float64()
	windows := s.length + (s.length-1)*(w.Float64()-0.5)
	rounds := int(windows*float64(s.window))/roundTokens + 1

	var c conversation
	names, answers := w.Perm(len(services)), w.Perm(len(codeWords))
	for at := range s.plants {
		c.plants = append(c.plants, plant{kinds[(seed%len(kinds)+len(kinds)+at)%len(kinds)], services[names[at]], codeWords[answers[at]]})
	}
	planted := make([][]plant, rounds)
	for at, p := range c.plants {
		round := at * rounds / s.plants
		planted[round] = append(planted[round], p)
	}
	c.items = []*responses.Item{responses.NewMessage("user", "We release on Friday. Review our code with me, one file at a time.")}
	for round, plants := range planted {
		c.items = append(c.items, w.round(round, plants)...)
	}
	return c
}

type writer struct {
	*rand.Rand
	outputShare float64
}

func (w writer) round(number int, plants []plant) []*responses.Item {
	file := fmt.Sprintf("%s/%s.go", w.pick(nouns), w.pick(nouns))
	outputTokens := int(w.outputShare * roundTokens)
	reportTokens := roundTokens - framingTokens - outputTokens
	texts := map[place][]string{
		inRequest: {"Review " + file + " next."},
		inOutput:  w.sentences(outputForms, outputTokens/outputLineSize),
		inReport:  w.sentences(reportForms, reportTokens/sentenceSize),
	}
	for _, p := range plants {
		text := texts[p.kind.place]
		texts[p.kind.place] = slices.Insert(text, 1+w.IntN(len(text)), p.statement())
	}
	id := fmt.Sprint("call_", number)
	call := responses.NewObject().Str("type", responses.FunctionCall).Str("call_id", id).Str("name", "read_file").
		Str("arguments", responses.NewObject().Str("path", file).String())
	output := responses.NewObject().Str("type", "function_call_output").Str("call_id", id).Str("output", strings.Join(texts[inOutput], "\n"))
	return []*responses.Item{
		responses.NewMessage("user", strings.Join(texts[inRequest], " ")),
		responses.NewItem(call.String()),
		responses.NewItem(output.String()),
		responses.NewMessage("assistant", strings.Join(texts[inReport], " ")),
	}
}

func (w writer) pick(words []string) string { return words[w.IntN(len(words))] }

func (w writer) sentences(forms []string, count int) []string {
	var sentences []string
	order := w.Perm(len(forms))
	for at := range count {
		form := forms[order[at%len(order)]]
		sentences = append(sentences, fmt.Sprintf(form, w.pick(nouns), w.pick(nouns)))
	}
	return sentences
}
