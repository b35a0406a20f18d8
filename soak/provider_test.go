//go:build linux && soak

package soak

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/turnmend/turnmend/internal/simulator"
)

// An agent tells the provider, in headers that turnmend passes on, who it is
// and what is to go wrong. A summary request has those of the turn that caused it.
const (
	threadHeader       = "X-Soak-Thread"
	callHeader         = "X-Soak-Call"
	followsHeader      = "X-Soak-Follows" // the answer that a request names and does not hold
	faultHeader        = "X-Soak-Fault"
	summaryFaultHeader = "X-Soak-Summary-Fault"
)

const (
	window        = 6000 // tokens
	maxSends      = 3
	badBlobs      = 256
	summaryPrompt = "[turnmend: summary request]"
)

var (
	summaryMark = regexp.MustCompile(markPrefix + `summary_\d+_`)
	callMark    = regexp.MustCompile(markPrefix + `call_\d+_`)
)

func badBlob(n int) string { return "gAAAAAB" + mark("blob", n%badBlobs) + strings.Repeat("A", 80) }

// A provider is the simulator behind a faulty network. It keeps the bills, and
// checks that each request holds only its own tenant's and thread's text.
type provider struct {
	*httptest.Server
	*ledger
	simulators [2]*simulator.Provider // the second rejects inside streams
	stateless  *simulator.Provider    // behind statelessPrefix
	// summarizing, if set, is called while a summary is being written.
	summarizing func(ctx context.Context)

	mu     sync.Mutex
	bills  map[string]bill    // by call
	newest map[string]summary // by tenant and thread
}

// A bill is what one call of a client's came to.
type bill struct {
	sends, billed  int
	injected, over bool // its fault has begun, and ended
}

type summary struct {
	mark   string
	call   string // that caused it
	at     time.Time
	stored bool // a turn has used it, which turnmend allows only once it is stored
}

// A visit is one request to the provider.
type visit struct {
	tenant, thread, call string
	summary              bool
	fault                fault
	billed               bool
	wrote                string // the mark of its summary
}

type visitKey struct{}

func startProvider(l *ledger, summarizing func(context.Context)) *provider {
	p := &provider{ledger: l, summarizing: summarizing, bills: map[string]bill{}, newest: map[string]summary{}}
	var knowledge simulator.Knowledge
	for n := range badBlobs {
		knowledge.BadBlobs = append(knowledge.BadBlobs, badBlob(n))
	}
	for at := range p.simulators {
		p.simulators[at] = simulator.New(simulator.Options{Dialect: "generic", Window: window, RejectInStream: at == 1, Model: p.model})
		p.simulators[at].Know(knowledge)
	}
	p.stateless = simulator.New(simulator.Options{Dialect: "llamacpp", Window: window, Model: p.model})
	p.Server = httptest.NewServer(p)
	l.t.Cleanup(p.Close)
	return p
}

func (p *provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	v := &visit{
		tenant: strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), thread: r.Header.Get(threadHeader), call: r.Header.Get(callHeader),
		summary: bytes.Contains(body, []byte(summaryPrompt)), fault: fault(r.Header.Get(faultHeader)),
	}
	if calls := callMark.FindAll(body, -1); v.call == "" && len(calls) > 0 {
		v.call = string(calls[len(calls)-1]) // a socket's message names its call last
	}
	if foreign := foreignMark(body, v.tenant, v.thread); foreign != "" {
		p.violation("%s reached the provider in a request of %s %s", foreign, v.tenant, v.thread)
	}
	if v.summary {
		v.fault = fault(r.Header.Get(summaryFaultHeader))
	} else if p.amend(v.call, func(b *bill) { b.sends++ }).sends > maxSends {
		p.violation("%s was sent over %d times", v.call, maxSends)
	}
	if !v.summary {
		p.noteUse(v, body)
		if follows := r.Header.Get(followsHeader); !bytes.Contains(body, []byte(follows)) && !summaryMark.Match(body) {
			p.violation("%s reached the provider without %q", v.call, follows)
		}
	}
	judged := r.WithContext(context.WithValue(r.Context(), visitKey{}, v))
	judged.Body = io.NopCloser(bytes.NewReader(body))
	reply := httptest.NewRecorder()
	judge := p.simulators[p.count("provider: requests")%2]
	if strings.HasPrefix(r.URL.Path, statelessPrefix) {
		judge = p.stateless
	}
	judge.ServeHTTP(reply, judged)

	wire := wire{w, r, reply}
	if !v.billed || v.fault == "" {
		if wire.send(reply.Body.Bytes()); r.Context().Err() != nil {
			p.forget(v)
		}
		return
	}
	p.forget(v)
	if v.summary {
		p.count("fault in a summary")
	} else {
		p.amend(v.call, func(b *bill) { b.injected = true })
		defer p.amend(v.call, func(b *bill) { b.over = true })
	}
	if err := wire.inject(v.fault); err != nil {
		p.violation("%s, %s: %v", v.call, v.fault, err)
	}
	p.count("fault: " + string(v.fault))
}

// model answers what the simulator has accepted, which is what a provider bills.
func (p *provider) model(ctx context.Context, r simulator.Request) simulator.Reply {
	v := ctx.Value(visitKey{}).(*visit)
	if v.billed = true; v.summary {
		p.billSummary(v, r.Body)
		if p.summarizing != nil {
			p.summarizing(ctx)
		}
		return simulator.Reply{Output: []simulator.Item{simulator.Say("Notes " + v.tenant + v.thread + v.wrote + " " + simulator.SummaryFiller)}}
	}
	if p.count("provider: billed turns"); p.amend(v.call, func(b *bill) { b.billed++ }).billed > 1 {
		p.violation("%s was billed twice (fault %q)", v.call, v.fault)
	}
	signature := v.tenant + v.thread + v.call
	last := simulator.Say("Done " + signature)
	if len(r.Tools) > 0 {
		last = simulator.Call("", toolName, `{"path":"`+signature+`"}`)
	}
	return simulator.Reply{Output: []simulator.Item{simulator.Reasoning("", ""), last}}
}

// billSummary requires each summary to build on the thread's last one. If it
// does not, the same history is being paid for twice.
func (p *provider) billSummary(v *visit, body []byte) {
	v.wrote = mark("summary", p.count("provider: billed summaries"))
	p.mu.Lock()
	last, repeat := p.newest[v.tenant+v.thread]
	p.newest[v.tenant+v.thread] = summary{mark: v.wrote, call: v.call, at: time.Now()}
	p.mu.Unlock()
	switch {
	case !repeat:
	case bytes.Contains(body, []byte(last.mark)):
		p.count("summaries: built on the last")
	case !last.stored && p.disrupted(summaries, last.at, time.Now()), p.disrupted(checkpoints, last.at, time.Now()):
		p.count("summaries: redone after a kill or an outage")
	default:
		p.violation("%s %s: %s was written %v ago for %s (used: %t), and its history is being summarised again for %s, from %q",
			v.tenant, v.thread, last.mark, time.Since(last.at), last.call, last.stored, v.call, summaryMark.Find(body))
	}
}

// noteUse marks the thread's last summary as stored, if a turn's body holds it.
func (p *provider) noteUse(v *visit, body []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	last, ok := p.newest[v.tenant+v.thread]
	if ok && bytes.Contains(body, []byte(last.mark)) {
		last.stored = true
		p.newest[v.tenant+v.thread] = last
	}
}

// forget takes back a summary that did not arrive whole.
func (p *provider) forget(v *visit) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.newest[v.tenant+v.thread].mark == v.wrote {
		delete(p.newest, v.tenant+v.thread)
	}
}

func (p *provider) amend(call string, change func(*bill)) bill {
	p.mu.Lock()
	defer p.mu.Unlock()
	b := p.bills[call]
	change(&b)
	p.bills[call] = b
	return b
}

func (p *provider) bill(call string) bill { return p.amend(call, func(*bill) {}) }
