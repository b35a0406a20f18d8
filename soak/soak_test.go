//go:build linux && soak

package soak

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/turnmend/turnmend/internal/store/redistest"
)

const (
	agents = 2 * int(styles)
	// overtime is how much longer a slow machine may take to meet every fault.
	overtime = time.Minute
	// storeTimeout is long enough that a busy machine is no outage.
	storeTimeout = 2 * time.Second
	redisPool    = 32 // connections that a replica may keep
	// statelessPrefix leads to the upstream that stores nothing.
	statelessPrefix = "/stateless"
)

// config returns a configuration file. The variants differ in what a reload can change.
func config(upstream string, variant int) string {
	return fmt.Sprintf(`log_level: debug
client_timeout: %[1]v
max_body: %[4]dMiB
upstreams:
  - name: simulator
    url: %[2]s
    profile: generic
    context_window: %[3]d
    header_timeout: %[1]v
    idle_timeout: %[1]v
  - name: stateless
    prefix: %[5]s
    url: %[2]s%[5]s
    profile: llamacpp
    keep_responses: store
    context_window: %[3]d
    header_timeout: %[1]v
    idle_timeout: %[1]v
`, timeout, upstream, window, 8+variant%2, statelessPrefix)
}

// A soak is agents, replicas and a provider, and what is done to them.
type soak struct {
	*provider
	replicas []*replica
	reloads  int
}

// The parts mostly wait, so they run side by side whatever -parallel is.
func TestSoak(t *testing.T) {
	t.Parallel()
	var parts sync.WaitGroup
	parts.Go(func() { t.Run("embedded", soakEmbedded) })
	parts.Go(func() { t.Run("redis", soakRedis) })
	parts.Go(func() { t.Run("takeover", takeOver) })
	parts.Wait()
}

func soakEmbedded(t *testing.T) {
	s := startSoak(t, 1, t.TempDir())
	r := s.replicas[0]
	kill := func() {
		r.checkAdmin()
		s.disrupt("turnmend: kill -9", openCalls|summaries, func() {
			r.Kill()
			r.start(config(s.URL, 0))
		})
	}
	// The last process lives for over half the run, so that its leaks can show.
	s.run(0, []string{"turnmend: kill -9"}, func(elapsed time.Duration) {
		if s.reload(); elapsed < *duration*2/5 {
			kill()
		}
	})
}

func soakRedis(t *testing.T) {
	redis := redistest.Start(t, redistest.Options{Password: mark("password", 1)})
	s := startSoak(t, 2, redis.URL()+"?timeout="+storeTimeout.String())
	outage := func(name string, damage damage, begin, end func()) {
		storeErrors := func() float64 { return s.replicas[0].metrics().get("turnmend_store_errors_total") }
		s.disrupt(name, damage, func() {
			before := storeErrors()
			begin()
			time.Sleep(storeTimeout)
			eventually(t, patience, func() string {
				if storeErrors() == before {
					return name + " caused no store error"
				}
				return ""
			})
			end()
		})
	}
	// A pause can leave claims that nobody holds. The restart that follows clears them.
	s.run(redisPool, []string{"redis: paused", "redis: killed and restarted"}, func(time.Duration) {
		outage("redis: paused", summaries|keptResponses, redis.Pause, redis.Resume)
		s.reload()
		time.Sleep(recovery)
		outage("redis: killed and restarted", summaries|checkpoints|keptResponses, redis.Kill, redis.Restart)
		time.Sleep(3 * recovery)
	})
}

func startSoak(t *testing.T, replicas int, store string) *soak {
	s := &soak{provider: startProvider(newLedger(t), nil)}
	for range replicas {
		s.replicas = append(s.replicas, startReplica(t, checkedBinary, config(s.URL, 0), "--store", store))
	}
	return s
}

// reload gives each replica a good file, and then a bad one, which it must outlive.
func (s *soak) reload() {
	s.reloads++
	bad := []string{"upstreams: [", "upstreams: []\n", config(s.URL, 0) + "no_such_setting: 1\n", "\x00\xff"}
	for _, r := range s.replicas {
		r.reload(config(s.URL, s.reloads), "ok")
		s.count("reload: good file")
		r.reload(bad[s.reloads%len(bad)], "failed")
		s.count("reload: bad file")
	}
}

// run lets the agents work, calls disturb every few seconds, and then judges
// the replicas. Each may keep some spare descriptors.
func (s *soak) run(spare float64, expected []string, disturb func(elapsed time.Duration)) {
	var bases []footprint
	var addrs []string
	for _, r := range s.replicas {
		bases, addrs = append(bases, r.footprint()), append(addrs, r.addr)
	}
	ctx, stop := context.WithCancel(context.Background())
	var working sync.WaitGroup
	defer working.Wait()
	defer stop()
	for number := range agents {
		// A shared transport would pool connections that it dialled and did not need.
		// turnmend times those out, and on a busy machine a call could take one just then.
		client := &http.Client{Transport: &http.Transport{IdleConnTimeout: timeout / 4}}
		a := &agent{provider: s.provider, number: number, replicas: addrs, client: client, random: rand.New(rand.NewPCG(*seed, uint64(number)))}
		working.Go(func() {
			defer client.CloseIdleConnections()
			a.run(ctx)
		})
	}

	began := time.Now()
	for cycle := time.Duration(0); cycle == 0 || time.Since(began)+cycle < *duration && !s.t.Failed(); {
		cycleBegan := time.Now()
		time.Sleep(3 * time.Second)
		disturb(time.Since(began))
		cycle = time.Since(cycleBegan)
	}
	if !s.t.Failed() {
		time.Sleep(*duration - time.Since(began))
		s.awaitAll(append(required(), expected...))
	}
	stop()
	working.Wait()
	elapsed := time.Since(began)

	for at, r := range s.replicas {
		s.settle(r, bases[at], spare)
	}
	for _, r := range s.replicas {
		r.stop()
	}
	s.t.Logf("seed %d, %v:%s", *seed, elapsed.Round(time.Second), table(s.allCounts()))
}

// awaitAll fails unless each of the counts comes above zero.
func (s *soak) awaitAll(names []string) {
	eventually(s.t, overtime, func() string {
		counts := s.allCounts()
		if names = slices.DeleteFunc(names, func(name string) bool { return counts[name] > 0 }); len(names) == 0 {
			return ""
		}
		time.Sleep(time.Second) // reading the logs is costly
		return fmt.Sprintf("these never happened: %q", names)
	})
}

func (s *soak) allCounts() map[string]int {
	counts := s.snapshot()
	for _, r := range s.replicas {
		r.logged(counts)
	}
	return counts
}

// required lists what must have happened for a soak to show anything.
func required() []string {
	names := []string{
		"client: answered in JSON", "client: answered in a stream", "client: broken streams seen to be broken",
		"client: answered with X-Turnmend-Repairs", "client: answered with X-Turnmend-Healed", "client: answered with X-Turnmend-Compaction",
		"client: compacted by endpoint", "client: compacted by trigger",
		continued(chained), continued(referring), continued(onSocket),
		"fault in a summary", "summaries: built on the last", "reload: good file", "reload: bad file",
		"logged: request broken", "logged: request cancelled", "logged: request upstream_failed",
		"logged: compaction mask committed", "logged: compaction summary committed",
	}
	for _, f := range allFaults {
		names = append(names, "fault: "+string(f))
	}
	return names
}
