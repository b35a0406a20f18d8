package proxy

import (
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

// What a zero field of a Config, an Upstream or Options stands for.
const (
	DefaultMaxBody        = 64 << 20
	DefaultBodyBudget     = 512 << 20
	DefaultResponsesSize  = 256 << 20
	DefaultClientTimeout  = time.Minute
	DefaultConnectTimeout = 10 * time.Second
	DefaultHeaderTimeout  = time.Hour // a reply that is not streamed starts when the model has finished
	DefaultIdleTimeout    = 15 * time.Minute
	DefaultOverloadWait   = 2 * time.Minute
)

// A Config is what can change while a proxy runs.
type Config struct {
	Upstreams  []Upstream
	MaxBody    int   // bytes of one request, after decompression
	BodyBudget int64 // bytes of all requests in flight
	// NoWebSocket answers a WebSocket on /responses with 426.
	NoWebSocket bool
	// AllowedHosts are the names that a Host or a page's Origin may have, beside the local ones.
	AllowedHosts []string
}

// An Upstream is one provider, and how its requests are treated.
type Upstream struct {
	Name    string // the label in metrics and logs
	Prefix  string // of the paths that go here; it is removed. "" takes the rest
	URL     *url.URL
	Profile responses.Profile
	API     API
	// Discovery has the upstream asked for its kind and its windows. With nil, it is asked nothing.
	Discovery *Discovery
	// Report counts what would be done, and changes nothing. Our own
	// compaction items are still opened, and existing checkpoints applied.
	Report bool

	IDs             sanitize.IDPolicy
	RulesOff        []string
	RequireTools    []string
	DropTools       []string // types of tool that may be removed from a request
	SummaryPatterns []*regexp.Regexp
	Wordings        rejection.Wordings // of errors that the built-in rules do not know

	NoCompaction bool
	Compaction   compaction.Settings
	Window       int            // tokens, for models that Windows lacks; 0 finds it
	Windows      map[string]int // by model; a name that ends in * is a prefix
	SummaryModel string

	KeepResponses Keeping

	ClientHeader string // names the client; without it, the User-Agent's family does
	// Clients and Models may be label values, as may the models that other fields name.
	Clients, Models []string
	Prices          map[string]Price // by model, like Windows

	RootCAs                                    *x509.CertPool // nil for the system's
	ConnectTimeout, HeaderTimeout, IdleTimeout time.Duration
	// OverloadWait is how long an overload that clients do not retry is waited
	// out. 0 means DefaultOverloadWait, and a negative value never.
	OverloadWait time.Duration
}

// Keeping says where responses are kept, so that a later request can name them.
type Keeping string

// The zero Keeping is KeepAuto.
const (
	KeepAuto     Keeping = "auto" // in memory, and in the store once a client relies on them
	KeepInMemory Keeping = "memory"
	KeepInStore  Keeping = "store" // Options.Store must come from the package store
	KeepNone     Keeping = "off"
)

// Validate reports the first thing that New or Reload would refuse.
func (c Config) Validate() error {
	if len(c.Upstreams) == 0 {
		return errors.New("there is no upstream")
	}
	names := map[string]bool{}
	prefixes := map[string]bool{}
	for _, u := range c.Upstreams {
		prefix := strings.TrimRight(u.Prefix, "/")
		switch {
		case u.Name == "" || names[u.Name]:
			return fmt.Errorf("upstream %q: each upstream needs a name of its own", u.Name)
		case u.URL == nil || u.URL.Host == "" || u.URL.Scheme != "http" && u.URL.Scheme != "https":
			return fmt.Errorf("upstream %q: the URL must start with http:// or https://", u.Name)
		case u.URL.User != nil:
			return fmt.Errorf("upstream %q: the URL must hold no credentials, since each client's own are passed on", u.Name)
		case !slices.Contains([]Keeping{"", KeepAuto, KeepInMemory, KeepInStore, KeepNone}, u.KeepResponses):
			return fmt.Errorf("upstream %q: KeepResponses must be auto, memory, store or off", u.Name)
		case !slices.Contains([]API{"", APIAuto, APIResponses, APIChat}, u.API):
			return fmt.Errorf("upstream %q: API must be auto, responses or chat", u.Name)
		case u.API == APIChat && u.Report:
			return fmt.Errorf("upstream %q: report mode changes no request, so it cannot send one as Chat Completions", u.Name)
		case slices.ContainsFunc(u.Wordings, func(w rejection.Wording) bool { return w.Match == nil || w.Reason.Entry().Reason != w.Reason }):
			return fmt.Errorf("upstream %q: each wording needs a pattern, and a reason from the catalogue", u.Name)
		case prefix != "" && prefix[0] != '/' || prefixes[prefix]:
			return fmt.Errorf("upstream %q: each upstream needs a path prefix of its own, starting with a slash", u.Name)
		}
		names[u.Name] = true
		prefixes[prefix] = true
	}
	return nil
}

// WindowOf returns the window that is configured for a model, or 0.
func (u *Upstream) WindowOf(model string) int {
	if name, ok := diagnostics.BestMatch(maps.Keys(u.Windows), model); ok {
		return u.Windows[name]
	}
	return u.Window
}

// names returns the clients and models that the operator has named.
func (u *Upstream) names() diagnostics.Names {
	models := slices.Concat(u.Models, slices.Collect(maps.Keys(u.Windows)), slices.Collect(maps.Keys(u.Prices)))
	if u.SummaryModel != "" {
		models = append(models, u.SummaryModel)
	}
	return diagnostics.Names{Header: u.ClientHeader, Clients: u.Clients, Models: models}
}
