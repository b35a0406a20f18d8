package admin

import (
	"cmp"
	"net/url"
	"slices"
	"time"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/proxy"
)

// The most rows that a table shows. A filter reaches the rest.
const (
	maxClients  = 25
	maxMatches  = 50
	maxUnknowns = 20
	maxLessons  = 25
)

// A status is all that the page shows.
type status struct {
	diagnostics.Snapshot
	Config         config
	Facts          []proxy.Facts
	Version        string
	Uptime         time.Duration
	Draining, Live bool
	Deleted        string // "yes" or "no" after a lesson's button was pressed

	Headline  headline
	Truncated *diagnostics.Diagnostic // the hour's last silent truncation

	Filter diagnostics.Filter
	Query  url.Values // the filter; empty for none
	// These follow the filter's upstream, client and model.
	Clients part[client]
	Causes  []*causeRow
	Chart   chart
	Lessons lessonList

	Stories  part[*story]
	Unknowns part[diagnostics.UnknownGroup]
	Bills    []bill
	Repairs  []repair
}

// A part is the first rows of a table.
type part[T any] struct {
	Rows  []T
	Total int
}

func partOf[T any](rows []T, most int) part[T] { return part[T]{first(rows, most), len(rows)} }

// Hidden counts the rows that were left out.
func (p part[T]) Hidden() int { return p.Total - len(p.Rows) }

type repair struct {
	diagnostics.RuleRepairs
	Upstream string
}

func newStatus(m *diagnostics.Monitor, c config, filter diagnostics.Filter) *status {
	s := &status{Snapshot: m.Snapshot(), Config: c, Filter: filter, Query: queryOf(filter)}
	s.Uptime = s.Taken.Sub(s.Started)

	var inFlight int64
	for _, u := range s.Upstreams {
		inFlight += u.InFlight
	}
	clients := newClients(m.Activity().Traffic(s.Taken), s.Taken)
	s.Headline = newHeadline(clients, inFlight, s.Taken)
	if cut := m.Recent(diagnostics.Filter{Code: silentTruncation}); len(cut) > 0 && s.Taken.Sub(cut[0].Time) < time.Hour {
		s.Truncated = &cut[0]
	}

	selected := slices.DeleteFunc(slices.Clone(clients), func(c client) bool { return !selectsNames(filter, c.Parties) })
	s.Clients = partOf(selected, maxClients)
	s.Causes = newCauseRows(selected, s.Uptime, c)
	s.Chart = newChart(s.Causes, s.Taken)

	stories := findStories(m, filter)
	s.Stories = partOf(stories, maxMatches)
	if len(s.Query) == 0 {
		s.Stories.Rows = sample(stories, s.Taken)
	}
	unknowns := slices.DeleteFunc(m.Activity().Unknowns(), func(u diagnostics.UnknownGroup) bool {
		return filter.Fingerprint != "" && u.Fingerprint != filter.Fingerprint
	})
	s.Unknowns = partOf(unknowns, maxUnknowns)
	s.Bills = newBills(m.Activity().Costs(), c)
	s.Repairs = repairsOf(s.Upstreams)
	return s
}

func repairsOf(upstreams []diagnostics.UpstreamSnapshot) []repair {
	var repairs []repair
	for _, u := range upstreams {
		for _, r := range u.Repairs {
			repairs = append(repairs, repair{r, u.Name})
		}
	}
	slices.SortStableFunc(repairs, func(a, b repair) int {
		return cmp.Or(cmp.Compare(b.Reverted, a.Reverted), cmp.Compare(b.Applied+b.Reported, a.Applied+a.Reported))
	})
	return repairs
}

// FiltersNames reports whether the filter names an upstream, a client or a model.
func (s *status) FiltersNames() bool {
	return s.Filter.Upstream != "" || s.Filter.Client != "" || s.Filter.Model != ""
}

// Address returns the page's own, with its filter.
func (s *status) Address(live bool) string {
	query := queryOf(s.Filter)
	if live {
		query.Set("live", "")
	}
	return "./?" + query.Encode()
}

// JSONAddress returns that of the diagnostics that pass the filter.
func (s *status) JSONAddress() string { return "diagnostics?" + s.Query.Encode() }

// Advise explains a cause, for the config in force.
func (s *status) Advise(cause diagnostics.Cause, names diagnostics.Parties) advice {
	return s.Config.advise(cause, names)
}

// SettingsOf returns an upstream's settings, or nil.
func (s *status) SettingsOf(upstream string) *settings { return s.Config.of(upstream) }

// Ago writes how long ago something was, such as "3 minutes ago".
func (s *status) Ago(t time.Time) string { return span(s.Taken.Sub(t)) + " ago" }

// Compacting returns the upstreams on which compaction has done anything.
func (s *status) Compacting() []diagnostics.UpstreamSnapshot {
	return slices.DeleteFunc(slices.Clone(s.Upstreams), func(u diagnostics.UpstreamSnapshot) bool {
		return u.Checkpoints+u.FailedCompactions+u.SummaryTokens+u.Stalls == 0
	})
}

// Outcomes returns those that the table of upstreams counts.
func (*status) Outcomes() []diagnostics.Outcome {
	return []diagnostics.Outcome{
		diagnostics.OK, diagnostics.Healed, diagnostics.Rejected, diagnostics.Refused,
		diagnostics.UpstreamFailed, diagnostics.Broken, diagnostics.Cancelled,
	}
}

// Kept says how many requests can be looked up.
func (*status) Kept() string {
	return "This replica keeps " + count(diagnostics.KeptFailed) + " failed requests, " + count(diagnostics.KeptUnusual) +
		" healed or cancelled ones, and the last " + count(diagnostics.KeptEdited) + " that were only edited."
}
