package store

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/redis/go-redis/v9/maintnotifications"
)

// timePerByte is added to a call's timeout for each byte that it sends or has
// received, so that a large value is not taken for an outage: 5 MB a second.
const timePerByte = 200 * time.Nanosecond

// newClient makes a client that never retries and takes its deadlines from
// the context. Close it after use.
func (u *redisURL) newClient() redis.UniversalClient {
	redis.SetLogger(&logging.VoidLogger{}) // failures go to OnError
	o := &redis.UniversalOptions{
		Addrs:                    u.addrs,
		MasterName:               u.master,
		IsClusterMode:            u.cluster,
		DB:                       u.db,
		Username:                 u.username,
		Password:                 u.password,
		SentinelUsername:         u.sentinelUsername,
		SentinelPassword:         u.sentinelPassword,
		Dialer:                   u.dial,
		DialTimeout:              u.probeTimeout(),
		DialerRetries:            1,
		MaxRetries:               -1,
		MinRetryBackoff:          -1,
		MaxRetryBackoff:          -1,
		ContextTimeoutEnabled:    true,
		ReadTimeout:              2 * time.Minute,
		PoolSize:                 32,
		Protocol:                 2,
		DisableIdentity:          true,
		MaintNotificationsConfig: &maintnotifications.Config{Mode: maintnotifications.ModeDisabled},
	}
	if u.cluster {
		cluster := o.Cluster()
		cluster.DisableRoutingPolicies = true // every command here has one slot
		return redis.NewClusterClient(cluster)
	}
	return redis.NewUniversalClient(o)
}

// probeTimeout is longer than a call's: nobody waits for a probe, and it may
// have to resolve a name, ask a Sentinel and shake hands.
func (u *redisURL) probeTimeout() time.Duration { return max(time.Second, u.timeout) }

func (u *redisURL) dial(ctx context.Context, _, addr string) (net.Conn, error) {
	tcp, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
	if err != nil {
		return nil, err
	}
	conn := &slidingDeadlineConn{TCPConn: tcp.(*net.TCPConn)}
	if u.tls == nil {
		return conn, nil
	}
	config := u.tls.Clone()
	if config.ServerName == "" {
		config.ServerName, _, _ = net.SplitHostPort(addr) // it was just dialled
	}
	secure := tls.Client(conn, config)
	if err := secure.HandshakeContext(ctx); err != nil {
		conn.Close()
		return nil, err
	}
	return secure, nil
}

// A slidingDeadlineConn moves its read deadline on as bytes arrive, since the size of
// a reply is not known when the deadline is set.
type slidingDeadlineConn struct {
	*net.TCPConn
	mu       sync.Mutex
	deadline time.Time
}

func (c *slidingDeadlineConn) SetDeadline(t time.Time) error {
	return errors.Join(c.SetReadDeadline(t), c.SetWriteDeadline(t))
}

func (c *slidingDeadlineConn) SetReadDeadline(t time.Time) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.deadline = t
	return c.TCPConn.SetReadDeadline(t)
}

func (c *slidingDeadlineConn) Read(b []byte) (int, error) {
	n, err := c.TCPConn.Read(b)
	c.mu.Lock()
	defer c.mu.Unlock()
	if err == nil && !c.deadline.IsZero() {
		c.deadline = c.deadline.Add(time.Duration(n) * timePerByte)
		err = c.TCPConn.SetReadDeadline(c.deadline)
	}
	return n, err
}

// withHint adds to a failure what an operator should do about it. The failure is
// permanent if waiting will not mend it.
func (u *redisURL) withHint(err error) (permanent bool, hinted error) {
	// A server that does not know a command quotes its arguments.
	text, _, _ := strings.Cut(err.Error(), ", with args beginning with")
	mentions := func(words string) bool { return strings.Contains(text, words) }
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	startAgain := "delete the key " + u.secretKey() + " to start empty"
	permanent = true
	switch {
	case errors.Is(err, errWrongKeys):
		text = "was " + text + ": give every replica the same TURNMEND_KEYS, with the key that it last ran with, or " + startAgain
	case errors.Is(err, errNewer):
		text = "was " + text + ": upgrade, or use another prefix"
	case errors.Is(err, errDamaged):
		text = "is " + text + ": " + startAgain
	case mentions("WRONGPASS"), mentions("NOAUTH"), mentions("NOPERM"), mentions("ERR AUTH"):
		text = "refused access (" + text + "): check the user, its password and its ACL"
	case untrusted:
		text = "is not trusted (" + text + "): set ca or server_name in the URL"
	case !u.cluster && (mentions("MOVED") || mentions("CROSSSLOT")):
		text = "is a cluster: use redis+cluster://"
	case mentions("cluster support disabled"):
		text = "is not a cluster: use redis://"
	case mentions("OOM "):
		permanent = false
		text = "is full (" + text + "): raise maxmemory, or set maxmemory-policy to volatile-lru"
	default:
		permanent = false
		text = "is unavailable (" + text + "): it is used again as soon as it answers"
	}
	return permanent, fmt.Errorf("store redis://%s %s", strings.Join(u.addrs, ","), text)
}

func (u *redisURL) secretKey() string { return u.prefix + ":secret" }
