package compaction

import (
	"strings"

	"github.com/turnmend/turnmend/responses"
)

// runningJob returns the job in this process that works on a prefix of the history, or nil.
func (t *Turn) runningJob() *job {
	t.engine.mu.Lock()
	defer t.engine.mu.Unlock()
	return t.engine.jobOn(t.history.keysFrom(t.base.length))
}

// startJob returns a job that is under way, or one that has failed already.
func (t *Turn) startJob(trigger Trigger) *job {
	p := newPlan(t, t.goal(trigger))
	j := &job{
		trigger: trigger,
		scope:   t.options.Scope,
		key:     strings.Clone(p.headPrefix().key),
		from:    t.base,
		bytes:   t.request.Size() + t.request.IndexSize(),
		method:  Summary,
		done:    make(chan struct{}),
	}
	j.from.key = strings.Clone(j.from.key)
	refusal := NoGain
	if p.worthwhile() {
		refusal = t.engine.admit(j, t.history.keysFrom(t.base.length))
	}
	if refusal != "" {
		j.outcome = refusal
		t.observe(Attempt{trigger, j.method, refusal})
		close(j.done)
		return j
	}
	// Copy what the job needs now: the caller may release its request once we return.
	request, err := t.request.Clone()
	started := *t
	j.turn = &Turn{engine: t.engine, options: t.options} // enough to report a failure to copy
	go func() {
		defer j.turn.engine.finish(j)
		j.outcome = NoGain
		if err == nil {
			j.runOn(request, &started)
		}
		if !j.backedOff {
			j.turn.observe(Attempt{trigger, j.method, j.outcome})
		}
	}()
	return j
}

// runOn runs the job on a copy of a turn's request.
func (j *job) runOn(request *responses.Request, started *Turn) {
	panicked := j.recovering(func() error {
		t := started.engine.newTurn(request, started.options)
		t.conversation = started.conversation
		t.givenUp = started.givenUp
		t.clientAsked = started.clientAsked
		if started.checkpoint != nil {
			t.use(j.from, started.checkpoint)
		}
		j.turn = t
		j.outcome = j.run()
		return nil
	})
	if panicked != nil {
		j.outcome = Internal
		j.turn.engine.backoffs.Set(j.backoffKey(), j.lastBackoff.afterFailure(j.trigger, Internal, 0))
	}
}

// admit registers a job and returns "", or says why not. Background jobs may
// fill three quarters of the limits; the rest is kept for blocking ones. One
// scope gets at most a quarter of the places.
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
	case len(e.jobs) >= maxJobs*quarters/4, e.jobsOf(j.scope) >= maxJobs/4:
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

// jobsOf counts a scope's jobs. The caller holds e.mu.
func (e *Engine) jobsOf(scope string) (count int) {
	for _, j := range e.jobs {
		if j.scope == scope {
			count++
		}
	}
	return count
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
