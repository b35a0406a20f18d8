package proxy_test

import (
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
