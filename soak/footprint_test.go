//go:build linux && soak

package soak

import (
	"fmt"
	"time"
)

// What a replica keeps on purpose, in bytes of heap. Both are in bounded caches.
const (
	heapPerRequest    = 512 // the provider's token count
	heapPerCheckpoint = 16 << 10
	heapSlack         = 4 << 20 // pools, and the garbage of a scrape
)

// A footprint is what a replica holds.
type footprint struct{ goroutines, descriptors, heap, bodies, requests float64 }

func (f footprint) String() string {
	return fmt.Sprintf("%.0f goroutines, %.0f descriptors, %.1f MB of heap, %.0f bytes of bodies, %.0f open requests",
		f.goroutines, f.descriptors, f.heap/1e6, f.bodies, f.requests)
}

func (r *replica) footprint() footprint {
	m := r.metrics()
	return footprint{
		m.get("go_goroutines"), m.get("process_open_fds"), m.get("go_memstats_heap_alloc_bytes"),
		m.get("turnmend_body_bytes_in_flight"), m.get("turnmend_requests_in_flight"),
	}
}

// settle waits for an idle replica to return to its base. The scrapes
// themselves make the garbage that gets its collector to run. The wait is
// mostly for the HTTP server's idle workers, which linger for up to 20 s.
func (s *soak) settle(r *replica, base footprint, spareDescriptors float64) {
	// A server starts a worker and a janitor or two only once it has served.
	const spareGoroutines = 4
	most, m := base, r.metrics()
	most.goroutines += spareGoroutines
	most.descriptors += spareDescriptors
	most.heap += heapSlack + heapPerRequest*m.get("turnmend_requests_total") + heapPerCheckpoint*m.get("turnmend_compactions_total")
	var now footprint
	began := time.Now()
	eventually(s.t, 2*patience, func() string {
		if now = r.footprint(); now.bodies > 0 || now.requests > 0 {
			return fmt.Sprintf("an idle replica has %v", now)
		}
		s.Config.SetKeepAlivesEnabled(false) // closes the connections that turnmend keeps to the provider
		if now.goroutines > most.goroutines || now.descriptors > most.descriptors || now.heap > most.heap {
			return fmt.Sprintf("an idle replica has %v; want at most %v", now, most)
		}
		return ""
	})
	s.t.Logf("before: %v\n after: %v (settled in %v)", base, now, time.Since(began).Round(time.Millisecond))
}
