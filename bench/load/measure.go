//go:build linux

package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"
)

const (
	checkpointTimeout = 20 * time.Second
	callTimeout       = 5 * time.Minute
)

// exchange measures CPU and latency. Round 0 warms up, and is forgotten.
func (r *rig) exchange() error {
	for _, t := range r.proxies {
		if err := r.prepare(t); err != nil {
			return err
		}
	}
	order := slices.Clone(r.proxies)
	for round := range r.rounds + 1 {
		for _, t := range order {
			if err := r.measureCPU(t); err != nil {
				return err
			}
			if round == 0 {
				t.cpu = nil
			}
		}
		if round > 0 && !r.expands() && !r.paths {
			if err := r.measureLatency(append([]*target{r.direct}, order...)); err != nil {
				return err
			}
		}
		order = append(order[1:], order[0])
	}
	return nil
}

// prepare builds each client's chain, or sends the history until turnmend has compacted it in the background.
func (r *rig) prepare(t *target) error {
	for _, c := range t.clients {
		for !c.ready() {
			if err := c.call(); err != nil {
				return err
			}
		}
	}
	for began := time.Now(); r.flow == checkpoint; time.Sleep(20 * time.Millisecond) {
		if err := t.clients[0].call(); err == nil || time.Since(began) > checkpointTimeout {
			return err
		}
	}
	return nil
}

func (r *rig) measureCPU(t *target) error {
	before, err := t.usedCPU()
	if err != nil {
		return err
	}
	latencies, err := r.load(t.clients)
	if err != nil {
		return err
	}
	after, err := t.usedCPU()
	t.cpu = append(t.cpu, (after-before)/time.Duration(len(latencies)))
	return err
}

func (r *rig) measureLatency(targets []*target) error {
	for _, t := range targets {
		latencies, err := r.load(t.clients[:1])
		if err != nil {
			return err
		}
		t.latencies = append(t.latencies, latencies...)
	}
	return nil
}

// load keeps some clients busy for a batch, and returns each call's latency. Each makes at least one.
func (r *rig) load(clients []*client) ([]time.Duration, error) {
	latencies := make([][]time.Duration, len(clients))
	errs := make([]error, len(clients))
	end := time.Now().Add(r.batch)
	var running sync.WaitGroup
	for at, c := range clients {
		running.Go(func() {
			for more := true; more; more = errs[at] == nil && time.Now().Before(end) {
				began := time.Now()
				errs[at] = c.call()
				latencies[at] = append(latencies[at], time.Since(began))
			}
		})
	}
	running.Wait()
	return slices.Concat(latencies...), errors.Join(errs...)
}

// holdStreams has each proxy in turn hold all the streams open at once.
func (r *rig) holdStreams() error {
	for _, t := range r.proxies {
		if err := r.holdStreamsOf(t.clients[0]); err != nil {
			return fmt.Errorf("%s: %w", t.name, err)
		}
	}
	return nil
}

func (r *rig) holdStreamsOf(c *client) error {
	for range r.streams {
		answer, err := c.open()
		if err != nil {
			return err
		}
		defer answer.Body.Close()
		if err := awaitDelta(answer.Body); err != nil {
			return fmt.Errorf("a stream ended before its first delta: %w", err)
		}
	}
	return nil
}

func awaitDelta(stream io.Reader) error {
	lines := bufio.NewReader(stream)
	for {
		line, err := lines.ReadBytes('\n')
		if err != nil || bytes.Contains(line, []byte(deltaMark)) {
			return err
		}
	}
}
