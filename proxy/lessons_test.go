package proxy_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/turnmend/turnmend/internal/simulator"
	"github.com/turnmend/turnmend/proxy"
)

func refusingTemperature() *simulator.Provider {
	return poison{knows: simulator.Knowledge{UnsupportedParams: []string{"temperature"}}}.provider(false)
}

func TestLessonsNeverCrossTenantsModelsRoutesOrUpstreams(t *testing.T) {
	t.Parallel()
	r := start(t, refusingTemperature(), func(r *rig) {
		r.config.Upstreams = append(r.config.Upstreams, proxy.Upstream{Name: "twin", Prefix: "/twin", URL: r.config.Upstreams[0].URL})
	})
	hint, key := fields{"temperature": 0}, []string{"Authorization", "Bearer a"}
	for _, c := range []struct {
		path    string
		top     fields
		headers []string
	}{
		{"/v1/responses", hint, key},
		{"/v1/responses", hint, []string{"Authorization", "Bearer b"}},
		{"/v1/responses", hint, []string{"Api-Key", "a"}},
		{"/v1/responses", hint, append(key, "Openai-Project", "p")},
		{"/v1/responses", hint, nil},
		{"/v1/responses?key=a", hint, nil},
		{"/v1/responses", hint.With("user", "u"), key},
		{"/v1/responses", hint.With("safety_identifier", "u"), key},
		{"/v1/responses", hint.With("model", "other"), key},
		{"/v1/deployments/d/responses", hint, key},
		{"/twin/v1/responses", hint, key},
	} {
		t.Log(c)
		body := request(c.top, simulator.User("hi"))
		r.post(c.path, body, c.headers...).ok().says("Healed", "unsupported_parameter")
		r.post(c.path, body, c.headers...).ok().says("Healed", "").says("Repairs", "drop_param=1")
	}
}

func TestTenantHeaderOutlastsARotatingToken(t *testing.T) {
	t.Parallel()
	r := start(t, refusingTemperature(), upstream(func(u *proxy.Upstream) { u.Profile.TenantHeader = "X-Team" }))
	r.turn(withHint, "X-Team", "a", "Authorization", "Bearer 1").ok().says("Healed", "unsupported_parameter")
	r.turn(withHint, "X-Team", "a", "Authorization", "Bearer 2").ok().says("Healed", "")
	r.turn(withHint, "X-Team", "b", "Authorization", "Bearer 2").ok().says("Healed", "unsupported_parameter")
}

func TestRemedyThatFailsIsNoLesson(t *testing.T) {
	t.Parallel()
	rejection := answer(http.StatusBadRequest, `{"error":`+badHint+`}`)
	r := start(t, play(rejection, rejection, accept()))
	r.turn(withHint).is(http.StatusBadRequest)
	equal(t, "failed heals", r.metric("heals_total", "failed"), 1)
	r.turn(withHint).ok().says("Repairs", "")
}

func TestRemedyThatFailsLateIsNoLesson(t *testing.T) {
	t.Parallel()
	thinking := newGate()
	r := start(t, play(reject(newWording), inTurn(emit(created), thinking.step, emit(failed(invalid("No tool output found for function call call_1.")))), accept()))
	body := request(fields{"stream": true}, unanswered()...)
	response := r.stream(body) // the second send, without our repair, outlasts the hold
	thinking.open()
	equal(t, "events", r.finish(response, nil).eventTypes(), "created failed")
	r.turn(body).ok().says("Repairs", "missing_output=1")
}

func TestRemedyThatWorksLateIsALesson(t *testing.T) {
	t.Parallel()
	thinking := newGate()
	r := start(t, play(emit(created, failed(badHint)), inTurn(emit(created), thinking.step, emit(delta, completed)), accept()))
	response := r.stream(withHint)
	thinking.open()
	r.logOf(r.finish(response, nil).ok())
	eventually(t, "the lesson", func() bool { return r.turn(withHint).ok().Header.Get("X-Turnmend-Repairs") == "drop_param=1" })
}

func TestLateRejectionIsHealedOnTheNextTry(t *testing.T) {
	t.Parallel()
	thinking, thinkingAgain := newGate(), newGate()
	r := start(t, play(
		inTurn(emit(created), thinking.step, emit(failed(badHint))),
		inTurn(emit(created), thinkingAgain.step, emit(failed(badHint))),
		emit(created, delta, completed),
	))
	response := r.stream(withHint)
	thinking.open()
	first := r.finish(response, nil)
	equal(t, "events", first.eventTypes(), "created failed")
	r.logOf(first)

	second := r.later(withHint)
	await(t, "the second try", thinkingAgain.reached)
	// Another proxy's opening began later. Once that is let through, the usual hold is over.
	start(t, play(inTurn(emit(created), hang))).stream(withHint).Body.Close()
	thinkingAgain.open()
	await(t, "a reply", second).ok().says("Healed", "unsupported_parameter")
}

func TestRejectedCombinationLeavesOtherConversationsTheirSampling(t *testing.T) {
	type combination struct {
		rejected  fields
		objection objection
		others    []fields
	}
	each(t, map[string]combination{
		"with an effort": {
			rejected: fields{"temperature": 0.2, "reasoning": fields{"effort": "high"}},
			objection: objection{
				to:    func(body string) bool { return having("temperature")(body) && holding(`"high"`)(body) },
				param: "temperature", message: "Unsupported parameter: 'temperature' is not supported with this model.",
			},
			others: []fields{{"temperature": 0.2}, {"temperature": 0.2, "reasoning": fields{"effort": "none"}}},
		},
		"with top p": {
			rejected: fields{"temperature": 0.2, "top_p": 0.9},
			objection: objection{
				to:      func(body string) bool { return having("temperature")(body) && having("top_p")(body) },
				message: "`temperature` and `top_p` cannot both be set.",
			},
			others: []fields{{"temperature": 0.2}, {"top_p": 0.9}},
		},
	}, func(t *testing.T, c combination) {
		provider := c.objection.provider()
		r := start(t, provider)
		body := request(c.rejected, simulator.User("GOAL"))
		equal(t, "outcome", r.logOf(r.turn(body).ok()).Get("outcome").Str, "healed")
		for _, top := range c.others {
			unrelated := request(top, simulator.User("ANOTHER GOAL"))
			r.turn(unrelated).ok()
			equal(t, "unrelated request", provider.last().body, unrelated)
		}
		r.turn(body).ok().says("Healed", "")
	})
}

func TestKeepParamsBeatsALesson(t *testing.T) {
	type lesson struct {
		top       fields
		objection objection
	}
	each(t, map[string]lesson{
		"temperature": {fields{"temperature": 0}, objection{to: having("temperature"), message: "Unsupported parameter: 'temperature'."}},
		"metadata":    {fields{"metadata": fields{"a": "b"}}, objection{to: having("metadata"), message: "Unknown parameter: 'metadata'."}},
		"include": {
			fields{"include": []string{"reasoning.encrypted_content"}},
			objection{to: holding("encrypted"), param: "include", message: "Encrypted content is not supported with this model."},
		},
		"reasoning": {
			fields{"reasoning": fields{"effort": "xhigh"}},
			objection{to: holding("xhigh"), param: "reasoning.effort", message: "Invalid value: 'xhigh'. It must be one of 'low', 'high'."},
		},
	}, func(t *testing.T, c lesson) {
		provider := c.objection.provider()
		r := start(t, provider)
		body := request(c.top, simulator.User("GOAL"))
		r.turn(body).ok()
		r.turn(body).ok().says("Healed", "")

		r.reload(func(u *proxy.Upstream) { u.Profile.KeepParams = []string{caseName(t)} })
		r.turn(body).is(http.StatusBadRequest)
		equal(t, "request", provider.last().body, body)
		equal(t, "sends", len(provider.requests()), 4)
	})
}

// A record holds 64 lessons, so these would evict each other if they shared one.
func TestManyHealedConversationsUnderOneKeyStayHealed(t *testing.T) {
	t.Parallel()
	var histories [][]item
	var knows simulator.Knowledge
	for at := range 70 {
		name := fmt.Sprint(at)
		histories = append(histories, append([]item{simulator.User("GOAL-" + name)}, thought(name)...))
		knows.BadBlobs = append(knows.BadBlobs, "BLOB-"+name)
	}
	r := start(t, poison{knows: knows}.provider(false))
	for _, history := range histories {
		r.turn(request(nil, history...), "Authorization", "Bearer one").ok().says("Healed", "invalid_encrypted_content")
	}
	for _, history := range histories {
		r.turn(request(nil, continued(history, "And?")...), "Authorization", "Bearer one").ok().says("Healed", "")
	}
}
