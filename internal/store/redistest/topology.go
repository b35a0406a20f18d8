package redistest

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// A Failover is a master and its replica, watched by one Sentinel that
// promotes the replica soon after the master is killed.
type Failover struct {
	Master, Replica, Sentinel *Server
	URL                       string
}

// StartSentinel runs a Failover. The servers and the Sentinel each have a
// password of their own.
func StartSentinel(tb testing.TB) Failover {
	tb.Helper()
	master := Start(tb, Options{Password: "data"})
	replica := Start(tb, Options{Password: "data", Config: []string{"masterauth data", "replicaof 127.0.0.1 " + master.port}})
	replica.await("master_link_status:up", "INFO", "replication")
	sentinel := Start(tb, Options{sentinel: true, Password: "watch", Config: []string{
		"sentinel monitor main 127.0.0.1 " + master.port + " 1",
		"sentinel auth-pass main data",
		"sentinel down-after-milliseconds main 2000",
		"sentinel failover-timeout main 3000",
	}})
	sentinel.await("master-link-status ok", "SENTINEL", "REPLICAS", "main")
	return Failover{master, replica, sentinel, "redis+sentinel://:data@" + sentinel.Addr() + "/main?sentinel_password=watch"}
}

// A Cluster is three masters that share the slots.
type Cluster struct {
	Nodes []*Server
	URL   string
}

// StartCluster runs a Cluster, which takes about three seconds.
func StartCluster(tb testing.TB) Cluster {
	tb.Helper()
	const nodes, slots = 3, 16384
	var c Cluster
	var addrs []string
	for i := range nodes {
		node := Start(tb, Options{cluster: true})
		node.Do("CLUSTER", "ADDSLOTSRANGE", i*slots/nodes, (i+1)*slots/nodes-1)
		for _, other := range c.Nodes {
			node.Do("CLUSTER", "MEET", "127.0.0.1", other.port, other.busPort)
		}
		c.Nodes = append(c.Nodes, node)
		addrs = append(addrs, node.Addr())
	}
	for _, node := range c.Nodes {
		node.await("cluster_state:ok", "CLUSTER", "INFO")
	}
	c.URL = "redis+cluster://" + strings.Join(addrs, ",")
	return c
}

// await repeats a command until its reply holds the words.
func (s *Server) await(words string, command ...any) {
	s.tb.Helper()
	for began := time.Now(); !strings.Contains(fmt.Sprint(s.Do(command...).Val()), words); time.Sleep(20 * time.Millisecond) {
		if time.Since(began) > patience {
			s.tb.Fatalf("waited in vain for %q: %v", words, s.Do(command...))
		}
	}
}
