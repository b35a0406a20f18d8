// Package simulator is a strict Responses provider, for tests, benchmarks and
// the demo. It rejects what real providers are reported to reject, in their
// words, and answers the rest with a scripted Model.
//
// It is an independent judge, so it shares no code with the proxy.
package simulator

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Options configure a Provider. The zero value is OpenAI with the Agent model.
type Options struct {
	// Dialect is a profile's name, or "unique-call-ids" for a server that
	// rejects a repeated call id. The default is "openai".
	Dialect string
	// Window is the most input tokens accepted. The default is a million.
	Window int
	// RejectInStream reports a streamed request's rejection inside a 200.
	RejectInStream bool
	Model          Model
	// Keep records requests, without bound, for Requests.
	Keep bool
}

// A Provider serves POSTs to any path that ends in /responses,
// /responses/compact or /responses/input_tokens. As OpenAI or Azure, it also
// serves GETs of stored responses and their input items. It is safe for concurrent use.
type Provider struct {
	dialect dialect
	options Options
	memory  *memory

	mu       sync.Mutex
	model    Model
	knows    Knowledge
	requests []Request
}

// New returns a Provider. It panics on an unknown dialect.
func New(o Options) *Provider {
	o.Window = cmp.Or(o.Window, 1_000_000)
	return &Provider{dialect: mustDialect(o.Dialect), options: o, memory: newMemory(), model: o.Model}
}

// Requests returns the requests so far, if Options.Keep is set. Each is recorded
// once it is judged, before the Model is asked.
func (p *Provider) Requests() []Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.requests)
}

// Know replaces the provider's Knowledge.
func (p *Provider) Know(k Knowledge) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.knows = k
}

// SetModel replaces the Model; nil is Agent.
func (p *Provider) SetModel(m Model) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.model = m
}

type route int

const (
	notFound route = iota
	create
	compact
	countTokens
)

func (p *Provider) route(r *http.Request) route {
	if r.Method != http.MethodPost {
		return notFound
	}
	switch path := r.URL.Path; {
	case strings.HasSuffix(path, "/responses"):
		return create
	case strings.HasSuffix(path, "/responses/compact") && p.dialect.compact:
		return compact
	case strings.HasSuffix(path, "/responses/input_tokens"):
		return countTokens
	}
	return notFound
}

func (p *Provider) ServeHTTP(w http.ResponseWriter, hr *http.Request) {
	if p.retrieve(w, hr) {
		return
	}
	p.mu.Lock()
	model := p.model
	knows := p.knows
	p.mu.Unlock()

	route := p.route(hr)
	r := &Request{Path: hr.URL.Path, Query: hr.URL.RawQuery, Header: hr.Header.Clone()}
	r.Error = p.admit(r, hr, route, knows)
	r.Rejected = r.Error != nil
	if p.options.Keep {
		p.mu.Lock()
		p.requests = append(p.requests, *r)
		p.mu.Unlock()
	}

	w.Header().Set(cmp.Or(p.dialect.requestID, "X-Request-Id"), newID("req", 32))
	switch {
	case r.Rejected && route == create && r.Stream && p.options.RejectInStream && r.Error.Body == nil:
		sendEvents(hr.Context(), w, failureEvents(newResponse(r), r.Error), Reply{})
	case r.Rejected:
		p.sendError(w, r.Error)
	case route == countTokens:
		sendJSON(w, http.StatusOK, Object{"object": "response.input_tokens", "input_tokens": r.Tokens}.JSON())
	case route == compact:
		sendJSON(w, http.StatusOK, p.compacted(r).JSON())
	default:
		p.respond(hr.Context(), w, r, p.answer(hr.Context(), r, model))
	}
}

// admit reads, judges and counts a request.
func (p *Provider) admit(r *Request, hr *http.Request, route route, knows Knowledge) *Rejection {
	var err error
	r.Body, err = readBody(hr)
	if err != nil {
		return invalid("", "", "We could not read the body of your request: %v.", err)
	}
	no := r.parse()
	if route == notFound {
		return &Rejection{Status: http.StatusNotFound, Type: "not_found_error", Message: "File Not Found"}
	}
	if no == nil {
		no = (&judge{dialect: p.dialect, knows: knows, memory: p.memory, request: r}).run()
	}
	if no != nil {
		return no
	}
	r.History = sinceCompaction(r.History)
	r.Tokens = headTokens(r) + sumTokens(r.History)
	if route == countTokens {
		return nil
	}
	truncates := p.dialect.truncates || r.Fields["truncation"] == "auto"
	for truncates && r.Tokens > p.options.Window && len(r.History) > 0 {
		r.Tokens -= Tokens(r.History[0])
		r.History = r.History[1:]
	}
	if r.Tokens > p.options.Window {
		return p.dialect.overflowed(r.Tokens, p.options.Window)
	}
	r.Cached = p.memory.cache(r)
	return nil
}

func (p *Provider) sendError(w http.ResponseWriter, no *Rejection) {
	sendJSON(w, no.status(), p.dialect.body(no))
}

func sendJSON(w http.ResponseWriter, status int, body []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	_, _ = w.Write(body) // a client may leave
}
