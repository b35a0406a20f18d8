//go:build linux

package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"
)

const checkpointTimeout = 20 * time.Second

// exchange measures CPU and latency. Round 0 warms up, and is forgotten.
func (r *rig) exchange() error {
	if err := r.awaitCheckpoint(); err != nil {
		return err
	}
	order := append(r.proxies(), &r.direct)
	for round := range r.rounds + 1 {
		for _, t := range order {
			if t != &r.direct {
				if err := r.measureCPU(t); err != nil {
					return err
				}
			}
			if round == 0 {
				t.cpu = nil
			} else if err := r.measureLatency(t); err != nil {
				return err
			}
		}
		order = append(order[1:], order[0])
	}
	return nil
}

// awaitCheckpoint sends the history until turnmend has compacted it in the background.
func (r *rig) awaitCheckpoint() error {
	for began := time.Now(); r.history == checkpointed; time.Sleep(20 * time.Millisecond) {
		if err := r.call(&r.turnmend); err == nil || time.Since(began) > checkpointTimeout {
			return err
		}
	}
	return nil
}

func (r *rig) measureCPU(t *target) error {
	before, err := t.process.CPU()
	if err != nil {
		return err
	}
	latencies, err := r.load(t, r.clients)
	if err != nil {
		return err
	}
	after, err := t.process.CPU()
	t.cpu = append(t.cpu, (after-before)/time.Duration(len(latencies)))
	return err
}

func (r *rig) measureLatency(t *target) error {
	latencies, err := r.load(t, 1)
	t.latencies = append(t.latencies, latencies...)
	return err
}

// load keeps some clients busy for a batch, and returns each call's latency. Each makes at least one.
func (r *rig) load(t *target, clients int) ([]time.Duration, error) {
	latencies := make([][]time.Duration, clients)
	errs := make([]error, clients)
	end := time.Now().Add(r.batch)
	var running sync.WaitGroup
	for at := range clients {
		running.Go(func() {
			for more := true; more; more = errs[at] == nil && time.Now().Before(end) {
				began := time.Now()
				errs[at] = r.call(t)
				latencies[at] = append(latencies[at], time.Since(began))
			}
		})
	}
	running.Wait()
	return slices.Concat(latencies...), errors.Join(errs...)
}

// call makes one request, and fails unless its reply is whole.
func (r *rig) call(t *target) error {
	body, err := r.open(t)
	if err != nil {
		return err
	}
	defer body.Close()
	text, err := io.ReadAll(body)
	if err != nil || !bytes.Contains(text, []byte(completedMark)) {
		return errors.Join(fmt.Errorf("%s: the response did not complete", t.name), err)
	}
	return nil
}

func (r *rig) open(t *target) (io.ReadCloser, error) {
	request, err := http.NewRequest(http.MethodPost, "http://"+t.addr+"/v1/responses", bytes.NewReader(r.request))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Authorization": {"Bearer sk-load"}, "Content-Type": {"application/json"}, replyHeader: {string(r.reply)}}
	answer, err := r.client.Do(request)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", t.name, err)
	case answer.StatusCode != http.StatusOK:
		err = fmt.Errorf("%s: status %s", t.name, answer.Status)
	case t == &r.turnmend:
		err = r.verify(answer.Header)
	}
	if err != nil {
		answer.Body.Close()
		return nil, err
	}
	return answer.Body, nil
}

// holdStreams has each proxy in turn hold all the streams open at once.
func (r *rig) holdStreams() error {
	for _, t := range r.proxies() {
		if err := r.holdStreamsOf(t); err != nil {
			return err
		}
	}
	return nil
}

func (r *rig) holdStreamsOf(t *target) error {
	for range r.streams {
		body, err := r.open(t)
		if err != nil {
			return err
		}
		defer body.Close()
		if err := awaitDelta(body); err != nil {
			return fmt.Errorf("%s: a stream ended before its first delta: %w", t.name, err)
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
