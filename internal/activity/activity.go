// Package activity keeps what the status page shows of the recent past: requests,
// each client's traffic, unknown rejections and costs. Its memory is bounded,
// and it is given no conversation text. It imports nothing of ours.
package activity

import (
	"slices"
	"sync"
	"time"
)

// How many requests a [Log] keeps. Each class has room of its own.
const (
	KeptFailed  = 1000
	KeptUnusual = 1000 // healed, cancelled or harmless
	KeptEdited  = 4000 // served at the first try
)

// A Verdict says what a request's ending meant for its client.
type Verdict int

// The verdicts.
const (
	Served Verdict = iota
	Healed
	Cancelled
	Failed
	Harmless // an error that the client expects, and that is left out of its traffic
)

// A Request is one finished request. Its JSON names are those of the log.
type Request struct {
	Time       time.Time `json:"time"`
	ID         string    `json:"request_id"`
	ProviderID string    `json:"provider_request_id,omitempty"`
	TraceID    string    `json:"trace_id,omitempty"`
	Names
	Kind         string `json:"kind"`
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

	Verdict Verdict `json:"-"`
}

// Names say who asked whom for what.
type Names struct {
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
func (r *Request) Cause() Cause {
	if r.Error != "" {
		return Cause{Name: r.Error, Own: true}
	}
	return Cause{Name: r.Reason}
}

func (r *Request) edited() bool {
	return r.Repairs != "" || r.WouldRepair != "" || r.ReplyRepairs != "" || r.Compaction != ""
}

// A Log is the activity of one process. It is safe for concurrent use, and the zero value is ready.
type Log struct {
	mu              sync.Mutex
	failed, unusual Fair[Request]
	edited          []Request // a ring
	nextEdited      int
	traffic         trafficTable
	unknown         map[unknownKey]*Unknown
	costs           map[costKey]Cost
}

// Record counts a request, and keeps it unless it was served as it came.
// Labels stand in for its names where those are too many, so they must come
// from a closed set. With no client among them, it is not counted.
func (l *Log) Record(r *Request, labels Names) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if labels.Client != "" && r.Verdict != Harmless {
		l.traffic.count(r, labels)
	}
	switch {
	case r.Verdict == Failed:
		l.failed.Add(KeptFailed, *r, labels.Client, r.Client, r.Upstream+" "+r.Cause().Name)
	case r.Verdict != Served:
		l.unusual.Add(KeptUnusual, *r, labels.Client, r.Client, r.Upstream+" "+r.Outcome)
	case r.edited():
		l.keepEdited(r)
	}
}

// keepEdited may run for every turn, so once the ring is full it allocates nothing.
func (l *Log) keepEdited(r *Request) {
	if len(l.edited) < KeptEdited {
		l.edited = append(l.edited, *r)
		return
	}
	l.edited[l.nextEdited] = *r
	l.nextEdited = (l.nextEdited + 1) % KeptEdited
}

// Requests returns the kept requests, newest first.
func (l *Log) Requests() []Request {
	l.mu.Lock()
	all := slices.Concat(l.edited[l.nextEdited:], l.edited[:l.nextEdited])
	all = slices.AppendSeq(all, l.unusual.All())
	all = slices.AppendSeq(all, l.failed.All())
	l.mu.Unlock()

	slices.Reverse(all) // so that the last comes first where times are equal
	slices.SortStableFunc(all, func(a, b Request) int { return b.Time.Compare(a.Time) })
	return all
}
