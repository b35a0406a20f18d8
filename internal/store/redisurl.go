package store

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const defaultTimeout = 100 * time.Millisecond

var (
	redisScheme = regexp.MustCompile(`^(?i:redis(s?)(?:\+(sentinel|cluster))?)://([^/?]*)([^?]*)\??(.*)$`)
	hostAndPort = regexp.MustCompile(`^(?:([\w.-]+)|\[([\w:.]+)\])(?::(\d+))?$`)
	keyPrefix   = regexp.MustCompile(`^[\w:.-]+$`)

	plainParameters    = []string{"prefix", "timeout"}
	tlsParameters      = []string{"ca", "cert", "key", "server_name"}
	sentinelParameters = []string{"sentinel_username", "sentinel_password"}
)

// A redisURL says how to reach Redis:
//
//	redis[s]://[user:password@]host[:port][/db]
//	redis[s]+sentinel://[user:password@]host[:port],.../master[/db]
//	redis[s]+cluster://[user:password@]host[:port],...
type redisURL struct {
	sentinel, cluster                  bool
	addrs                              []string
	master                             string
	db                                 int
	username, password                 string
	sentinelUsername, sentinelPassword string
	tls                                *tls.Config
	prefix                             string
	timeout                            time.Duration
}

// parseRedisURL does not use url.Parse, which refuses a list of hosts and
// quotes its input. No error here quotes the URL: in a mistyped one, any part
// may be the password.
func parseRedisURL(text string) (*redisURL, error) {
	m := redisScheme.FindStringSubmatch(text)
	if m == nil {
		return nil, errors.New("expected a directory, memory:, or a URL that starts with redis://, redis+sentinel:// or redis+cluster:// (rediss for TLS)")
	}
	secure := m[1] != ""
	mode := strings.ToLower(m[2])
	hosts, path, query := m[3], m[4], m[5]
	u := &redisURL{sentinel: mode == "sentinel", cluster: mode == "cluster", prefix: "turnmend", timeout: defaultTimeout}
	parameters, err := url.ParseQuery(query)
	if at := strings.LastIndexByte(hosts, '@'); at >= 0 {
		err = errors.Join(err, u.setUser(hosts[:at]))
		hosts = hosts[at+1:]
	}
	if err != nil || strings.Contains(path+query, "@") {
		return nil, errors.New("percent-encode each of / ? @ % & ; + in a password or parameter")
	}
	if err := u.setHosts(hosts); err != nil {
		return nil, err
	}
	if err := u.setPath(path); err != nil {
		return nil, err
	}
	return u, u.setParameters(parameters, secure)
}

func (u *redisURL) setUser(text string) (err error) {
	username, password, found := strings.Cut(text, ":")
	if !found {
		username, password = "", username // as redis-cli reads it
	}
	u.username, err = url.PathUnescape(username)
	if err == nil {
		u.password, err = url.PathUnescape(password)
	}
	return err
}

func (u *redisURL) setHosts(text string) error {
	for host := range strings.SplitSeq(text, ",") {
		m := hostAndPort.FindStringSubmatch(host)
		if m == nil {
			return fmt.Errorf("host %d is not of the form host or host:port", len(u.addrs)+1)
		}
		port := m[3]
		switch n, err := strconv.ParseUint(port, 10, 16); {
		case port == "" && u.sentinel:
			port = "26379"
		case port == "":
			port = "6379"
		case err != nil || n == 0:
			return fmt.Errorf("the port of host %d is not between 1 and 65535", len(u.addrs)+1)
		}
		u.addrs = append(u.addrs, net.JoinHostPort(m[1]+m[2], port))
	}
	singleServer := !u.sentinel && !u.cluster
	if singleServer && len(u.addrs) > 1 {
		return errors.New("several hosts need redis+sentinel:// or redis+cluster://")
	}
	return nil
}

func (u *redisURL) setPath(path string) error {
	path = strings.Trim(path, "/")
	if u.sentinel {
		u.master, path, _ = strings.Cut(path, "/")
		if u.master == "" {
			return errors.New("name the master in the path, as in redis+sentinel://host:26379/mymaster")
		}
	}
	if path == "" {
		return nil
	}
	db, err := strconv.ParseUint(path, 10, 31)
	switch {
	case err != nil:
		return errors.New("the path must end with a database number, or have none")
	case u.cluster && db != 0:
		return errors.New("a cluster has only database 0")
	}
	u.db = int(db)
	return nil
}

func (u *redisURL) setParameters(q url.Values, secure bool) (err error) {
	known := plainParameters
	if secure {
		known = slices.Concat(known, tlsParameters)
	}
	if u.sentinel {
		known = slices.Concat(known, sentinelParameters)
	}
	for name := range q {
		if !slices.Contains(known, name) {
			return fmt.Errorf("unknown parameter: this scheme takes %s", strings.Join(known, ", "))
		}
	}
	u.sentinelUsername = q.Get("sentinel_username")
	u.sentinelPassword = q.Get("sentinel_password")
	if q.Has("prefix") {
		u.prefix = q.Get("prefix")
		if !keyPrefix.MatchString(u.prefix) {
			return errors.New("prefix may hold only letters, digits and _ : . -")
		}
	}
	if q.Has("timeout") {
		u.timeout, err = time.ParseDuration(q.Get("timeout"))
		if err != nil || u.timeout < time.Millisecond || u.timeout > time.Minute {
			return errors.New("timeout must be a duration from 1ms to 1m, such as 250ms")
		}
	}
	if secure {
		u.tls, err = tlsConfig(q)
	}
	return err
}

func tlsConfig(q url.Values) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12, ServerName: q.Get("server_name")}
	if q.Has("ca") {
		pem, err := os.ReadFile(q.Get("ca"))
		if err != nil {
			return nil, fmt.Errorf("ca: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, errors.New("ca: the file holds no PEM certificate")
		}
	}
	if q.Has("cert") || q.Has("key") {
		pair, err := tls.LoadX509KeyPair(q.Get("cert"), q.Get("key"))
		if err != nil {
			return nil, fmt.Errorf("cert and key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
