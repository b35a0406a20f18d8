package proxy_test

import (
	"net/http"
	"testing"

	"github.com/turnmend/turnmend/internal/simulator"
)

const newWording = "Stand-ins went out of fashion on Tuesday."

func TestRevertSendsTheClientsOwnHistory(t *testing.T) {
	each(t, map[string]http.HandlerFunc{
		"400":       reject(newWording),
		"422":       answer(http.StatusUnprocessableEntity, `{"detail":"`+newWording+`"}`),
		"in stream": emit(created, failed(invalid(newWording))),
	}, func(t *testing.T, rejection http.HandlerFunc) {
		provider := play(rejection, accept())
		r, body := start(t, provider), request(fields{"stream": true}, unanswered()...)
		got := r.turn(body).ok().says("Repairs", "")
		equal(t, "last send", provider.last().body, body)
		equal(t, "log", r.logOf(got).Get("reverted").Str, "missing_output=1")
		equal(t, "reverted", r.metric("repairs_total", "missing_output", "reverted"), 1)
		equal(t, "applied", r.metric("repairs_total", "applied"), 0)

		r.turn(body).ok()
		equal(t, "the next turn's first send", provider.requests()[2].body, body)
	})
}

func TestRuleThatWasRevertedComesBackWhenItIsNeeded(t *testing.T) {
	t.Parallel()
	provider := play(reject(newWording), accept(), reject("No tool output found for function call call_1."), accept())
	r, body := start(t, provider), request(nil, unanswered()...)
	r.turn(body).ok()
	r.turn(body).ok().says("Repairs", "missing_output=1").says("Healed", "missing_tool_output")
	r.turn(body).ok().says("Repairs", "missing_output=1").says("Healed", "")
}

func TestRevertThatFailsReportsTheFaultInTheWay(t *testing.T) {
	t.Parallel()
	provider := play(reject("Invalid schema for function 'run': 'x' is not valid."), reject("No tool output found for function call call_1."), accept())
	r, body := start(t, provider), request(nil, unanswered()...)
	contains(t, "error", r.turn(body).is(http.StatusBadRequest).says("Rejection", "invalid_tool_schema").body, "Invalid schema")
	r.turn(body).ok().says("Repairs", "missing_output=1")
}

func TestLastSendGoesToTheRevertWhenOurItemIsBlamed(t *testing.T) {
	t.Parallel()
	provider := play(answer(http.StatusBadRequest, `{"error":`+badHint+`}`), reject("Unknown parameter: 'input[2].output'."), accept())
	body := request(fields{"temperature": 0}, unanswered()...)
	start(t, provider).turn(body).ok()
	equal(t, "third send", provider.requests()[2].body, body)
}

func TestRevertKeepsACheckpointThatTheHistoryNeeds(t *testing.T) {
	t.Parallel()
	provider := play(reject(newWording), accept())
	r := start(t, provider, window(smallWindow))
	r.turn(request(nil, append(toolLoop(40, 1000), simulator.Call("call_open", "run", "{}"), simulator.User("Go on."))...)).
		ok().says("Repairs", "").compactedBy("mask")
	equal(t, "sends", len(provider.requests()), 2)
}

func TestLogNamesTheRejectionThatTheClientGotAfterAFailedRevert(t *testing.T) {
	t.Parallel()
	r := start(t, play(reject("Invalid schema for function 'run': 'x' is not valid."), reject("No tool output found for function call call_1.")))
	got := r.turn(request(nil, unanswered()...)).is(http.StatusBadRequest).says("Rejection", "invalid_tool_schema")
	equal(t, "log", r.logOf(got).Get("rejections.#.[reason,action]").Raw,
		`[["invalid_tool_schema","reverted"],["missing_tool_output","discarded"],["invalid_tool_schema","relayed"]]`)
	equal(t, "rejections", r.metric("rejections_total"), 2)
	equal(t, "heals", r.metric("heals_total"), 1)
	equal(t, "failed heals", r.metric("heals_total", "invalid_tool_schema", "failed"), 1)
}

// crashingOnStandIns answers 500 to the output that we give an unanswered call.
var crashingOnStandIns = objection{to: holding("function_call_output"), status: http.StatusInternalServerError, message: "Internal error."}

func TestThirdTryAfterTwoServerErrorsIsTheClientsOwnHistory(t *testing.T) {
	t.Parallel()
	provider := crashingOnStandIns.provider()
	r := start(t, provider)
	body := request(nil, unanswered()...)
	r.turn(body).is(http.StatusInternalServerError)
	r.turn(body).is(http.StatusInternalServerError)
	got := r.turn(body).ok()
	equal(t, "third try", provider.last().body, body)
	equal(t, "log", r.logOf(got).Get("reverted").Str, "missing_output=1")
	r.turn(request(nil, continued(unanswered(), "And?")...)).ok()
	equal(t, "sends", len(provider.requests()), 4)

	unrelated := unanswered()
	unrelated[0] = simulator.User("ANOTHER GOAL")
	r.turn(request(nil, unrelated...)).says("Repairs", "missing_output=1")
}

func TestRepairsComeBackIfTheServerErrorsWereAnOutage(t *testing.T) {
	t.Parallel()
	outage := answer(http.StatusInternalServerError, "Internal error.")
	provider := play(outage, outage, reject("No tool output found for function call call_1."), accept())
	r := start(t, provider)
	body := request(nil, unanswered()...)
	r.turn(body).is(http.StatusInternalServerError)
	r.turn(body).is(http.StatusInternalServerError)
	r.turn(body).ok().says("Repairs", "missing_output=1")
	equal(t, "third try", provider.requests()[2].body, body)
	r.turn(body).ok().says("Repairs", "missing_output=1").says("Healed", "")
}

func TestAnOutageTakesNoRepairAway(t *testing.T) {
	t.Parallel()
	outage := answer(http.StatusBadGateway, "Bad gateway")
	r, body := start(t, play(outage, outage, accept())), request(nil, unanswered()...)
	r.turn(body).is(http.StatusBadGateway)
	r.turn(body).is(http.StatusBadGateway)
	r.turn(body).ok().says("Repairs", "missing_output=1")
}
