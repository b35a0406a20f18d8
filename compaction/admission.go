package compaction

import "strings"

// runningJob returns the job in this process that works on a prefix of the history, or nil.
func (t *Turn) runningJob() *job {
	t.engine.mu.Lock()
	defer t.engine.mu.Unlock()
	return t.engine.jobOn(t.history.keysFrom(t.base.length))
}

// startJob returns a job that is under way, or one that has failed already.
func (t *Turn) startJob(trigger Trigger) *job {
	j := &job{
		trigger: trigger,
		key:     strings.Clone(t.history.whole().key),
		from:    t.base,
		bytes:   t.request.Size() + t.request.IndexSize(),
		method:  Summary,
		done:    make(chan struct{}),
	}
	j.from.key = strings.Clone(j.from.key)
	engine := t.engine
	refusal := engine.admit(j, t.history.keysFrom(t.base.length))
	if refusal != "" {
		j.outcome = refusal
		t.observe(Attempt{trigger, j.method, refusal})
		close(j.done)
		return j
	}
	// Copy what the job needs now: the caller may release its request once we return.
	request, err := t.request.Clone()
	options := t.options
	estimator := t.estimator
	go func() {
		defer engine.finish(j)
		if err != nil {
			j.outcome = NoGain
			return
		}
		j.turn = engine.newTurn(request, options)
		j.turn.estimator = estimator
		j.outcome = j.run()
		if !j.backedOff {
			j.turn.observe(Attempt{trigger, j.method, j.outcome})
		}
	}()
	return j
}

// admit registers a job and returns "", or says why not. Background jobs may
// fill three quarters of the limits; the rest is kept for blocking ones.
func (e *Engine) admit(j *job, prefixKeys []string) Outcome {
	quarters := 3
	if j.trigger.blocks() {
		quarters = 4
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	switch {
	case e.draining:
		return Shutdown
	case e.jobOn(prefixKeys) != nil:
		return ClaimHeld
	case len(e.jobs) >= maxJobs*quarters/4:
		return Busy
	case len(e.jobs) > 0 && e.jobBytes+j.bytes > maxJobBytes*quarters/4:
		return Busy
	}
	e.jobs[j.key] = j
	e.jobBytes += j.bytes
	e.work.Add(1)
	return ""
}

// finish frees an admitted job's place, and wakes the turns that wait for it.
func (e *Engine) finish(j *job) {
	e.mu.Lock()
	delete(e.jobs, j.key)
	e.jobBytes -= j.bytes
	e.mu.Unlock()
	close(j.done)
	e.work.Done()
}

// jobOn returns a job that has one of the keys, or nil. The caller holds e.mu.
func (e *Engine) jobOn(keys []string) *job {
	for _, key := range keys {
		if j := e.jobs[key]; j != nil {
			return j
		}
	}
	return nil
}

func (t *Turn) observe(attempt Attempt) {
	if t.options.Observe != nil {
		t.options.Observe(attempt)
	}
}
