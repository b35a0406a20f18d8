package credential

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"strings"
	"testing"
)

func TestNamesAreJudgedByTheirShape(t *testing.T) {
	for want, names := range map[bool]string{
		true: `Authorization Cookie X-Litellm-Api-Key X-Portkey-Virtual-Key Helicone-Auth Cf-Aig-Authorization Cf-Access-Client-Secret apikey
			X-Auth-Token X-Auth-Request-Email X-Amzn-Oidc-Accesstoken X-Goog-Iap-Jwt-Assertion X-Bf-Vk access_token accessToken X-Api-Key-2 X-Routing-Api-Key`,
		false: `Idempotency-Key X-Idempotency-Key Sec-Websocket-Key X-Auth-Signature X-Auth-Nonce Signature Dpop X-Csrf-Token X-Prompt-Cache-Key
			Session-Id Thread-Id X-Codex-Turn-State X-Codex-Turn-Metadata X-Codex-Window-Id X-Client-Request-Id X-Session-Affinity Chatgpt-Account-Id
			X-Stainless-Retry-Count X-Portkey-Span-Id X-Max-Tokens X-Token-Count X-Author Traceparent User-Agent api-version`,
	} {
		for name := range strings.FieldsSeq(names) {
			if IsName(name) != want {
				t.Errorf("IsName(%q) is not %v", name, want)
			}
		}
	}
}

func TestTheBytesThatDataIsFiledUnder(t *testing.T) {
	for _, c := range []struct {
		query  string
		header http.Header
		want   string
	}{
		{"", http.Header{"Session-Id": {"1"}}, ""},
		{"api-version=1&key=k", http.Header{"Openai-Project": {"p"}, "Api-Key": {"a"}, "Authorization": {"b"}}, "Authorization|b|Api-Key|a|Openai-Project|p|key|k|"},
		{"", http.Header{"Authorization": {"b"}, "Cookie": {"__cf_bm=1; _cfuvid=2; AWSALB=3; ARRAffinity=4"}}, "Authorization|b|"},
		{"", http.Header{"Cookie": {"sid=1; __cf_bm=1", "AWSELBAuthSessionCookie-0=2"}}, "Cookie|AWSELBAuthSessionCookie-0=2,sid=1|"},
		{"token=t%00", http.Header{"X-B-Key": {"b"}, "X-A-Key": {"a"}}, "X-A-Key|a|X-B-Key|b|token|t%00|"},
	} {
		if got := strings.ReplaceAll(string(Of(&url.URL{RawQuery: c.query}, c.header)), "\x00", "|"); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func withClaims(claims string) http.Header {
	return http.Header{"Authorization": {"Bearer e30." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + ".AAAA"}}
}

func TestASubjectIsItsIssuerAudienceAndName(t *testing.T) {
	first, _ := TokenOf(withClaims(`{"iss":"i","aud":["a","b"],"sub":"s","exp":1}`))
	for claims, same := range map[string]bool{
		`{"sub":"s","aud":["b","a"],"iss":"i","exp":2}`: true,
		`{"iss":"j","aud":["a","b"],"sub":"s"}`:         false,
		`{"iss":"i","aud":"a","sub":"s"}`:               false,
		`{"iss":"i","aud":["a","b"],"sub":"t"}`:         false,
	} {
		if token, ok := TokenOf(withClaims(claims)); !ok || (token.Subject == first.Subject) != same {
			t.Errorf("%s has the subject %q", claims, token.Subject)
		}
	}
}

func FuzzToken(f *testing.F) {
	f.Add(`{"iss":"i","aud":["a"],"sub":"s","exp":1}`)
	f.Add(`{"iss":"i"}`)
	f.Fuzz(func(t *testing.T, claims string) {
		header := withClaims(claims)
		token, ok := TokenOf(header)
		if !ok {
			return
		}
		spoilt, _ := TokenOf(http.Header{"Authorization": {token.Spoilt()}})
		if spoilt.Subject != token.Subject || token.Spoilt() == header.Get("Authorization") {
			t.Errorf("spoilt, it is %q", token.Spoilt())
		}
	})
}

func BenchmarkOf(b *testing.B) {
	header := http.Header{}
	for name := range strings.FieldsSeq(`Host Authorization User-Agent Originator Accept Content-Type Content-Length Version Session-Id Thread-Id
		X-Codex-Turn-Metadata X-Codex-Beta-Features X-Client-Request-Id X-Codex-Window-Id`) {
		header.Set(name, "value")
	}
	target := &url.URL{}
	for b.Loop() {
		Of(target, header)
	}
}
