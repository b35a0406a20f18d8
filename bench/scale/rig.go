//go:build linux

package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/turnmend/turnmend/bench/load/process"
)

const (
	clientHeader = "X-Service"
	caseTimeout  = 10 * time.Minute
)

// A provider answers a request's body. A reply that starts with "event:" is a stream.
type provider func(request string) (status int, reply string)

// A rig is a capped proxy in front of a provider that each case scripts.
type rig struct {
	ctx      context.Context
	url      string
	proxy    *process.Process
	provider atomic.Pointer[provider]
	sends    atomic.Int64 // requests that the provider has had
	round    int
	// counted is the proxy's CPU time when the measured part of the round began.
	counted time.Duration
}

func measureProxy(c scaleCase, size int, o options, dir string) (cost, error) {
	addrs, err := process.FreeAddrs(1)
	if err != nil {
		return cost{}, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), caseTimeout)
	defer cancel()
	r := &rig{ctx: ctx, url: "http://" + addrs[0] + "/v1/responses"}
	upstream := httptest.NewServer(r)
	defer upstream.Close()
	serve := []string{"serve", "--upstream", upstream.URL, "--listen", addrs[0], "--admin-listen", "127.0.0.1:0", "--store", filepath.Join(dir, "store")}
	log := filepath.Join(dir, "log")
	r.proxy, err = process.Start(process.Spec{Command: o.capped(slices.Concat(serve, c.flags)...), Log: log, Addrs: addrs})
	if err != nil {
		return cost{}, err
	}
	defer r.proxy.Kill()
	cpu, err := r.leastCPU(c, size)
	if err != nil {
		output, _ := os.ReadFile(log) // it only adds to the message
		if _, crash, crashed := strings.Cut(string(output), "fatal error: "); crashed {
			return cost{}, fmt.Errorf("turnmend died: %.200s", crash)
		}
		return cost{}, err
	}
	peak, err := r.proxy.PeakMemory()
	return cost{cpu, peak}, err
}

// leastCPU returns the time of the cheapest round, which other work on the machine has disturbed least.
func (r *rig) leastCPU(c scaleCase, size int) (time.Duration, error) {
	var times []time.Duration
	for r.round = range c.rounds {
		if err := r.startCounting(); err != nil {
			return 0, err
		}
		if err := c.drive(r, size); err != nil {
			return 0, err
		}
		used, err := r.proxy.CPU()
		if err != nil {
			return 0, err
		}
		times = append(times, used-r.counted)
	}
	return slices.Min(times), nil
}

// startCounting leaves what the round has done so far out of its CPU time.
func (r *rig) startCounting() (err error) {
	r.counted, err = r.proxy.CPU()
	return err
}

func (r *rig) provide(p provider) { r.provider.Store(&p) }

func (r *rig) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	if !strings.Contains(request.URL.Path, "/responses") { // a look-up is no send
		http.NotFound(w, request)
		return
	}
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return
	}
	r.sends.Add(1)
	status, reply := (*r.provider.Load())(string(body))
	w.Header().Set("Content-Type", "application/json")
	if strings.HasPrefix(reply, "event:") {
		w.Header().Set("Content-Type", "text/event-stream")
	}
	w.WriteHeader(status)
	fmt.Fprint(w, reply)
}

// request returns a body with these members. Each round has its own model, so that it starts with no lessons.
func (r *rig) request(members string) string {
	return fmt.Sprintf(`{"model":"model-%d",%s}`, r.round, members)
}

// turn sends a request with these members, which must be accepted, and returns the reply.
func (r *rig) turn(members string) (string, error) {
	return r.post("bench", r.request(members), http.StatusOK)
}

func (r *rig) post(client, body string, wantStatus int) (string, error) {
	request, err := http.NewRequestWithContext(r.ctx, http.MethodPost, r.url, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer key-of-"+client)
	request.Header.Set(clientHeader, client)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if response.StatusCode != wantStatus {
		return "", fmt.Errorf("got status %d, want %d: %.300s", response.StatusCode, wantStatus, reply)
	}
	return string(reply), err
}
