package simulation

import (
	"cmp"
	"fmt"
	"log"
	"slices"
	"strings"
	"sync/atomic"
)

// A server stands between a codec and the model, and does to a request what its nature says.
type server struct {
	nature
	model   *model
	archive *archive // stays empty unless it keeps history
	ambush  ambush
	trace   *log.Logger

	serial, summaries atomic.Int64
}

func newServer(n nature, trace *log.Logger) *server {
	return &server{nature: n, model: &model{readings: map[mark]reading{}}, archive: newArchive(), trace: trace}
}

// An outcome is a refusal, or a response and the mishap that it meets on its way out.
type outcome struct {
	refusal  *refusal
	response response
	mishap   mishap
}

func (s *server) serve(account string, r request) outcome {
	headings := headingsAsked(r)
	purpose := forTurn
	if headings != nil {
		purpose = forSummary
	}
	shown, refused := s.show(account, r)
	if refused != nil {
		s.trace.Printf("    server refuses a %s, %v: %s", purpose, outline(r), refused.Message)
		return outcome{refusal: refused}
	}
	met := s.ambush.spring(purpose, unavailable, overload, brokenStream, shortStream, errorThenCompleted)
	s.trace.Printf("    model reads a %s, %v %s", purpose, outline(shown), met)
	if met == unavailable || met == overload {
		return outcome{mishap: met}
	}
	var output []item
	if purpose == forSummary {
		s.summaries.Add(1)
		output = notes(shown, headings)
	} else {
		output = s.model.answer(shown, func() bool { return s.ambush.spring(forTurn, misnamedArgument) != "" })
	}
	reply := s.respond(shown, output)
	if s.has(keepsHistory) && r.stores() && met == "" {
		s.archive.keep(account, shown.Input, reply)
	}
	return outcome{response: reply, mishap: met}
}

// show returns the request as the model gets to see it.
func (s *server) show(account string, r request) (request, *refusal) {
	if s.has(ignoresParent) {
		r.Parent = ""
	}
	if s.has(dropsKinds) {
		r.Tools = slices.DeleteFunc(r.Tools, func(t tool) bool { return t.Type != toolFunction })
	}
	if refused := s.refuseItems(r.Input); refused != nil {
		return r, refused
	}
	history, refused := s.archive.resolve(account, r)
	if refused != nil {
		return r, refused
	}
	r.Input = history
	if refused := cmp.Or(s.refuseTools(r), s.refusePairs(history)); refused != nil {
		return r, refused
	}
	excess := size(r) - s.window
	if excess > 0 && !s.has(cutsSilently) {
		return r, s.overflow(size(r))
	}
	for excess > 0 && len(r.Input) > 1 {
		excess -= r.Input[0].size()
		r.Input = r.Input[1:]
	}
	return r, nil
}

var idPrefixes = map[string]string{typeMessage: "msg", typeReasoning: "rs", typeFunctionCall: "fc", typeCustomCall: "ctc", typePatchCall: "apc"}

// respond gives an output its ids and its counts.
func (s *server) respond(shown request, output []item) response {
	serial := s.serial.Add(1)
	number := serial
	if s.has(collidingIDs) {
		number %= 7
	}
	if s.has(reasons) {
		output = slices.Insert(output, 0, item{Type: typeReasoning, Summary: parts{}, Encrypted: "gAAAAA" + strings.Repeat("Qk", 450)})
	}
	counted := usage{Input: s.count(shown)}
	for at := range output {
		it := &output[at]
		it.ID = fmt.Sprintf("%s_%dx%d", idPrefixes[it.Type], number, at)
		if it.Type != typeReasoning {
			it.Status = "completed"
		}
		if it.isCall() {
			it.CallID = fmt.Sprintf("call_%dx%d", serial, at)
		}
		counted.Output += it.size()
	}
	counted.Total = counted.Input + counted.Output
	r := response{ID: fmt.Sprintf("resp_%d", number), Object: "response", Model: shown.Model, Status: "completed", Output: output, Usage: &counted}
	if s.has(keepsHistory) || s.has(claimsToStore) {
		r.Store = new(shown.stores())
		r.Parent = shown.Parent
	}
	return r
}

// count returns the input tokens that the server reports.
func (s *server) count(shown request) int {
	switch {
	case s.has(countsZero):
		return 0
	case s.has(countsConstant):
		return 1000
	case s.has(countsUncached):
		return size(request{Input: shown.Input[max(len(shown.Input)-1, 0):]})
	}
	return size(shown)
}

// An outline prints a request without its padding.
type outline request

func (o outline) String() string {
	var words []string
	for _, t := range callable(o.Tools) {
		words = append(words, t.Type+":"+t.identity())
	}
	for _, it := range o.Input {
		words = append(words, fmt.Sprint(cmp.Or(it.Role, it.Type), it.Reasoning.Effort, marksIn(it.text())))
	}
	return fmt.Sprintf("%d tokens, parent %q, effort %q, choice %q: %s", size(request(o)), o.Parent, o.Reasoning.Effort, o.ToolChoice, strings.Join(words, " "))
}
