package heal_test

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/internal/simulator"
	"github.com/turnmend/turnmend/proxy/internal/heal"
	"github.com/turnmend/turnmend/proxy/internal/lessons"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

func unsupported(param string) rejection.Rejection {
	return rejectionOf(param, "Unsupported parameter: '"+param+"' is not supported with this model.")
}

var (
	strange  = rejectionOf("", "Stand-ins went out of fashion on Tuesday.")
	noOutput = rejectionOf("", "No tool output found for function call call_1.")
	overflow = rejectionOf("", "This model's maximum context length is 8000 tokens. However, you requested 9000 tokens.")
	limited  = rejection.Read(429, []byte("Rate limit reached."))
	noRoute  = rejection.Read(404, []byte("404 page not found"))
)

// describe names an update's lessons in a few words each.
func describe(update lessons.Update) string {
	var words []string
	for _, l := range update.Learn {
		switch {
		case l.NoCompaction:
			words = append(words, "no_compaction")
		case l.IsPlainest():
			words = append(words, "plainest")
		case l.RejectsLate:
			words = append(words, "rejects_late")
		case len(l.Remedy.Off) > 0:
			words = append(words, "off:"+l.Remedy.Off[0])
		case len(l.Remedy.Params) > 0:
			words = append(words, "drop:"+l.Remedy.Params[0])
		case len(l.Remedy.Edits) > 0:
			words = append(words, string(l.Remedy.Edits[0].Op)+":"+l.Remedy.Edits[0].Path)
		default:
			words = append(words, "remedy")
		}
	}
	if update.RulesBackOn {
		words = append(words, "rules_back_on")
	}
	return strings.Join(words, " ")
}

func learnt(s *heal.Session) string {
	update, _ := s.Finish()
	return describe(update)
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %.500s\nwant %.500s", fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want))
	}
}

// damaged returns a history with three hints, and a call that has no output.
func damaged(t *testing.T) heal.History {
	request := parse(t, fields{"temperature": 0, "seed": 1, "top_k": 2}, simulator.User("GOAL"), simulator.Call("call_1", "run", "{}"), simulator.User("Go on."))
	return heal.History{Own: request, Base: request, OwnFits: true}
}

func TestSessionDecides(t *testing.T) {
	type rejections = []rejection.Rejection
	ruleOff := lessons.Set{{Remedy: sanitize.Remedy{Off: []string{"missing_output"}}}}
	for name, c := range map[string]struct {
		setup    heal.Setup
		fallback heal.Fallback
		billed   bool
		answers  rejections // the send after these is accepted
		actions  string
		learnt   string
	}{
		"accepted at once":       {},
		"a remedy that works":    {answers: rejections{unsupported("seed")}, actions: "resent", learnt: "drop:seed"},
		"more faults than sends": {answers: rejections{unsupported("seed"), unsupported("top_k"), unsupported("temperature")}, actions: "resent resent relayed", learnt: "drop:seed drop:top_k"},
		"a remedy in vain":       {answers: rejections{unsupported("seed"), unsupported("seed")}, actions: "resent reverted", learnt: "off:missing_output"},
		"no remedy is known":     {answers: rejections{strange}, actions: "reverted", learnt: "off:missing_output"},
		"a revert in vain":       {answers: rejections{strange, noOutput}, actions: "reverted resent", learnt: "plainest"},
		"nothing helps":          {answers: rejections{strange, noOutput, strange}, actions: "reverted resent relayed"},
		"a revert is limited":    {answers: rejections{strange, limited}, actions: "reverted relayed"},
		"a rule is needed again": {setup: heal.Setup{Lessons: ruleOff}, answers: rejections{noOutput}, actions: "resent", learnt: "remedy rules_back_on"},
		"not about the request":  {answers: rejections{limited}, actions: "relayed"},
		"billed":                 {billed: true, answers: rejections{unsupported("seed")}, actions: "relayed"},
		"report mode":            {setup: heal.Setup{Report: true}, answers: rejections{unsupported("seed")}, actions: "relayed"},
		"repairs are skipped":    {setup: heal.Setup{NoRepairs: true}, answers: rejections{unsupported("seed")}, actions: "relayed"},
		"a server error":         {answers: rejections{rejection.Read(500, []byte("Out of memory."))}, actions: "relayed"},
		"overflow, no compactor": {answers: rejections{overflow}, actions: "relayed"},
		"our summary":            {setup: heal.Setup{Kind: diagnostics.KindOwnSummary}, answers: rejections{unsupported("seed"), strange}, actions: "resent resent"},
		"no such route":          {setup: heal.Setup{Kind: diagnostics.KindCompact}, fallback: heal.FallBackIfUnable, answers: rejections{noRoute}, actions: "answered"},
		"a compactor objects":    {setup: heal.Setup{Kind: diagnostics.KindCompact}, fallback: heal.FallBackIfUnable, answers: rejections{strange}, actions: "reverted"},
		"a stranger objects":     {setup: heal.Setup{Kind: diagnostics.KindCompact}, fallback: heal.FallBackOnAnyFault, answers: rejections{strange}, actions: "answered"},
		"a stranger is limited":  {setup: heal.Setup{Kind: diagnostics.KindCompact}, fallback: heal.FallBackOnAnyFault, answers: rejections{limited}, actions: "relayed"},
	} {
		t.Run(name, func(t *testing.T) {
			if c.setup.Kind == "" {
				c.setup.Kind = diagnostics.KindTurn
			}
			s := heal.NewSession(c.setup)
			same(t, s.Start(damaged(t), c.fallback), nil)
			var actions []string
			goesOn := true
			for _, r := range c.answers {
				decision := s.Rejected(r, !c.billed)
				goesOn = decision.SendsAgain()
				if decision.Step == heal.RelayPrevious {
					decision.Action = "previous"
				}
				actions = append(actions, string(decision.Action))
			}
			if goesOn {
				s.Accepted(false)
			}
			same(t, strings.Join(actions, " "), c.actions)
			same(t, learnt(s), c.learnt)
		})
	}
}

func TestSessionSendsAgainAfterAnOverflowOnlyIfTheRequestIsShorter(t *testing.T) {
	for _, shortened := range []bool{true, false} {
		history := damaged(t)
		history.Compactable = true
		s := heal.NewSession(heal.Setup{Kind: diagnostics.KindTurn})
		same(t, s.Start(history, heal.NoFallback), nil)
		same(t, s.Rejected(overflow, true), heal.Decision{Action: diagnostics.Compacted, Step: heal.Compact})
		if shortened {
			history.Base = history.Own.WithItems(history.Own.Items()[2:])
		}
		same(t, s.Compacted(history).SendsAgain(), shortened)
	}
}

func TestSessionLowersAnOutputCapThatDoesNotFit(t *testing.T) {
	sum := func(input int) rejection.Rejection {
		return rejectionOf("", fmt.Sprintf("This model's maximum context length is 40000 tokens. "+
			"However, you requested %d tokens (%d in the messages, 32000 in the completion).", input+32_000, input))
	}
	for name, c := range map[string]struct {
		setup   heal.Setup
		answer  rejection.Rejection
		action  diagnostics.Action
		nextCap int
	}{
		"the input fits":          {answer: sum(10_000), action: diagnostics.Resent, nextCap: 29_984},
		"just enough room":        {answer: sum(35_984), action: diagnostics.Resent, nextCap: 4000},
		"too little room":         {answer: sum(35_985), action: diagnostics.Compacted, nextCap: 32_000},
		"the input does not fit":  {answer: sum(41_000), action: diagnostics.Compacted, nextCap: 32_000},
		"a total that is no sum":  {answer: rejectionOf("", "request (42000 tokens) exceeds the available context size (40000 tokens)"), action: diagnostics.Compacted, nextCap: 32_000},
		"no numbers":              {answer: rejectionOf("", "Your input exceeds the context window of this model."), action: diagnostics.Compacted, nextCap: 32_000},
		"an overflow is to relay": {setup: heal.Setup{NoCompaction: true}, answer: sum(10_000), action: diagnostics.Relayed, nextCap: 32_000},
	} {
		t.Run(name, func(t *testing.T) {
			request := parse(t, fields{"max_output_tokens": 32_000}, simulator.User("GOAL"))
			s := heal.NewSession(c.setup)
			same(t, s.Start(heal.History{Own: request, Base: request, Compactable: !c.setup.NoCompaction}, heal.NoFallback), nil)
			same(t, s.Rejected(c.answer, true).Action, c.action)
			same(t, s.Next().Request.Get("max_output_tokens").Int(), c.nextCap)
			s.Accepted(false)
			same(t, learnt(s), "")
		})
	}
}

func TestSessionGivesUpARejectedCheckpoint(t *testing.T) {
	type rejections = []rejection.Rejection
	form := func(name string) *responses.Request {
		return parse(t, fields{"seed": 1}, simulator.User("GOAL"), simulator.Say(name), simulator.User("Go on."))
	}
	for name, c := range map[string]struct {
		fits    bool
		others  []string // the forms that can take the place of the first; then only the whole history is left
		answers rejections
		want    string // each send's form, and what the client gets if all are rejected
	}{
		"the whole history fits":     {fits: true, answers: rejections{strange}, want: "mask whole"},
		"it is rejected too":         {fits: true, answers: rejections{strange, strange, strange}, want: "mask whole whole rejection"},
		"another form":               {others: []string{"summary"}, answers: rejections{strange}, want: "mask summary"},
		"no other form":              {answers: rejections{strange}, want: "mask overflow"},
		"no form is accepted":        {others: []string{"summary"}, answers: rejections{strange, strange}, want: "mask summary overflow"},
		"no send is left":            {others: []string{"summary", "trim", "more"}, answers: rejections{strange, strange, strange}, want: "mask summary trim overflow"},
		"a remedy comes first":       {fits: true, answers: rejections{unsupported("seed")}, want: "mask mask"},
		"a parameter is at fault":    {answers: rejections{unsupported("model"), unsupported("model")}, want: "mask mask rejection"},
		"not about the request":      {answers: rejections{limited}, want: "mask rejection"},
		"another form is rate-bound": {others: []string{"summary"}, answers: rejections{strange, limited}, want: "mask summary rejection"},
	} {
		t.Run(name, func(t *testing.T) {
			history := heal.History{Own: form("whole"), Base: form("mask"), OwnFits: c.fits, Compactable: true}
			s := heal.NewSession(heal.Setup{Kind: diagnostics.KindTurn})
			same(t, s.Start(history, heal.NoFallback), nil)
			nextForm := func() string { return responses.Text(s.Next().Request.Items()[1].Get("content")) }
			got := []string{nextForm()}
			for at, r := range c.answers {
				decision := s.Rejected(r, true)
				if decision.Step == heal.ReplaceCheckpoint {
					history.Base = history.Own
					if at < len(c.others) {
						history.Base = form(c.others[at])
					}
					decision = s.Replaced(history)
				}
				switch {
				case decision.SendsAgain():
					got = append(got, nextForm())
				case decision.Step == heal.ReportOverflow:
					got = append(got, "overflow")
				default:
					got = append(got, "rejection")
				}
			}
			same(t, strings.Join(got, " "), c.want)
		})
	}
}

func TestSessionWaitsForAnOpenStreamToJudgeItsRemedy(t *testing.T) {
	s := heal.NewSession(heal.Setup{Kind: diagnostics.KindTurn})
	same(t, s.Start(damaged(t), heal.NoFallback), nil)
	s.Rejected(unsupported("seed"), true)
	s.Accepted(true)
	update, open := s.Finish()
	same(t, describe(update), "")
	same(t, describe(open.Accepted()), "drop:seed")
	same(t, describe(open.Rejected(strange)), "rejects_late")
	same(t, describe(open.Rejected(overflow)), "drop:seed")
	same(t, describe(open.Rejected(limited)), "")
}

func TestCallOnTheServerIsNotRemembered(t *testing.T) {
	request := parse(t, fields{"previous_response_id": "resp_1"}, simulator.User("Go on."))
	s := heal.NewSession(heal.Setup{Kind: diagnostics.KindTurn})
	same(t, s.Start(heal.History{Own: request, Base: request}, heal.NoFallback), nil)
	same(t, s.Rejected(noOutput, true).Action, diagnostics.Resent)
	s.Accepted(false)
	same(t, learnt(s), "")
}

func showing(url string) item {
	return item{"role": "user", "content": []fields{{"type": "input_image", "image_url": url}}}
}

func TestFirstSendFallsBackToAFormThatPassesTheAudit(t *testing.T) {
	lost := errors.New("lost")
	for want, passes := range map[string]func(heal.Send) bool{
		"drop_param missing_output": func(heal.Send) bool { return true },
		"missing_output":            func(send heal.Send) bool { return send.Request.Get("seed").Exists() },
		"":                          func(send heal.Send) bool { return len(send.Repairs) == 0 },
		"lost":                      func(heal.Send) bool { return false },
	} {
		audit := func(send heal.Send) error {
			if passes(send) {
				return nil
			}
			return lost
		}
		known := lessons.Set{{Remedy: sanitize.Remedy{Params: []string{"seed"}}}}
		s := heal.NewSession(heal.Setup{Kind: diagnostics.KindTurn, Lessons: known, Audit: audit})
		if err := s.Start(damaged(t), heal.NoFallback); err != nil {
			same(t, err.Error(), want)
			continue
		}
		var rules []string
		for _, repair := range s.Next().Repairs {
			rules = append(rules, repair.Rule)
		}
		same(t, strings.Join(rules, " "), want)
		s.StartWithout(damaged(t))
		same(t, audit(s.Next()), nil)
	}
}
