package proxy_test

import (
	"net/http"
	"testing"
)

const (
	withTemperature = ` {"model":"gpt-sim","input":"hello","temperature":0,"stream":true}` + "\n"
	noTemperature   = `{"type":"invalid_request_error","code":"unsupported_parameter","param":"temperature","message":"Unsupported parameter: 'temperature' is not supported with this model."}`
)

func TestAnEditedBodyHasItsOwnIdempotencyKey(t *testing.T) {
	t.Parallel()
	provider := play(answer(http.StatusBadRequest, `{"error":`+noTemperature+`}`), emit(created, completed))
	r := start(t, provider)
	keyOf := func(key string) string {
		r.turn(withTemperature, "Idempotency-Key", key).ok()
		return provider.last().Header.Get("Idempotency-Key")
	}
	derived := keyOf("a")
	equal(t, "the unedited body's key", provider.requests()[0].Header.Get("Idempotency-Key"), "a")
	equal(t, "a retry's key", keyOf("a"), derived)
	if derived == "a" || derived == "" || keyOf("b") == derived {
		t.Errorf("the key %q is not derived from the client's", derived)
	}
}

func TestARejectionIsSeenInAnyEvent(t *testing.T) {
	each(t, map[string]string{
		"after metadata":    event("response.metadata", `"headers":{}`) + failed(noTemperature),
		"after rate limits": event("response.rate_limits.updated", `"rate_limits":[]`) + failed(noTemperature),
		"in response.error": event("response.error", `"error":`+noTemperature),
	}, func(t *testing.T, ending string) {
		start(t, play(emit(created, ending), emit(created, completed))).turn(withTemperature).ok().says("Healed", "unsupported_parameter")
	})
}
