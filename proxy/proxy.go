// Package proxy is the reverse proxy: it takes each request through
// compaction, sanitizing and healing, and relays the provider's answer.
// chain.go shows the stages that a turn goes through.
package proxy

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/maypok86/otter/v2"
	"go.opentelemetry.io/otel/trace"

	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/internal/discovery"
	"github.com/turnmend/turnmend/internal/tracing"
	"github.com/turnmend/turnmend/internal/window"
	"github.com/turnmend/turnmend/proxy/internal/lessons"
	"github.com/turnmend/turnmend/proxy/internal/provider"
	"github.com/turnmend/turnmend/proxy/internal/transport"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

// Options are what a proxy keeps for its whole life.
type Options struct {
	Store compaction.Store // holds checkpoints and lessons; required
	// Keys seal compaction items: the first seals, and all open. They must
	// outlast the process. With none, the proxy seals nothing.
	Keys    [][]byte
	Monitor *diagnostics.Monitor // from NewMonitor
	Log     *slog.Logger
	// ClientTimeout is how long a client may stall while it sends or receives.
	ClientTimeout time.Duration
	// ResponsesSize caps the bytes of kept responses, in memory and in the store each.
	ResponsesSize int64
	// Traces gets a span for each request, send and summary. With nil, none is made.
	Traces trace.TracerProvider
}

// A Proxy serves clients on any number of listeners.
type Proxy struct {
	server  *transport.Server
	turns   handler // the chain
	budget  transport.Budget
	parsing chan struct{} // limits how many indexes are being built, since the budget counts one only afterwards
	indexes *responses.Cache
	lessons *lessons.Book
	windows *window.Tracker
	lookUps *discovery.Cache
	facts   *otter.Cache[factsKey, Facts]
	shelves shelves
	engine  *compaction.Engine
	sealer  *compaction.Sealer
	monitor *diagnostics.Monitor
	log     *slog.Logger
	tracer  tracing.Tracer

	tenantKey  tenantKey
	verdicts   provider.Verdicts
	longChains longChains
	started    time.Time

	routing  atomic.Pointer[routing]
	draining atomic.Bool
}

// Edits that are counted like rules.
const (
	repairUnseal       = "unseal"
	repairExpand       = "expand"
	repairRequireTools = "require_tools"
	repairAskToCompact = "ask_to_compact"
	// Reasoning that a Chat request cannot take back.
	repairForeignReasoning = "foreign_reasoning"
	// Only ever reported: in enforce mode, it is an error of ours.
	repairRefuseUnreadable = "refuse_unreadable"
)

// NewMonitor returns a monitor that knows the proxy's repairs by name.
func NewMonitor(version string) *diagnostics.Monitor {
	names := []string{repairUnseal, repairExpand, repairRequireTools, repairAskToCompact, repairForeignReasoning, repairRefuseUnreadable, sanitize.PlainestForm}
	for _, rule := range sanitize.Rules() {
		names = append(names, rule.Name)
	}
	return diagnostics.NewMonitor(version, names)
}

// New returns a proxy that is ready to Serve.
func New(config Config, options Options) (*Proxy, error) {
	if options.Store == nil {
		return nil, errors.New("there is no store")
	}
	p := &Proxy{
		parsing: make(chan struct{}, runtime.GOMAXPROCS(0)), shelves: newShelves(options), started: time.Now(),
		monitor: options.Monitor, log: cmp.Or(options.Log, slog.New(slog.DiscardHandler)),
		tracer: tracing.NewTracer(options.Traces), tenantKey: newTenantKey(options.Keys), indexes: responses.NewCache(indexCacheSize),
	}
	if p.monitor == nil {
		p.monitor = NewMonitor("")
	}
	if len(options.Keys) > 0 {
		sealer, err := compaction.NewSealer(options.Keys...)
		if err != nil {
			return nil, err
		}
		p.sealer = sealer
	}
	if err := p.Reload(config); err != nil {
		return nil, err
	}
	p.turns = turnChain()
	p.lessons = p.newBook(options.Store)
	p.windows = window.NewTracker()
	p.lookUps = discovery.NewCache()
	p.facts = newFacts()
	p.longChains = newLongChains()
	p.engine = compaction.New(options.Store)
	p.server = transport.NewServer(p.serveHTTP, cmp.Or(options.ClientTimeout, DefaultClientTimeout), p.log)
	p.monitor.BodyBytes(p.budget.Used)
	return p, nil
}

// Reload puts a config in force for new requests. Open ones go on as they began.
func (p *Proxy) Reload(config Config) error {
	if err := config.Validate(); err != nil {
		return err
	}
	if err := p.shelves.prepare(config); err != nil {
		return err
	}
	next := newRouting(config, p.monitor, p.log)
	// The largest body must fit beside the buffer that it grew from, and its index.
	p.budget.SetLimit(max(cmp.Or(config.BodyBudget, DefaultBodyBudget), 3*int64(next.maxBody)+1<<20))
	p.routing.Swap(next).close()
	return nil
}

// Serve accepts connections until Shutdown.
func (p *Proxy) Serve(listener net.Listener) error { return p.server.Serve(listener) }

// Ready reports whether the proxy is not draining. It says nothing of the
// store or the providers: taking a replica out would mend neither.
func (p *Proxy) Ready() bool { return !p.draining.Load() }

// Shutdown stops taking requests, and waits for open ones and for summaries
// that are being paid for. When ctx ends first, it breaks them off and
// returns an error.
func (p *Proxy) Shutdown(ctx context.Context) error {
	p.draining.Store(true)
	err := p.server.Shutdown(ctx)
	p.engine.Close(ctx)
	p.lessons.Close()
	p.lookUps.Close()
	p.shelves.memory.Clear()
	p.shelves.parsed.Clear()
	p.routing.Load().close()
	return err
}
