package diagnostics

import (
	"container/list"
	"sync"
	"sync/atomic"
	"time"
)

// leastPatience is how long any request may wait before it is overdue.
const leastPatience = time.Minute

// A Wait is an open request's wait for the provider. The zero value has not
// begun, and one that has must be ended. It must not be copied.
type Wait struct {
	asker, labels trafficKey
	since         atomic.Int64 // nanoseconds since the Unix epoch
	room          *waitingRoom
	place         *list.Element
}

type waitingRoom struct {
	mu    sync.Mutex
	waits list.List // of *Wait
}

// Await begins a wait, or begins it anew. The names are those that its [Exchange] will have.
func (u *Upstream) Await(w *Wait, client, model string, labels Labels, route Route) {
	w.End()
	w.asker = trafficKey{Parties: Parties{u.name, client, model}, route: route}
	w.labels = trafficKey{Parties: Parties{u.name, labels.Client, labels.Model}, route: route, pooled: true}
	w.Heard()
	w.room = &u.activity.waiting
	w.room.mu.Lock()
	defer w.room.mu.Unlock()
	w.place = w.room.waits.PushBack(w)
}

// Heard notes that a part of the answer has come, so that the wait counts from now.
func (w *Wait) Heard() { w.since.Store(time.Now().UnixNano()) }

// End ends the wait, if it has begun.
func (w *Wait) End() {
	if w.place == nil {
		return
	}
	w.room.mu.Lock()
	defer w.room.mu.Unlock()
	w.room.waits.Remove(w.place)
	w.place = nil
}

// addOverdue counts the waits that are far longer than their client is used to.
// A client of which no request has finished gets a row.
func (r *waitingRoom) addOverdue(rows map[trafficKey]*Traffic, now time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for e := r.waits.Front(); e != nil; e = e.Next() {
		w := e.Value.(*Wait)
		waited := now.Sub(time.Unix(0, w.since.Load()))
		if waited < leastPatience {
			continue
		}
		key := w.asker
		if rows[key] == nil && len(rows) >= maxParties {
			key = w.labels
		}
		if rows[key] == nil {
			rows[key] = key.newRow()
		}
		if row := rows[key]; waited > 2*row.slowestServed() {
			row.Overdue++
			row.LongestWait = max(row.LongestWait, waited)
		}
	}
}

func (t *Traffic) slowestServed() (slowest time.Duration) {
	for at := range t.Minutes {
		slowest = max(slowest, t.Minutes[at].slowest)
	}
	return slowest
}
