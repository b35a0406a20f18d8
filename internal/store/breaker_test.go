package store

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/turnmend/turnmend/internal/store/redistest"
)

// wantOpenCircuit checks that calls fail without reaching for the server: one
// that did would return its context's error.
func wantOpenCircuit(t *testing.T, s *subject) {
	t.Helper()
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	before := len(s.reports())
	_, _, err := s.Last(ended, "g", []string{"k"})
	wantError(t, err, "is unavailable")
	_, err = s.Claim(ended, "g", []string{"k"}, "a", long)
	wantError(t, err, "is unavailable")
	if got := len(s.reports()) - before; got < 2 {
		t.Errorf("%d of 2 failures were reported", got)
	}
}

// awaitProbe waits until the breaker of an open circuit has tried to connect.
func awaitProbe(t *testing.T, s *subject) {
	t.Helper()
	state := &s.backend.(*remote).state
	before := state.Load()
	eventually(t, "a probe ends", func() bool { return state.Load() != before })
}

func TestAnOutageCostsOneWaitAndEndsByItself(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t, redistest.Options{TLS: true})
	s := open(t, server.URL(), key(1))
	for _, outage := range []struct{ begin, end func() }{{server.Pause, server.Resume}, {server.Kill, server.Restart}} {
		awaitSharing(t, s, s)
		outage.begin()
		wantError(t, s.Put(t.Context(), "g", "k", nil, long), "is unavailable")
		wantOpenCircuit(t, s)
		outage.end()
		awaitSharing(t, s, s)

		outage.begin()
		late := open(t, server.URL(), key(1))
		wantOpenCircuit(t, late)
		outage.end()
		awaitSharing(t, late, s)
	}
}

func TestACallerThatGivesUpIsNoOutage(t *testing.T) {
	server, location := startRedis(t)
	s := open(t, location, key(1))
	server.Pause()
	hurried, cancel := context.WithTimeout(t.Context(), brief)
	defer cancel()
	if _, _, err := s.Last(hurried, "g", []string{"k"}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want the caller's deadline", err)
	}
	server.Resume()
	s.put("g", "k", "v", long)
	if got := s.reports(); len(got) > 0 {
		t.Errorf("reported %q", got)
	}
}

func TestSentinelFailoverNeedsNoRestart(t *testing.T) {
	t.Parallel()
	f := redistest.StartSentinel(t)
	s := open(t, f.URL, key(1))
	awaitSharing(t, s, s)
	f.Master.Kill()
	awaitSharing(t, s, s)
}

func TestASilentShardOpensTheCircuit(t *testing.T) {
	t.Parallel()
	c := redistest.StartCluster(t)
	_, err := Open(redistest.Patient(c.Nodes[0].URL()), Options{Keys: [][]byte{key(1)}})
	wantError(t, err, "use redis+cluster://")
	s := open(t, c.URL, key(1))
	for _, node := range c.Nodes[:2] {
		awaitSharing(t, s, s)
		node.Pause()
		eventually(t, "a call meets the silent shard", func() bool { return s.Put(t.Context(), rand.Text(), "k", nil, long) != nil })
		awaitProbe(t, s)
		wantOpenCircuit(t, s)
		node.Resume()
	}
	awaitSharing(t, s, s)
}

func TestArrivingBytesBuyTime(t *testing.T) {
	const size = 4 << 20
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	go func() {
		if peer, err := listener.Accept(); err == nil {
			_, _ = io.Copy(peer, strings.NewReader(strings.Repeat("v", size)))
			peer.Close()
		}
	}()
	conn, err := new(redisURL).dial(t.Context(), "tcp", listener.Addr().String())
	must(t, err)
	defer conn.Close()
	deadline := time.Now().Add(long)
	must(t, conn.SetDeadline(deadline))
	_, err = io.ReadFull(conn, make([]byte, size))
	must(t, err)
	if gained := conn.(*slidingDeadlineConn).deadline.Sub(deadline); gained != size*timePerByte {
		t.Errorf("gained %v", gained)
	}
}

// BenchmarkOutage reports the first call to a hanging server, and times the rest.
func BenchmarkOutage(b *testing.B) {
	server := redistest.Start(b, redistest.Options{})
	s, err := Open(server.URL(), Options{Keys: [][]byte{key(1)}})
	must(b, err)
	defer s.Close()
	server.Pause()
	keys, began := manyKeys(200), time.Now()
	_, _, err = s.Last(b.Context(), "g", keys)
	first := time.Since(began)
	for b.Loop() {
		_, _, err = s.Last(b.Context(), "g", keys)
	}
	wantError(b, err, "is unavailable")
	b.ReportMetric(first.Seconds()*1000, "ms/first")
}
