package activity

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

const (
	// MaxUnknown is how many fingerprints are kept. The one seen longest ago makes room.
	MaxUnknown = 100

	maxSample = 5
)

// An Unknown stands for the rejections with one fingerprint on one upstream.
type Unknown struct {
	Upstream, Fingerprint string
	Count                 int
	First, Last           time.Time
	Clients, Models       Sample
	// Of the last one.
	RequestID string
	Status    int
}

// A Sample is the first few different names.
type Sample struct {
	Names []string
	More  bool
}

func (s *Sample) add(name string) {
	if name == "" || slices.Contains(s.Names, name) {
		return
	}
	if len(s.Names) == maxSample {
		s.More = true
		return
	}
	s.Names = append(slices.Clip(s.Names), name) // a reader may hold the old slice
}

type unknownKey struct{ upstream, fingerprint string }

// RecordUnknown counts a rejection that has no known reason. It reads r's time, id, names and status.
func (l *Log) RecordUnknown(fingerprint string, r *Request) {
	l.mu.Lock()
	defer l.mu.Unlock()
	key := unknownKey{r.Upstream, fingerprint}
	u := l.unknown[key]
	if u == nil {
		l.makeRoomForUnknown()
		u = &Unknown{Upstream: r.Upstream, Fingerprint: fingerprint, First: r.Time}
		l.unknown[key] = u
	}
	u.Count++
	u.Last = r.Time
	u.RequestID = r.ID
	u.Status = r.Status
	u.Clients.add(r.Client)
	u.Models.add(r.Model)
}

func (l *Log) makeRoomForUnknown() {
	if l.unknown == nil {
		l.unknown = map[unknownKey]*Unknown{}
	}
	if len(l.unknown) < MaxUnknown {
		return
	}
	oldest := slices.MinFunc(slices.Collect(maps.Values(l.unknown)), func(a, b *Unknown) int { return a.Last.Compare(b.Last) })
	delete(l.unknown, unknownKey{oldest.Upstream, oldest.Fingerprint})
}

// Unknowns returns the groups of unknown rejections, the one seen last first.
func (l *Log) Unknowns() []Unknown {
	l.mu.Lock()
	defer l.mu.Unlock()
	var all []Unknown
	for _, u := range l.unknown {
		all = append(all, *u)
	}
	slices.SortFunc(all, func(a, b Unknown) int {
		return cmp.Or(b.Last.Compare(a.Last), cmp.Compare(a.Fingerprint, b.Fingerprint))
	})
	return all
}
