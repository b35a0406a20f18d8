package credential

import (
	"encoding/base64"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// A Token is what a bearer JWT claims. None of it is known to be true until its provider has accepted it.
type Token struct {
	Subject string    // the issuer, the audiences and the subject, which a renewal keeps
	Account string    // the ChatGPT account, if it names one
	Issued  time.Time // zero if it does not say
	Expires time.Time // zero for never

	signed, signature string
}

// TokenOf reads a request's bearer token, if that is a signed JWT with an issuer and a subject.
func TokenOf(header http.Header) (Token, bool) {
	parts := strings.SplitN(bearer(header), ".", 4)
	if len(parts) != 3 {
		return Token{}, false
	}
	payload, err := base64.RawURLEncoding.DecodeString(parts[1])
	if err != nil || parts[2] == "" {
		return Token{}, false
	}
	claims := gjson.ParseBytes(payload)
	issuer, subject := claims.Get("iss"), claims.Get("sub")
	if issuer.Str == "" || subject.Str == "" {
		return Token{}, false
	}
	var audiences []string
	for _, audience := range claims.Get("aud").Array() {
		audiences = append(audiences, audience.Raw)
	}
	slices.Sort(audiences)
	token := Token{
		Subject: issuer.Raw + subject.Raw + strings.Join(audiences, ""),
		Account: claims.Get(`https://api\.openai\.com/auth.chatgpt_account_id`).Str,
		signed:  parts[0] + "." + parts[1], signature: parts[2],
	}
	if issued := claims.Get("iat"); issued.Exists() {
		token.Issued = time.Unix(issued.Int(), 0)
	}
	if expires := claims.Get("exp"); expires.Exists() {
		token.Expires = time.Unix(expires.Int(), 0)
	}
	return token, true
}

// Spoilt returns an Authorization header with the token's claims and a wrong signature.
func (t Token) Spoilt() string {
	other := "A"
	if t.signature[0] == 'A' {
		other = "B"
	}
	return "Bearer " + t.signed + "." + other + t.signature[1:]
}

func bearer(header http.Header) string {
	values := header["Authorization"]
	if len(values) != 1 { // of several, the provider might judge another
		return ""
	}
	scheme, token, _ := strings.Cut(values[0], " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return token
}
