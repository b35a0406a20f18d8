//go:build linux

package main

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/turnmend/turnmend/bench/load/process"
	"github.com/turnmend/turnmend/internal/keyring"
)

// nginx is one process that keeps bodies in memory and connections open, and logs nothing.
const nginxConfig = `daemon off; master_process off; pid nginx.pid; error_log stderr;
events { worker_connections %d; }
http {
  access_log off; keepalive_requests 100000000;
  client_max_body_size 64m; client_body_buffer_size 16m;
  client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
  upstream provider { server %s; keepalive 64; keepalive_requests 100000000; }
  server {
    listen %s;
    location / {
      proxy_pass %s://provider; proxy_http_version 1.1; proxy_set_header Connection ""; proxy_set_header ` + http1Header + ` 1;
      proxy_buffering off; proxy_read_timeout 10m;
    }
  }
}
`

// keepFreedMemory stops glibc from giving a large body's memory back to the kernel after each request.
var keepFreedMemory = []string{"MALLOC_TRIM_THRESHOLD_=1073741824", "MALLOC_MMAP_THRESHOLD_=33554432"}

// A rig is the processes of one scenario.
type rig struct {
	*script
	options
	plainScript *script // for all but turnmend
	dir, self   string
	scheme      string // the upstream's
	client      *http.Client

	direct  *target
	proxies []*target // turnmend first
	nginx   []*target // as it comes, and keeping freed memory
}

// A target is a server that takes requests, and what was measured of it.
type target struct {
	name, addr, url string
	isTurnmend      bool
	process         *process.Process
	redis           *process.Process // its store, whose CPU counts as its own; may be nil
	clients         []*client

	cpu       []time.Duration // per request, one for each round
	latencies []time.Duration
	peak      int64
}

// processes returns those that have started.
func (t *target) processes() []*process.Process {
	return slices.DeleteFunc([]*process.Process{t.process, t.redis}, func(p *process.Process) bool { return p == nil })
}

func (t *target) usedCPU() (total time.Duration, err error) {
	for _, p := range t.processes() {
		used, err := p.CPU()
		if err != nil {
			return 0, err
		}
		total += used
	}
	return total, nil
}

func startRig(s scenario, o options, parent string) (_ *rig, err error) {
	r := &rig{options: o, scheme: "http"}
	if s.protocol == h2 {
		r.scheme = "https"
	}
	r.script, err = newScript(s)
	if err != nil {
		return nil, err
	}
	r.plainScript, err = newScript(s.forPlainProxy())
	if err != nil {
		return nil, err
	}
	r.dir, err = os.MkdirTemp(parent, "")
	if err != nil {
		return nil, err
	}
	r.self, err = os.Executable()
	if err != nil {
		return nil, err
	}
	r.client = &http.Client{Transport: newTransport(), Timeout: callTimeout}
	if err := r.startAll(); err != nil {
		r.stop()
		return nil, err
	}
	return r, nil
}

// newTransport trusts the upstream.
func newTransport() *http.Transport {
	roots := x509.NewCertPool()
	roots.AddCert(upstreamCertificate())
	return &http.Transport{MaxIdleConnsPerHost: 64, DisableCompression: true, ForceAttemptHTTP2: true, TLSClientConfig: &tls.Config{RootCAs: roots}}
}

func (r *rig) startAll() error {
	addrs, err := process.FreeAddrs(10)
	if err != nil {
		return err
	}
	r.direct = r.newTarget("upstream", r.scheme, addrs[0], r.plainScript)
	if err := r.start(r.direct, asRole(roleUpstream), r.self, r.direct.addr, string(r.protocol)); err != nil {
		return err
	}
	if err := r.startTurnmend("turnmend", r.binary, addrs[1:4]); err != nil {
		return err
	}
	if r.baseline != "" {
		if err := r.startTurnmend("baseline", r.baseline, addrs[4:7]); err != nil {
			return err
		}
	}
	if err := errors.Join(r.startNginx("nginx", addrs[7], nil), r.startNginx("nginx keeping memory", addrs[8], keepFreedMemory)); err != nil || r.paths {
		return err
	}
	addr := addrs[9]
	return r.start(r.addProxy("ReverseProxy", addr, r.plainScript), asRole(roleReverseProxy), r.self, addr, r.direct.url)
}

func asRole(role string) []string { return []string{roleVariable + "=" + role} }

func (r *rig) startNginx(name, addr string, env []string) error {
	t := r.addProxy(name, addr, r.plainScript)
	r.nginx = append(r.nginx, t)
	dir, err := os.MkdirTemp(r.dir, "")
	if err != nil {
		return err
	}
	config := filepath.Join(dir, "nginx.conf")
	if err := os.WriteFile(config, fmt.Appendf(nil, nginxConfig, 2*(r.streams+r.clients)+512, r.direct.addr, addr, r.scheme), 0o600); err != nil {
		return err
	}
	return r.start(t, env, r.nginxPath, "-p", dir, "-c", config, "-e", "stderr")
}

// startRedis gives a target a Redis of its own, and returns its URL.
func (r *rig) startRedis(t *target, addr string) (url string, err error) {
	host, port, _ := strings.Cut(addr, ":")
	t.redis, err = process.Start(process.Spec{
		Command: []string{r.redisPath, "--bind", host, "--port", port, "--save", "", "--dir", r.dir},
		Log:     filepath.Join(r.dir, t.name+"-redis.log"), Addrs: []string{addr},
	})
	return "redis://" + addr + "?timeout=10s", err
}

// startTurnmend takes three addresses: for requests, for the admin pages, and for Redis.
func (r *rig) startTurnmend(name, binary string, addrs []string) (err error) {
	t := r.addProxy(name, addrs[0], r.script)
	t.isTurnmend = true
	store := filepath.Join(r.dir, name)
	var env []string
	if r.flow == inRedis {
		env = []string{"TURNMEND_KEYS=" + base64.StdEncoding.EncodeToString(keyring.Generate())}
		if store, err = r.startRedis(t, addrs[2]); err != nil {
			return err
		}
	}
	command := []string{
		binary, "serve", "--upstream", r.direct.url, "--profile", r.setup().profile, "--listen", addrs[0], "--admin-listen", addrs[1],
		"--store", store, "--context-window", strconv.Itoa(r.window()), "--keep-responses", cmp.Or(r.setup().keepIn, "auto"),
	}
	if r.flow == chat && t == r.proxies[0] { // a baseline speaks Responses, to show what translation adds
		command = append(command, "--api", "chat")
	}
	if r.protocol == h2 {
		roots := filepath.Join(r.dir, "roots.pem")
		if err := os.WriteFile(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: upstreamCertificate().Raw}), 0o600); err != nil {
			return err
		}
		command = append(command, "--upstream-ca", roots)
	}
	return r.start(t, env, command...)
}

func (r *rig) newTarget(name, scheme, addr string, s *script) *target {
	t := &target{name: name, addr: addr, url: scheme + "://" + addr}
	for range r.clients {
		t.clients = append(t.clients, &client{conversation: conversation{script: s}, target: t, http: r.client})
	}
	return t
}

func (r *rig) addProxy(name, addr string, s *script) *target {
	t := r.newTarget(name, "http", addr, s)
	r.proxies = append(r.proxies, t)
	return t
}

func (r *rig) start(t *target, env []string, command ...string) (err error) {
	t.process, err = process.Start(process.Spec{
		Command: command, Env: env, Log: filepath.Join(r.dir, t.name+".log"), Addrs: []string{t.addr},
	})
	return err
}

func (r *rig) readPeaks() (err error) {
	for _, t := range r.proxies {
		t.peak, err = t.process.PeakMemory()
		if err != nil {
			return fmt.Errorf("%s: %w", t.name, err)
		}
	}
	return nil
}

func (r *rig) stop() {
	r.client.CloseIdleConnections()
	for _, t := range append(r.proxies, r.direct) {
		if t == nil {
			continue
		}
		for _, c := range t.clients {
			c.close()
		}
		for _, p := range t.processes() {
			p.Kill()
		}
	}
}
