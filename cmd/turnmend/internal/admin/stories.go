package admin

import (
	"slices"
	"time"

	"github.com/turnmend/turnmend/diagnostics"
)

// A story is all that is kept under one request id.
type story struct {
	// Request has no Outcome if only diagnostics are kept: the request is
	// still open, was pushed out, or was served as it came before its compaction failed.
	diagnostics.KeptRequest
	Steps []diagnostics.Diagnostic // oldest first, without the error of our own that ended it
}

// findStories returns the stories of which some part passes the filter, newest first.
func findStories(m *diagnostics.Monitor, f diagnostics.Filter) []*story {
	var stories []*story
	byID := map[string]*story{}
	selected := map[*story]bool{}
	for _, r := range m.Activity().Requests() {
		s := &story{KeptRequest: r}
		stories = append(stories, s)
		byID[r.ID] = s
		selected[s] = selectsRequest(f, &r)
	}
	for _, d := range slices.Backward(m.Recent(diagnostics.Filter{})) {
		s := byID[d.RequestID]
		if s == nil {
			s = &story{KeptRequest: diagnostics.KeptRequest{Time: d.Time, ID: d.RequestID, TraceID: d.TraceID, Parties: partiesOf(d), Kind: string(d.Kind)}}
			stories = append(stories, s)
			byID[d.RequestID] = s
		}
		selected[s] = selected[s] || f.Matches(d)
		if d.Outcome == "" || d.Kind == diagnostics.KindOwnSummary || s.Error == "" {
			s.Steps = append(s.Steps, d)
		}
	}
	stories = slices.DeleteFunc(stories, func(s *story) bool { return !selected[s] })
	slices.SortStableFunc(stories, func(a, b *story) int { return b.Time.Compare(a.Time) })
	return stories
}

// requestsWithID returns the requests that a filter finds by an id, and none for any other filter.
func requestsWithID(m *diagnostics.Monitor, f diagnostics.Filter) []diagnostics.KeptRequest {
	if f.RequestID == "" {
		return nil
	}
	var requests []diagnostics.KeptRequest
	for _, s := range findStories(m, f) {
		if s.Outcome != "" {
			requests = append(requests, s.KeptRequest)
		}
	}
	return requests
}

// Trouble returns the error that the client got, or else the first that it was spared.
func (s *story) Trouble() diagnostics.Cause {
	if cause := s.Cause(); cause.Name != "" || len(s.Steps) == 0 {
		return cause
	}
	return causeOf(s.Steps[0])
}

func partiesOf(d diagnostics.Diagnostic) diagnostics.Parties {
	return diagnostics.Parties{Upstream: d.Upstream, Client: d.Client, Model: d.Model}
}

func causeOf(d diagnostics.Diagnostic) diagnostics.Cause {
	switch {
	case d.CompactionFailure != "":
		return diagnostics.Cause{Name: "compaction_" + d.CompactionFailure, Own: true}
	case d.Outcome != "" || d.Code == silentTruncation:
		return diagnostics.Cause{Name: d.Code, Own: true}
	}
	return diagnostics.Cause{Name: string(d.Reason)}
}

// Tone colours the outcome.
func (s *story) Tone() tone {
	switch s.Verdict {
	case diagnostics.VerdictFailed:
		return bad
	case diagnostics.VerdictServed, diagnostics.VerdictHealed:
		return good
	}
	return quiet
}

// lookedUp returns the heading of a filter that names no client, model or upstream.
func lookedUp(found part[*story], byID bool) headline {
	switch {
	case found.Total == 0 && byID:
		return headline{Tone: quiet, Title: "This replica has kept no failure or edit under that id"}
	case found.Total != 1 || !byID:
		return headline{Tone: quiet, Title: "This filter finds " + plural(found.Total, "kept request")}
	}
	s := found.Rows[0]
	h := headline{Tone: s.Tone(), Title: "Request " + s.ID}
	switch {
	case s.Verdict == diagnostics.VerdictFailed:
		h.Title += " failed with " + s.Cause().Name
	case slices.ContainsFunc(s.Steps, func(d diagnostics.Diagnostic) bool { return d.Code == silentTruncation }):
		h.Tone = bad
		h.Title += " seems to have been truncated"
	case s.Outcome == "":
		h.Tone = quiet
	case s.Verdict == diagnostics.VerdictServed:
		h.Title += " was served"
	default:
		h.Title += " was " + s.Outcome
	}
	return h
}

// sample thins stories to the newest few of each sort, so that a flood of one does not
// fill the list. Failures of the last hour get their places first.
func sample(stories []*story, now time.Time) []*story {
	const perSort, most = 2, 12
	type sort struct {
		client, outcome string
		cause           diagnostics.Cause
	}
	seen := map[sort]int{}
	var urgent, rest []*story
	for _, s := range stories {
		key := sort{s.Client, s.Outcome, s.Trouble()}
		seen[key]++
		isUrgent := s.Verdict == diagnostics.VerdictFailed && now.Sub(s.Time) < time.Hour
		if isUrgent && seen[key] <= perSort {
			urgent = append(urgent, s)
		} else if seen[key] == 1 {
			rest = append(rest, s)
		}
	}
	listed := first(append(urgent, rest...), most)
	slices.SortStableFunc(listed, func(a, b *story) int { return b.Time.Compare(a.Time) })
	return listed
}

func first[T any](values []T, n int) []T { return values[:min(len(values), n)] }
