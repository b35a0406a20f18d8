//go:build linux

package main

import (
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
      proxy_pass http://provider; proxy_http_version 1.1; proxy_set_header Connection "";
      proxy_buffering off; proxy_read_timeout 10m;
    }
  }
}
`

// A rig is the processes of one scenario.
type rig struct {
	scenario
	options
	request []byte
	client  *http.Client

	direct, turnmend, nginx, reverseProxy target
}

// A target is a server that takes requests, and what was measured of it.
type target struct {
	name, addr string
	process    *process.Process

	cpu       []time.Duration // per request, one for each round
	latencies []time.Duration
	peak      int64
}

func (r *rig) proxies() []*target { return []*target{&r.turnmend, &r.nginx, &r.reverseProxy} }

func startRig(s scenario, o options, parent string) (*rig, error) {
	dir, err := os.MkdirTemp(parent, "")
	if err != nil {
		return nil, err
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	addrs, err := process.FreeAddrs(5)
	if err != nil {
		return nil, err
	}
	r := &rig{
		scenario: s, options: o, request: s.body(),
		client:       &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: o.clients, DisableCompression: true}, Timeout: 5 * time.Minute},
		direct:       target{name: "upstream", addr: addrs[0]},
		turnmend:     target{name: "turnmend", addr: addrs[1]},
		nginx:        target{name: "nginx", addr: addrs[2]},
		reverseProxy: target{name: "ReverseProxy", addr: addrs[3]},
	}
	config := filepath.Join(dir, "nginx.conf")
	if err := os.WriteFile(config, fmt.Appendf(nil, nginxConfig, 2*(o.streams+o.clients)+512, r.direct.addr, r.nginx.addr), 0o600); err != nil {
		return nil, err
	}
	start := func(t *target, env []string, command ...string) {
		if err == nil {
			t.process, err = process.Start(process.Spec{Command: command, Env: env, Log: filepath.Join(dir, t.name+".log"), Addrs: []string{t.addr}})
		}
	}
	start(&r.direct, []string{roleVariable + "=" + roleUpstream}, self, r.direct.addr)
	start(&r.reverseProxy, []string{roleVariable + "=" + roleReverseProxy}, self, r.reverseProxy.addr, r.direct.addr)
	start(&r.nginx, nil, o.nginx, "-p", dir, "-c", config, "-e", "stderr")
	start(&r.turnmend, nil, o.binary, "serve", "--upstream", "http://"+r.direct.addr, "--listen", r.turnmend.addr, "--admin-listen", addrs[4],
		"--store", filepath.Join(dir, "store"), "--context-window", strconv.Itoa(s.window()))
	if err != nil {
		r.stop()
		return nil, err
	}
	return r, nil
}

func (r *rig) readPeaks() (err error) {
	for _, t := range r.proxies() {
		t.peak, err = t.process.PeakMemory()
		if err != nil {
			return fmt.Errorf("%s: %w", t.name, err)
		}
	}
	return nil
}

func (r *rig) stop() {
	r.client.CloseIdleConnections()
	for _, t := range append(r.proxies(), &r.direct) {
		if t.process != nil {
			t.process.Kill()
		}
	}
}
