package diagnostics

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

const (
	// maxUnknown is how many fingerprints are kept. The one seen longest ago makes room.
	maxUnknown = 100

	maxSample = 5
)

// An UnknownGroup stands for the rejections with one fingerprint on one upstream.
type UnknownGroup struct {
	Upstream, Fingerprint string
	Count                 int
	First, Last           time.Time
	Clients, Models       NameSample
	// Of the last one.
	RequestID string
	Status    int
}

// A NameSample is the first few different names.
type NameSample struct {
	Names []string
	More  bool
}

func (s *NameSample) add(name string) {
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

// recordUnknown counts a rejection that has no known reason. It reads r's time, id, names and status.
func (a *Activity) recordUnknown(fingerprint string, r *KeptRequest) {
	a.mu.Lock()
	defer a.mu.Unlock()
	key := unknownKey{r.Upstream, fingerprint}
	u := a.unknown[key]
	if u == nil {
		a.makeRoomForUnknown()
		u = &UnknownGroup{Upstream: r.Upstream, Fingerprint: fingerprint, First: r.Time}
		a.unknown[key] = u
	}
	u.Count++
	u.Last = r.Time
	u.RequestID = r.ID
	u.Status = r.Status
	u.Clients.add(r.Client)
	u.Models.add(r.Model)
}

func (a *Activity) makeRoomForUnknown() {
	if a.unknown == nil {
		a.unknown = map[unknownKey]*UnknownGroup{}
	}
	if len(a.unknown) < maxUnknown {
		return
	}
	oldest := slices.MinFunc(slices.Collect(maps.Values(a.unknown)), func(x, y *UnknownGroup) int { return x.Last.Compare(y.Last) })
	delete(a.unknown, unknownKey{oldest.Upstream, oldest.Fingerprint})
}

// Unknowns returns the groups of unknown rejections, the one seen last first.
func (a *Activity) Unknowns() []UnknownGroup {
	a.mu.Lock()
	defer a.mu.Unlock()
	var all []UnknownGroup
	for _, u := range a.unknown {
		all = append(all, *u)
	}
	slices.SortFunc(all, func(x, y UnknownGroup) int {
		return cmp.Or(y.Last.Compare(x.Last), cmp.Compare(x.Fingerprint, y.Fingerprint))
	})
	return all
}
