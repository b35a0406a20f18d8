//go:build linux && soak

package soak

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/turnmend/turnmend/internal/simulator"
)

const (
	tenants      = 24
	threadTurns  = 30
	compactEvery = 6
	faultEvery   = 5 // of turns, and of the summaries that they cause
	thinkTime    = 20 * time.Millisecond
)

// An agent holds one conversation after another, and retries what fails.
type agent struct {
	*provider
	number   int
	replicas []string
	client   *http.Client
	random   *rand.Rand
	deck     []fault // those still to come before any comes again
}

func (a *agent) run(ctx context.Context) {
	s := style(a.number) % styles
	for episode := 1; ctx.Err() == nil; episode++ {
		th := newThread(s, a.random.IntN(tenants), 100*episode+a.number)
		if s == twin {
			th = newThread(s, tenants+a.number, 100*episode+int(twin))
		}
		a.count("client: conversations")
		for turn := 1; turn <= threadTurns && ctx.Err() == nil && !th.lost; turn++ {
			if (s == endpoint || s == trigger) && turn%compactEvery == 0 {
				a.compact(th)
			}
			th.ask(turn)
			for ctx.Err() == nil && !th.lost && !a.turn(th) {
				time.Sleep(5 * thinkTime)
			}
			time.Sleep(thinkTime)
		}
		th.hangUp()
	}
}

func (a *agent) newCall(th *thread) call {
	c := call{thread: th, mark: mark("call", a.count("client: calls")), path: turnPath, stream: a.random.IntN(2) == 0}
	if th.style.keeps() {
		c.path = statelessPrefix + turnPath
	}
	if a.random.IntN(faultEvery) == 0 {
		c.summaryFault = upstreamFaults[a.random.IntN(len(upstreamFaults))]
	}
	return c
}

func (a *agent) drawFault() (f fault) {
	if len(a.deck) == 0 {
		a.deck = slices.Clone(allFaults)
		a.random.Shuffle(len(a.deck), func(i, j int) { a.deck[i], a.deck[j] = a.deck[j], a.deck[i] })
	}
	f, a.deck = a.deck[0], a.deck[1:]
	return f
}

// turn reports whether the model answered.
func (a *agent) turn(th *thread) bool {
	c := a.newCall(th)
	if a.random.IntN(faultEvery) == 0 {
		c.fault = a.drawFault()
	}
	c.stream = c.stream || c.fault == leaveMidway || c.fault == stallReading
	c.body = th.body(c.stream)
	if th.style == onSocket {
		c.body = th.body(true, simulator.User(c.mark))
		if !slices.Contains(upstreamFaults, c.fault) {
			c.fault = "" // a client's own faults are played over HTTP
		}
	}
	r := a.do(c)
	output := r.output()
	if output == nil {
		return false
	}
	if !strings.Contains(output[len(output)-1].Text(), c.mark) {
		a.violation("%s was answered with %q", c.mark, output[len(output)-1].Text())
	}
	if th.parent != "" {
		a.count(continued(th.style))
	}
	_, response := r.ending()
	th.keep(response.Str("id"), output)
	return true
}

// compact replaces the history with what turnmend makes of it, unless that fails.
func (a *agent) compact(th *thread) {
	c, way := a.newCall(th), "trigger"
	c.compacts, c.body = true, th.body(c.stream, simulator.Item{"type": "compaction_trigger"})
	if th.style == endpoint {
		c.path, c.stream, c.body, way = compactPath, false, th.body(false), "endpoint"
	}
	output := a.do(c).output()
	switch {
	case output == nil:
	case output[len(output)-1].Type() != "compaction":
		a.violation("%s got no compaction item, but %v", c.mark, output)
	default:
		a.count("client: compacted by " + way)
		th.history = output
	}
}

// do makes a call and judges the result.
func (a *agent) do(c call) result {
	began := time.Now()
	r := a.send(c, a.anyReplica())
	if foreign := foreignMark(r.body, c.thread.tenant, c.thread.mark); foreign != "" {
		a.violation("%s reached the client of %s %s", foreign, c.thread.tenant, c.thread.mark)
	}
	if event := r.brokenEvent(); event != "" && c.fault != garbage {
		a.violation("%s (%s) got half an event: %q", c.mark, c.fault, event)
	}
	output, injected := r.output(), a.bill(c.mark).injected
	ending, _ := r.ending()
	switch clean := r.status == http.StatusOK && r.err == nil; {
	case injected && clean, clean && output == nil && ending != "response.failed":
		a.violation("%s (%s) was broken, and ended cleanly: %v", c.mark, c.fault, r)
	case output != nil:
		a.countSuccess(r)
	case injected && r.streamed() && slices.Contains(upstreamFaults, c.fault):
		a.count("client: broken streams seen to be broken")
	case injected, c.fault == leaveEarly, c.fault == stallSending:
	case r.missed() && a.disrupted(keptResponses, c.thread.began, time.Now()):
		a.count("client: chains lost to an outage of Redis")
		c.thread.lost = true
	case r.missed():
		a.violation("%s of %s names what a client saw complete, and it is gone: %v", c.mark, c.thread.mark, r)
	case bytes.Contains(r.body, []byte("store_unavailable")) && a.disrupted(keptResponses, began, time.Now()):
		a.count("client: failed while Redis was down")
	case a.disrupted(openCalls, began, time.Now()):
		a.count("client: failed while turnmend was down")
	case bytes.Contains(r.body, []byte(`"compaction_`)), bytes.Contains(r.body, []byte("could not compact")), c.compacts && r.status == http.StatusInternalServerError:
		a.count("client: failed with the compaction that it needed")
	case time.Since(began) >= timeout/2 && r.timedOut():
		a.count("client: timed out with no fault") // on a starved machine, or behind a claim that has yet to lapse
	default:
		a.violation("%s of %s failed with no fault: %v", c.mark, c.thread.mark, r)
	}
	return r
}

func (a *agent) anyReplica() string { return a.replicas[a.random.IntN(len(a.replicas))] }

func (a *agent) countSuccess(r result) {
	if r.streamed() {
		a.count("client: answered in a stream")
	} else {
		a.count("client: answered in JSON")
	}
	for _, name := range []string{"X-Turnmend-Repairs", "X-Turnmend-Healed", "X-Turnmend-Compaction"} {
		if r.header.Get(name) != "" {
			a.count("client: answered with " + name)
		}
	}
}

var errLeft = errors.New("the client left")

// send carries out the client's part in a fault.
func (a *agent) send(c call, addr string) result {
	if c.thread.style == onSocket {
		return a.sendOnSocket(c, addr)
	}
	request := c.request(addr)
	if c.fault == stallSending {
		return a.sendHalf(request)
	}
	ctx, leave := context.WithTimeout(context.Background(), c.limit())
	defer leave()
	if c.fault == leaveEarly {
		go func() {
			for ctx.Err() == nil && !a.bill(c.mark).injected {
				time.Sleep(thinkTime)
			}
			leave()
		}()
	}
	reply, err := a.client.Do(request.WithContext(ctx))
	if err != nil || c.fault != leaveMidway && c.fault != stallReading || !a.bill(c.mark).injected {
		return resultOf(reply, err)
	}
	defer reply.Body.Close()
	for c.fault == stallReading && ctx.Err() == nil && !a.bill(c.mark).over {
		time.Sleep(thinkTime)
	}
	return result{err: errLeft}
}

// limit outlasts the provider's patience where the provider is to judge a stall.
func (c call) limit() time.Duration {
	if c.fault == stallReading || c.fault == stallEarly || c.fault == stallMidway {
		return patience + timeout
	}
	return 3 * timeout
}

func (a *agent) sendHalf(request *http.Request) result {
	var text bytes.Buffer
	if err := request.Write(&text); err != nil {
		return result{err: err}
	}
	r := sendRaw(request.Host, patience, text.Bytes()[:text.Len()-int(request.ContentLength)/2])
	switch {
	case r.status == http.StatusRequestTimeout:
		a.count("fault: " + string(stallSending))
	case r.err == nil, errors.Is(r.err, os.ErrDeadlineExceeded):
		a.violation("half a request was not timed out: %v", r)
	}
	return r
}
