package admin

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/turnmend/turnmend/diagnostics"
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
	view
	Config   config
	Version  string
	Uptime   time.Duration
	Draining bool

	Headline headline
	// Elsewhere is the whole replica's headline, if a filter hides that it is bad.
	Elsewhere *headline
	Stranger  *strangeName
	Truncated *diagnostics.Diagnostic // the hour's last silent truncation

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

func newStatus(ctx context.Context, o Options, filter diagnostics.Filter) *status {
	m := o.Monitor
	c := o.config()
	now := o.Now()
	traffic := m.Activity().Traffic(now)
	s := &status{Snapshot: m.Snapshot(), Config: c}
	s.view = view{Filter: filter, Query: queryOf(filter), Known: newKnownNames(m, c, traffic)}
	s.Taken = now
	s.Uptime = now.Sub(s.Started)

	if len(s.Query) == 0 || s.FiltersNames() {
		s.Lessons = listLessons(ctx, o.Lessons, filter, now)
	}
	for _, l := range s.Lessons.Rows { // a lesson outlasts its model's traffic
		s.Known.addParties(diagnostics.Parties{Upstream: l.Upstream, Model: l.Model})
	}

	clients := newClients(traffic, now)
	selected := only(clients, func(c client) bool { return selectsNames(filter, c.Parties) })
	s.Clients = partOf(selected, maxClients)
	s.Causes = newCauseRows(withoutOptional(selected), s.Uptime, c)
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
	s.lead(clients, selected, m.Recent(diagnostics.Filter{Code: silentTruncation}))
	return s
}

// lead writes the heading about what the filter selects. Truncations are newest first.
func (s *status) lead(all, selected []client, truncations []diagnostics.Diagnostic) {
	truncations = slices.DeleteFunc(truncations, func(d diagnostics.Diagnostic) bool { return s.Taken.Sub(d.Time) >= time.Hour })
	whole := scope{clients: all}
	if len(truncations) > 0 {
		s.Truncated = &truncations[0]
		whole.truncated = s.Truncated
	}
	for _, u := range s.Upstreams {
		whole.inFlight += u.InFlight
	}
	overall := newHeadline(whole, s.Taken)
	s.Stranger = s.Known.strangerIn(s.Query)
	switch {
	case len(s.Query) == 0:
		s.Headline = overall
	case s.Stranger != nil:
		s.Headline = headline{Tone: warn, Title: s.Stranger.String()}
	case s.FiltersNames():
		s.Headline = newHeadline(scope{subject: s.subject(), clients: selected, truncated: firstFor(selected, truncations)}, s.Taken)
	default:
		s.Headline = lookedUp(s.Stories, s.Filter.RequestID != "")
	}
	if overall.Tone == bad && overall.Title != s.Headline.Title {
		s.Elsewhere = &overall
	}
}

// firstFor returns the first truncation by a model that one of the clients uses, or nil.
func firstFor(clients []client, truncations []diagnostics.Diagnostic) *diagnostics.Diagnostic {
	for _, d := range truncations {
		if slices.ContainsFunc(clients, func(c client) bool { return c.Upstream == d.Upstream && c.Model == d.Model }) {
			return &d
		}
	}
	return nil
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
