package simulation

import (
	"regexp"
	"slices"
	"strings"
	"time"
)

// pauses come between the tries of a turn that fails with no mishap. They outlast
// the first few steps of a back-off. A turn that fails after the last is a dead end.
var pauses = []time.Duration{0, 1100 * time.Millisecond, 1100 * time.Millisecond, 2200 * time.Millisecond, 4400 * time.Millisecond}

// missPattern matches the errors after which a client that named its history sends all of it.
var missPattern = regexp.MustCompile(`previous_response_not_found|item_not_found|Item with id .* not found|context_length_exceeded`)

// takeTurn tries a turn until it completes, or has failed with no excuse too often.
// A store outage and report mode last for one try.
func (w *world) takeTurn(c *conversation, t turn) ([]Finding, error) {
	for failures := 0; ; {
		reporting, storeDown := w.host.upstream.Report, w.host.store.down.Load()
		mishapsBefore := len(w.server.ambush.past())
		got, failure := w.send(c, t)
		if err := w.host.recover(); err != nil {
			return nil, err
		}
		if failure == nil {
			blind := w.host.upstream.Window == 0 && w.server.family == honest // its overflow names no limit
			large := size(request{Input: t.items}) > w.server.window/4
			findings := exchange{meant: c.meant(t), previous: c.now.reply, newest: t.items, got: got, mayTrim: blind || large}.judge(w.server.model)
			w.trace.Printf("  completed as %s: %v", got.response.ID, findings)
			if findings == nil {
				w.result.Counts["completed: "+string(c.style)]++
				c.accept(t, got)
				c.now.lapses = w.lapses
				if reporting || storeDown {
					w.lapses++
				}
				return nil, nil
			}
			binds := func(f Finding) bool { return bindsReportMode(f, c.now.lapses == w.lapses) }
			if reporting && !slices.ContainsFunc(findings, binds) {
				continue
			}
			return findings, nil
		}
		w.trace.Printf("  failed: %v", failure)
		switch {
		case reporting, storeDown:
		case strings.Contains(failure.Error(), overloadCode) && !strings.HasPrefix(failure.Error(), "503"):
			return found(DeadEnd, "no client retries this: %v", failure), nil
		case len(w.server.ambush.past()) > mishapsBefore:
			failures = 0
		case w.server.mayRefuse(t):
			w.result.Counts["odd turns refused"]++
			t = turn{items: t.items}
		case missPattern.MatchString(failure.Error()) && c.forget():
			w.result.Counts["misses"]++
			if !w.mayMiss && mishapsBefore == 0 {
				return found(NeedlessMiss, "%v", failure), nil
			}
		case failures == len(pauses):
			return found(DeadEnd, "%v", failure), nil
		default:
			w.result.Counts["failures with no mishap"]++
			time.Sleep(pauses[failures])
			failures++
		}
	}
}

// bindsReportMode reports whether a finding is the proxy's even while it mends nothing.
// The others are then the server's own, and the user asks again.
// It refuses nothing, so it answers only for a parent that it has kept.
func bindsReportMode(f Finding, parentKept bool) bool {
	return f.Fault == LostParent && parentKept || f.Fault == ForeignContext
}

func (w *world) send(c *conversation, t turn) (received, error) {
	r := c.spelt(t)
	w.trace.Printf("  client sends %v", outline(r))
	if c.style == socket {
		return c.line.converse(w.host.url(), w.keys[c.tenant], r)
	}
	return c.line.post(w.host.url(), w.keys[c.tenant], r)
}
