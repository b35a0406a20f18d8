package admin

import (
	"cmp"
	"maps"
	"slices"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/proxy"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

// A config is the upstreams in force.
type config []settings

// settings are one upstream's, with what has been found out about it.
type settings struct {
	proxy.Upstream
	BaseURL string
	Facts   []proxy.Facts // by model
}

func (o Options) config() config {
	facts := o.Facts()
	var c config
	for _, u := range o.Config().Upstreams {
		own := slices.DeleteFunc(slices.Clone(facts), func(f proxy.Facts) bool { return f.Upstream != u.Name })
		s := settings{Upstream: u, BaseURL: o.BaseURL(u), Facts: own}
		if known := s.recognition(); known != nil {
			s.Profile.Name = known.Profile
		}
		c = append(c, s)
	}
	return c
}

// of returns an upstream's settings, or nil if a reload has removed it.
func (c config) of(name string) *settings {
	at := slices.IndexFunc(c, func(s settings) bool { return s.Name == name })
	if at < 0 {
		return nil
	}
	return &c[at]
}

// Reporting returns the names of the upstreams in report mode.
func (c config) Reporting() []string {
	var names []string
	for _, u := range c {
		if u.Report {
			names = append(names, u.Name)
		}
	}
	return names
}

// windowOf returns a model's configured window, or 0.
func (s *settings) windowOf(model string) int {
	if name, ok := diagnostics.BestMatch(maps.Keys(s.Windows), model); ok {
		return s.Windows[name]
	}
	return s.Window
}

// IDPolicy returns the policy with its default filled in.
func (s *settings) IDPolicy() sanitize.IDPolicy { return cmp.Or(s.IDs, sanitize.IDsAuto) }

// Keeping says where responses are really kept, which may be nowhere whatever the config says.
func (s *settings) Keeping() proxy.Keeping {
	keeping := cmp.Or(s.KeepResponses, proxy.KeepAuto)
	if s.Report || keeping == proxy.KeepAuto && s.Profile.Has(responses.KeepsHistory) {
		return proxy.KeepNone
	}
	return keeping
}

// Reports reports whether there is such an upstream, and it is in report mode.
func (s *settings) Reports() bool { return s != nil && s.Report }
