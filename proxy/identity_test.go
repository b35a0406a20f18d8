package proxy_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/turnmend/turnmend/internal/simulator"
	"github.com/turnmend/turnmend/proxy"
	"github.com/turnmend/turnmend/responses"
)

// jwt returns an Authorization header for a subject of the account "team".
func jwt(subject, signature string, life time.Duration) []string {
	claims := fmt.Sprintf(`{"iss":"i","aud":"a","sub":%q,"exp":%d,"https://api.openai.com/auth":{"chatgpt_account_id":"team"}}`, subject, time.Now().Add(life).Unix())
	return []string{"Authorization", "Bearer e30." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + "." + signature}
}

// A verifier lists its models to tokens whose signature has a prefix.
type verifier struct {
	prefix  string
	turns   http.Handler
	lookUps atomic.Int32
}

func verifying(prefix string) *verifier {
	done := emit(event("response.completed", `"response":{"id":"resp_a","status":"completed","output":[],"usage":{"input_tokens":7}}`))
	return &verifier{prefix: prefix, turns: done}
}

func (v *verifier) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet {
		v.turns.ServeHTTP(w, r)
		return
	}
	v.lookUps.Add(1)
	if !strings.HasPrefix(last(strings.Split(r.Header.Get("Authorization"), ".")), v.prefix) {
		w.WriteHeader(http.StatusUnauthorized)
	}
}

func TestARenewedTokenKeepsItsChain(t *testing.T) {
	provider := verifying("good")
	r := start(t, provider, profile("codex"))
	first := jwt("ann", "good1", time.Hour)
	r.turn(chained("", "One"), first...).ok()
	asked := provider.lookUps.Load()
	r.get("/v1/responses/resp_a", first...).ok()
	equal(t, "look-ups for a known token", provider.lookUps.Load(), asked)

	for _, stranger := range [][]string{jwt("ann", "made-up", time.Hour), jwt("bob", "good2", time.Hour), nil} {
		r.get("/v1/responses/resp_a", stranger...).refused(404, "response_not_found")
		r.turn(chained("resp_a", "Two"), stranger...).refused(400, "previous_response_not_found")
	}
	r.turn(chained("resp_a", "Two"), jwt("ann", "old", -time.Hour)...).refused(401, "token_expired")
	r.get("/v1/responses/resp_a", jwt("ann", "good3", time.Hour)...).ok()
	r.turn(chained("resp_a", "Two"), jwt("ann", "good3", time.Hour)...).ok()
}

func TestAServerThatTakesAnyTokenVouchesForNone(t *testing.T) {
	r := start(t, verifying(""), profile("codex"))
	r.turn(chained("", "One"), jwt("ann", "good", time.Hour)...).ok()
	r.get("/v1/responses/resp_a", jwt("ann", "made-up", time.Hour)...).refused(404, "response_not_found")
}

func TestAnAccountHeaderCountsOnlyWithATokenThatNamesIt(t *testing.T) {
	r := start(t, verifying("good"), profile("codex"))
	tenant := func(account string, token []string) string {
		return r.logOf(r.turn(chained("", "One"), append(token, "Chatgpt-Account-Id", account)...)).Get("tenant").Str
	}
	team := tenant("team", jwt("ann", "good", time.Hour))
	equal(t, "a colleague's tenant", tenant("team", jwt("bob", "good", time.Hour)), team)
	equal(t, "a made-up token shares it", tenant("team", jwt("ann", "made-up", time.Hour)) == team, false)
	equal(t, "outsiders share one", tenant("other", jwt("ann", "good", time.Hour)) == tenant("other", jwt("bob", "good", time.Hour)), false)
}

func withoutRenewal(u *proxy.Upstream) {
	u.Profile.Quirks = slices.DeleteFunc(slices.Clone(u.Profile.Quirks), func(q responses.Quirk) bool { return q == responses.VerifiesTokens })
}

func withRenewal(u *proxy.Upstream) {
	u.Profile.Quirks = append(slices.Clone(u.Profile.Quirks), responses.VerifiesTokens)
}

func TestAChainKeptUnderTheTokenItselfStillOpens(t *testing.T) {
	r := start(t, verifying("good"), profile("codex"), upstream(withoutRenewal))
	token := jwt("ann", "good", time.Hour)
	r.turn(chained("", "One"), token...).ok()
	r.reload(withRenewal)
	r.get("/v1/responses/resp_a", token...).ok()
	r.turn(chained("resp_a", "Two"), token...).ok()
}

func TestAGatewaysKeyOwnsAChainAndACDNsCookieDoesNot(t *testing.T) {
	each(t, map[string][2]string{"header": {"X-Gateway-Token", ""}, "cookie": {"Cookie", "sid="}}, func(t *testing.T, key [2]string) {
		r := start(t, play(saying("a", ""), saying("b", "")), profile("llamacpp"))
		r.turn(chained("", "One"), key[0], key[1]+"mine").ok()
		r.get("/v1/responses/resp_a").refused(404, "response_not_found")
		r.get("/v1/responses/resp_a", key[0], key[1]+"theirs").refused(404, "response_not_found")
		r.dial(rawTurn(chained("resp_a", "Two"), key[0]+": "+key[1]+"mine", "Cookie: __cf_bm=2", "Idempotency-Key: 2")).reply().ok()
	})
}

func TestCheckpointsOutlastAnUpgradeAndARenewal(t *testing.T) {
	for name, c := range map[string]struct {
		before func(*proxy.Upstream)
		next   string
	}{"an upgrade": {withoutRenewal, "good1"}, "a renewal": {withRenewal, "good2"}} {
		t.Run(name, func(t *testing.T) {
			provider := &verifier{prefix: "good", turns: simulate(simulator.Options{Model: summarizing()})}
			r := start(t, provider, window(smallWindow), upstream(c.before))
			token := jwt("ann", "good1", time.Hour)
			r.turn(request(nil, toolLoop(20, 1000)...), token...).ok()
			r.logLine("msg", "compaction", "outcome", "committed")
			r.reload(withRenewal)
			dryRun := func(signature string) string {
				signed := strings.Replace(token[1], ".good1", "."+signature, 1)
				return r.turn(request(nil, toolLoop(21, 1000)...), "Authorization", signed, "X-Turnmend-Dry-Run", "1").is(http.StatusOK).body
			}
			contains(t, "the next request", dryRun(c.next), stubMark)
			lacks(t, "a made-up token's request", dryRun("made-up"), stubMark)
		})
	}
}
