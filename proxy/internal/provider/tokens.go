package provider

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/turnmend/turnmend/internal/credential"
)

// The bounds of what is asked and remembered about tokens.
const (
	maxVerdictWait   = 5 * time.Second
	maxVerdicts      = 1 << 14
	verdictLifetime  = time.Hour
	unsettledTimeout = 30 * time.Second // until a provider that refused or failed is asked again
)

// A Verdict is what a provider has shown of a token.
type Verdict uint8

// The verdicts.
const (
	Unanswered Verdict = iota
	Unchecked          // the provider has no route that shows it, or takes a wrong signature too
	Refused
	Accepted
)

// judge asks for the list of models with a token. A 200 counts only if a wrong
// signature gets none, since a gateway may leave that list open, or take any token.
func (c Client) judge(ctx context.Context, posted *url.URL, header http.Header, token credential.Token) Verdict {
	ctx, cancel := context.WithTimeout(ctx, maxVerdictWait)
	defer cancel()
	target := modelsBeside(posted, header)
	if verdict := c.ask(ctx, target, header); verdict != Accepted {
		return verdict
	}
	spoilt := header.Clone()
	spoilt.Set("Authorization", token.Spoilt())
	switch c.ask(ctx, target, spoilt) {
	case Refused:
		return Accepted
	case Unanswered:
		return Unanswered
	default:
		return Unchecked
	}
}

func (c Client) ask(ctx context.Context, target *url.URL, header http.Header) Verdict {
	answer, err := c.Fetch(ctx, target, header)
	if err != nil {
		return Unanswered
	}
	defer answer.Body.Close()
	_, _ = io.CopyN(io.Discard, answer.Body, maxHoldingBody) // so that the connection can be used again
	switch status := answer.StatusCode; {
	case status == http.StatusOK:
		return Accepted
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return Refused
	case status == http.StatusTooManyRequests, status >= http.StatusInternalServerError:
		return Unanswered
	}
	return Unchecked
}

// modelsBeside returns the list of models that goes with a route under /responses.
func modelsBeside(posted *url.URL, header http.Header) *url.URL {
	target := *posted
	target.Path = posted.Path[:strings.LastIndex(posted.Path, "/responses")] + "/models"
	target.RawPath = ""
	if header.Get("Chatgpt-Account-Id") != "" { // the Codex backend insists on a version
		query := target.Query()
		query.Set("client_version", cmp.Or(header.Get("Version"), "99.0.0"))
		target.RawQuery = query.Encode()
	}
	return &target
}

// Verdicts remembers what providers have said of tokens. The zero value is ready to use.
type Verdicts struct {
	mu    sync.Mutex
	known map[string]*judgement
}

type judgement struct {
	once    sync.Once
	verdict Verdict
	until   time.Time // under Verdicts.mu
}

// Of returns the verdict on the token in a request's outbound headers. Key is a
// hash of its credentials and upstream. Requests with one key share one look-up.
func (v *Verdicts) Of(ctx context.Context, key string, c Client, posted *url.URL, header http.Header, token credential.Token) Verdict {
	j := v.judgementOf(key)
	j.once.Do(func() {
		j.verdict = c.judge(context.WithoutCancel(ctx), posted, header, token)
		v.mu.Lock()
		defer v.mu.Unlock()
		j.until = time.Now().Add(lifetime(j.verdict, token))
	})
	return j.verdict
}

func (v *Verdicts) judgementOf(key string) *judgement {
	now := time.Now()
	v.mu.Lock()
	defer v.mu.Unlock()
	if j := v.known[key]; j != nil && now.Before(j.until) {
		return j
	}
	if v.known == nil {
		v.known = map[string]*judgement{}
	}
	for other := range v.known { // whichever comes first: it costs its owner only a look-up
		if len(v.known) < maxVerdicts {
			break
		}
		delete(v.known, other)
	}
	j := &judgement{until: now.Add(maxVerdictWait)}
	v.known[key] = j
	return j
}

func lifetime(verdict Verdict, token credential.Token) time.Duration {
	switch {
	case verdict == Unanswered, verdict == Refused:
		return unsettledTimeout
	case verdict == Unchecked, token.Expires.IsZero():
		return verdictLifetime
	}
	return min(verdictLifetime, time.Until(token.Expires))
}
