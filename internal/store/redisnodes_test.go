package store

import (
	"encoding/hex"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/turnmend/turnmend/internal/store/redistest"
)

func TestEachCallOfARedisShelfIsOneCommand(t *testing.T) {
	server, location := startRedis(t)
	r := open(t, location, key(1)).rack(roomy, long)
	nodes := chain(2000, 100)
	wants := []Want{{Key: "5", Values: 1}, {Key: "none", Values: 1}, {Key: "1999", Values: All}}
	for _, call := range []struct {
		name string
		run  func() error
	}{
		{"Write", func() error { return r.Write(t.Context(), r.owner, nodes) }},
		{"Read", func() error { _, err := r.Read(t.Context(), r.owner, wants); return err }},
		{"Delete", func() error { return r.Delete(t.Context(), r.owner, []string{"1", "2"}) }},
	} {
		// A probe is a script too, so the least of several counts is the call's own.
		var counts []int
		for len(counts) < 10 && !slices.Contains(counts, 1) {
			server.Do("CONFIG", "RESETSTAT")
			must(t, call.run())
			counts = append(counts, scriptsRun(t, server))
		}
		if !slices.Contains(counts, 1) {
			t.Errorf("%s took %v commands", call.name, counts)
		}
	}
}

func TestAHugeChainIsReadInSeveralScripts(t *testing.T) {
	server, location := startRedis(t)
	r := open(t, location, key(1)).rack(roomy, long)
	for _, nodes := range [][]Node{chain(nodesPerScript+1, 0), chain(6, bytesPerScript/4)} {
		last := nodes[len(nodes)-1].Key
		r.write(nodes...)
		server.Do("CONFIG", "RESETSTAT")
		if got := r.read(last, All); !got.Whole || len(got.Values) != len(nodes) || scriptsRun(t, server) < 2 {
			t.Errorf("%d scripts read %d of %d nodes", scriptsRun(t, server), len(got.Values), len(nodes))
		}
		r.write(node("0", last))
		if r.read(last, 1).Whole {
			t.Error("a circle is whole")
		}
	}
}

func TestNodesInRedisAreSealedAndExpire(t *testing.T) {
	server, location := startRedis(t)
	s := open(t, location, key(1))
	opened, err := s.Shelf(roomy)
	must(t, err)
	r := rack{opened, t, "a credential"}
	r.write(Node{Key: "resp_2", Parent: "resp_1", Value: "a conversation"})
	names, err := server.Do("KEYS", "turnmend:{responses}:n:*").StringSlice()
	if err != nil || len(names) != 1 {
		t.Fatalf("keys %q, %v; want one node", names, err)
	}
	row := server.Do("GET", names[0]).String()
	if strings.Contains(row, r.owner) || strings.Contains(row, "resp_") || strings.Contains(row, "conversation") {
		t.Errorf("plain text in %q", row)
	}
	if days := server.Do("TTL", names[0]).Val().(int64) / 86400; days < 29 || days > 30 {
		t.Errorf("it lasts %d days", days)
	}
	r.delete("resp_2")
	if left := server.Do("EXISTS", names[0], "turnmend:{responses}:used").Val(); left != int64(0) {
		t.Errorf("%v keys outlived a Delete", left)
	}
}

func TestNodesNeverMakeRedisEvictACheckpoint(t *testing.T) {
	server := redistest.Start(t, redistest.Options{Config: []string{"maxmemory 12mb", "maxmemory-policy volatile-lru"}})
	s := open(t, redistest.Patient(server.URL()), key(1))
	r := s.rack(roomy, long)
	keys := manyKeys(40)
	for _, k := range keys {
		s.put("g", k, strings.Repeat("c", 100_000), long)
	}
	for _, next := range chain(200, 100_000) {
		r.write(next)
	}
	if got := r.read("199", 2); got.Whole || len(got.Values) != 2 {
		t.Errorf("the newest node leads to %d values, whole %v", len(got.Values), got.Whole)
	}
	for _, k := range keys {
		if !s.holds("g", k) {
			t.Fatal("a checkpoint was evicted")
		}
	}
}

func TestAFullRedisRefusesNodesAndStillReadsThem(t *testing.T) {
	server, location := startRedis(t)
	r := open(t, location, key(1)).rack(roomy, long)
	r.write(node("a", ""))
	wantError(t, r.Write(t.Context(), r.owner, chain(1, maxRedisValueBytes)), "does not fit")
	server.Do("CONFIG", "SET", "maxmemory", "1")
	wantError(t, r.Write(t.Context(), r.owner, chain(1, 0)), "is full", "maxmemory")
	r.want("a", true, "A")
	r.delete("a")
	r.want("a", false)
}

func TestAShelfTripsTheBreaker(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t, redistest.Options{})
	s := open(t, server.URL(), key(1))
	r := s.rack(roomy, long)
	awaitSharing(t, s, s)
	server.Pause()
	defer server.Resume()
	_, err := r.Read(t.Context(), r.owner, []Want{{Key: "a"}})
	wantError(t, err, "is unavailable")
	wantOpenCircuit(t, s)
	wantError(t, r.Write(t.Context(), r.owner, chain(1, 0)), "is unavailable")
}

// The fixture has a command on each line, with its arguments in hex. Never
// regenerate it: a new version gets a new one.
func TestRedisNodesVersion1OpensForEver(t *testing.T) {
	server, location := startRedis(t)
	rows, err := os.ReadFile("testdata/redis-responses-v1.txt")
	must(t, err)
	for row := range strings.Lines(string(rows)) {
		fields := strings.Fields(row)
		command := []any{fields[0]}
		for _, field := range fields[1:] {
			argument, err := hex.DecodeString(field)
			must(t, err)
			command = append(command, argument)
		}
		must(t, server.Do(command...).Err())
	}
	const century = 100 * 365 * 24 * time.Hour // the index says when the fixture was made
	wantVersion1(open(t, location, key(2), key(1)).rack(roomy, century))
	if nodes := fmt.Sprint(server.Do("ZCARD", "turnmend:{responses}:used").Val()); nodes != "3" {
		t.Errorf("the index has %s nodes, want 3", nodes)
	}
}
