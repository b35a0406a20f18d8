package diagnostics

import (
	"slices"
	"sync"
	"time"
)

// How many requests an [Activity] keeps. Each class has room of its own.
const (
	KeptFailed  = 1000
	KeptUnusual = 1000 // healed, cancelled or harmless
	KeptEdited  = 4000 // served at the first try
)

// A Verdict says what a request's ending meant for its client.
type Verdict int

// The verdicts.
const (
	VerdictServed Verdict = iota
	VerdictHealed
	VerdictCancelled
	VerdictFailed
	VerdictHarmless // an error that the client expects, and that is left out of its traffic
)

// A KeptRequest is one finished request. Its JSON names are those of the log.
type KeptRequest struct {
	Time       time.Time `json:"time"`
	ID         string    `json:"request_id"`
	ProviderID string    `json:"provider_request_id,omitempty"`
	TraceID    string    `json:"trace_id,omitempty"`
	Parties
	Kind         string `json:"kind"`
	Route        Route  `json:"route,omitempty"`
	Status       int    `json:"status"`
	Outcome      string `json:"outcome"`
	Milliseconds int64  `json:"duration_ms"`
	Error        string `json:"error,omitempty"`  // our own code
	Reason       string `json:"reason,omitempty"` // of the rejection that the client got

	Repairs      string `json:"repairs,omitempty"`
	WouldRepair  string `json:"would_repair,omitempty"`
	ReplyRepairs string `json:"reply_repairs,omitempty"`
	Healed       string `json:"healed,omitempty"` // reasons, with ", " between them
	Compaction   string `json:"compaction,omitempty"`

	Conversation string `json:"conversation,omitempty"`

	Verdict Verdict `json:"-"`
}

// Parties say who asked whom for what.
type Parties struct {
	Upstream string `json:"upstream"`
	Client   string `json:"client,omitempty"`
	Model    string `json:"model,omitempty"`
}

// A Cause is why a request failed: a provider's reason, or an error code of our own.
type Cause struct {
	Name string
	Own  bool
}

// Cause returns the error that the client got, or the zero Cause.
func (r *KeptRequest) Cause() Cause {
	if r.Error != "" {
		return Cause{Name: r.Error, Own: true}
	}
	return Cause{Name: r.Reason}
}

func (r *KeptRequest) edited() bool {
	return r.Repairs != "" || r.WouldRepair != "" || r.ReplyRepairs != "" || r.Compaction != ""
}

// An Activity is what the status page shows of one process's recent past:
// requests, each client's traffic, unknown rejections and costs. Its memory is
// bounded, and it is given no conversation text. It is safe for concurrent use.
type Activity struct {
	mu              sync.Mutex
	failed, unusual fair[KeptRequest]
	edited          []KeptRequest // a ring
	nextEdited      int
	traffic         trafficTable
	unknown         map[unknownKey]*UnknownGroup
	costs           map[costKey]CostSum

	waiting waitingRoom // has a lock of its own
}

// record counts a request, and keeps it unless it was served as it came.
// Labels stand in for its names where those are too many, so they must come
// from a closed set. With no client among them, it is not counted.
func (a *Activity) record(r *KeptRequest, labels Parties) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if labels.Client != "" && r.Verdict != VerdictHarmless {
		a.traffic.count(r, labels)
	}
	switch {
	case r.Verdict == VerdictFailed:
		a.failed.add(KeptFailed, *r, labels.Client, r.Client, r.Upstream+" "+r.Cause().Name)
	case r.Verdict != VerdictServed:
		a.unusual.add(KeptUnusual, *r, labels.Client, r.Client, r.Upstream+" "+r.Outcome)
	case r.edited():
		a.keepEdited(r)
	}
}

// keepEdited may run for every turn, so once the ring is full it allocates nothing.
func (a *Activity) keepEdited(r *KeptRequest) {
	if len(a.edited) < KeptEdited {
		a.edited = append(a.edited, *r)
		return
	}
	a.edited[a.nextEdited] = *r
	a.nextEdited = (a.nextEdited + 1) % KeptEdited
}

// Requests returns the kept requests, newest first.
func (a *Activity) Requests() []KeptRequest {
	a.mu.Lock()
	all := slices.Concat(a.edited[a.nextEdited:], a.edited[:a.nextEdited])
	all = slices.AppendSeq(all, a.unusual.all())
	all = slices.AppendSeq(all, a.failed.all())
	a.mu.Unlock()

	slices.Reverse(all) // so that the last comes first where times are equal
	slices.SortStableFunc(all, func(x, y KeptRequest) int { return y.Time.Compare(x.Time) })
	return all
}
