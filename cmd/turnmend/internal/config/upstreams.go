package config

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/proxy"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

// routes returns the upstreams with all their layers applied. A flag applies
// to every one, so those that describe one provider are refused with several.
func (s *source) routes(flags Settings) ([]*upstream, error) {
	entries := s.Upstreams
	several := len(s.Upstreams) > 1
	switch {
	case s.Upstream != nil && len(entries) > 0:
		return nil, s.blame("upstream", errors.New(`"upstreams" is given too: keep one of the two`), s.Upstream)
	case several && (flags.Upstream != nil || flags.Profile != nil):
		return nil, fmt.Errorf("%s has several upstreams, so --upstream and --profile (or their TURNMEND_ variables) cannot say which they mean: set url and profile in the file", s.path)
	case len(entries) == 0 && cmp.Or(flags.Upstream, s.Upstream) == nil:
		return nil, errors.New("there is no upstream: give --upstream a base URL such as https://api.openai.com/v1, or --config a file that has one")
	case len(entries) == 0:
		entries = []*upstream{{URL: s.Upstream}}
	}
	var routes []*upstream
	names := map[Label]bool{}
	prefixes := map[Prefix]Label{}
	for _, entry := range entries {
		u := &upstream{
			Name: cmp.Or(entry.Name, new(Label("default"))), Prefix: entry.Prefix, URL: cmp.Or(flags.Upstream, entry.URL),
			Treatment: layered(defaults().Treatment, s.Treatment, entry.Treatment, flags.Treatment),
		}
		switch other, taken := prefixes[Value(u.Prefix)]; {
		case u.URL == nil:
			return nil, s.blame("upstreams", errors.New(`this entry needs a "url"`), entry)
		case several && entry.Name == nil:
			return nil, s.blame("upstreams", errors.New(`with several upstreams, each needs a "name"`), entry)
		case names[*u.Name]:
			return nil, s.blame("name", fmt.Errorf("another upstream is named %q: give each its own", *u.Name), u.Name)
		case taken:
			return nil, s.blame("prefix", fmt.Errorf("upstream %q takes the same paths: give each its own, such as /%s", other, *u.Name), u.Prefix, entry)
		}
		if byHost := responses.ProfileForHost(u.URL.url.Hostname()); len(byHost.Hosts) > 0 {
			u.Profile = cmp.Or(u.Profile, new(Profile(byHost.Name)))
		}
		names[*u.Name] = true
		prefixes[Value(u.Prefix)] = *u.Name
		routes = append(routes, u)
	}
	return routes, nil
}

func (s *source) build(u *upstream) (built proxy.Upstream, err error) {
	built = proxy.Upstream{
		Name: string(*u.Name), Prefix: string(Value(u.Prefix)), URL: u.URL.url, API: proxy.API(*u.API), Report: *u.Mode == "report",
		IDs: sanitize.IDPolicy(*u.IDs), RulesOff: Strings(u.RulesOff), RequireTools: Strings(u.RequireTools), DropTools: Strings(u.DropTools),
		NoCompaction: Value(u.NoCompaction), Window: int(Value(u.ContextWindow)), Windows: map[string]int{}, SummaryModel: string(Value(u.SummaryModel)),
		KeepResponses: proxy.Keeping(*u.KeepResponses),
		ClientHeader:  string(Value(u.ClientHeader)), Clients: Strings(u.Clients), Models: Strings(u.Models),
		ConnectTimeout: time.Duration(*u.ConnectTimeout), HeaderTimeout: time.Duration(*u.HeaderTimeout), IdleTimeout: time.Duration(*u.IdleTimeout),
		OverloadWait: u.OverloadWait.orNever(),
	}
	for model, window := range u.Windows {
		built.Windows[string(model)] = int(window)
	}
	built.Prices, err = s.prices(u)
	if err != nil {
		return built, err
	}
	for _, pattern := range u.SummaryPatterns {
		built.SummaryPatterns = append(built.SummaryPatterns, pattern.Regexp)
	}
	if err := s.checkClientHeader(u); err != nil {
		return built, err
	}
	built.Wordings, err = s.wordings(u.Wordings)
	if err != nil {
		return built, err
	}
	built.Compaction, err = s.compaction(u)
	if err != nil {
		return built, err
	}
	built.Profile, err = s.profile(u)
	if err != nil {
		return built, err
	}
	built.Discovery = &proxy.Discovery{KeepProfile: u.Profile != nil, Overrides: u.override}
	built.RootCAs, err = s.roots(u.UpstreamCA)
	return built, err
}

func (s *source) compaction(u *upstream) (compaction.Settings, error) {
	start, target, tail := u.Compaction.Start, u.Compaction.Target, u.Compaction.Tail
	var err error
	switch {
	case *target >= *start:
		err = s.blame("compaction", fmt.Errorf("target (%v) must be less than start (%v), or a cut would free nothing", *target, *start), target, start)
	case *tail > *target:
		err = s.blame("compaction", fmt.Errorf("tail (%v) must not be more than target (%v), which includes it", *tail, *target), tail, target)
	}
	return compaction.Settings{Start: float64(*start), Target: float64(*target), Tail: float64(*tail), KeepTools: Strings(u.KeepTools)}, err
}

func (s *source) profile(u *upstream) (responses.Profile, error) {
	p, _ := responses.ProfileNamed(cmp.Or(string(Value(u.Profile)), "generic"))
	o := u.ProfileOverrides
	for at, quirk := range o.AddQuirks {
		if slices.Contains(o.RemoveQuirks, quirk) {
			return p, s.blame("add_quirks", fmt.Errorf("%q is in remove_quirks too: keep one of the two", quirk), &o.AddQuirks[at])
		}
	}
	return u.override(p), nil
}

// override applies the operator's settings to a built-in profile.
func (u *upstream) override(p responses.Profile) responses.Profile {
	o := u.ProfileOverrides
	p.Quirks = slices.DeleteFunc(p.Quirks, func(q responses.Quirk) bool { return slices.Contains(o.RemoveQuirks, Quirk(q)) })
	for _, quirk := range o.AddQuirks {
		p.Quirks = append(p.Quirks, responses.Quirk(quirk))
	}
	p.DropParams = slices.DeleteFunc(append(p.DropParams, Strings(o.DropParams)...), func(param string) bool { return slices.Contains(o.KeepParams, Name(param)) })
	p.KeepParams = Strings(o.KeepParams)
	p.Compact = o.Compact.or(p.Compact)
	p.Trigger = o.Trigger.or(p.Trigger)
	p.ContextManagement = o.ContextManagement.or(p.ContextManagement)
	p.TenantHeader = cmp.Or(string(Value(u.TenantHeader)), p.TenantHeader)
	return p
}

func (s *source) roots(path *Path) (*x509.CertPool, error) {
	if path == nil {
		return nil, nil
	}
	pem, err := s.contents("upstream_ca", path)
	roots := x509.NewCertPool()
	if err == nil && !roots.AppendCertsFromPEM(pem) {
		err = s.blame("upstream_ca", fmt.Errorf("%s holds no certificate in PEM form", *path), path)
	}
	return roots, err
}
