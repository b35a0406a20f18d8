//go:build linux

package main

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/turnmend/turnmend/bench/load/process"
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

// A rig is the processes of one scenario.
type rig struct {
	*script
	options
	dir, self string
	scheme    string // the upstream's
	client    *http.Client

	direct  *target
	proxies []*target // turnmend first
	nginx   *target   // nil if it cannot be compared
}

// A target is a server that takes requests, and what was measured of it.
type target struct {
	name, addr, url string
	isTurnmend      bool
	process         *process.Process
	clients         []*client

	cpu       []time.Duration // per request, one for each round
	latencies []time.Duration
	peak      int64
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
	addrs, err := process.FreeAddrs(7)
	if err != nil {
		return err
	}
	r.direct = r.newTarget("upstream", r.scheme, addrs[0])
	if err := r.start(r.direct, roleUpstream, r.self, r.direct.addr, string(r.protocol)); err != nil {
		return err
	}
	if err := r.startTurnmend("turnmend", r.binary, addrs[1], addrs[2]); err != nil {
		return err
	}
	if r.baseline != "" {
		if err := r.startTurnmend("baseline", r.baseline, addrs[3], addrs[4]); err != nil {
			return err
		}
	}
	if r.expands() {
		return nil
	}
	r.nginx = r.addProxy("nginx", addrs[5])
	config := filepath.Join(r.dir, "nginx.conf")
	if err := os.WriteFile(config, fmt.Appendf(nil, nginxConfig, 2*(r.streams+r.clients)+512, r.direct.addr, r.nginx.addr, r.scheme), 0o600); err != nil {
		return err
	}
	if err := r.start(r.nginx, "", r.nginxPath, "-p", r.dir, "-c", config, "-e", "stderr"); err != nil {
		return err
	}
	return r.start(r.addProxy("ReverseProxy", addrs[6]), roleReverseProxy, r.self, addrs[6], r.direct.url)
}

func (r *rig) startTurnmend(name, binary, addr, adminAddr string) error {
	t := r.addProxy(name, addr)
	t.isTurnmend = true
	command := []string{
		binary, "serve", "--upstream", r.direct.url, "--profile", r.profile(), "--listen", addr, "--admin-listen", adminAddr,
		"--store", filepath.Join(r.dir, name), "--context-window", strconv.Itoa(r.window()),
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
	return r.start(t, "", command...)
}

func (r *rig) newTarget(name, scheme, addr string) *target {
	t := &target{name: name, addr: addr, url: scheme + "://" + addr}
	for range r.clients {
		t.clients = append(t.clients, &client{conversation: conversation{script: r.script}, target: t, http: r.client})
	}
	return t
}

func (r *rig) addProxy(name, addr string) *target {
	t := r.newTarget(name, "http", addr)
	r.proxies = append(r.proxies, t)
	return t
}

// start runs a target's process. The role is "" unless the command is this program.
func (r *rig) start(t *target, role string, command ...string) (err error) {
	t.process, err = process.Start(process.Spec{
		Command: command, Env: []string{roleVariable + "=" + role}, Log: filepath.Join(r.dir, t.name+".log"), Addrs: []string{t.addr},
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
		if t == nil || t.process == nil {
			continue
		}
		for _, c := range t.clients {
			c.close()
		}
		t.process.Kill()
	}
}
