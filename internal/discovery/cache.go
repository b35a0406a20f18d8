package discovery

import (
	"cmp"
	"context"
	"errors"
	"time"
)

const (
	patience = 3 * time.Second // of turns, from the start of a look-up

	answerLife  = 5 * time.Minute
	modelLife   = time.Minute // of what a local server said of one model
	timeoutLife = time.Minute // so that a route that hangs does not hold up every turn
	unknownLife = time.Second // of a server that is starting, or a model that is not loaded
)

// A Cache shares look-ups among turns, and lets their answers lapse. None of its
// methods fails: what could not be learnt is zero. It is safe for concurrent use.
type Cache struct {
	servers memo[Server]
	limits  memo[Limits]
	stop    context.CancelFunc
}

// NewCache returns a cache that knows nothing.
func NewCache() *Cache {
	ctx, stop := context.WithCancel(context.Background())
	return &Cache{
		servers: newMemo(ctx, func(s Server) int { return len(s.Models) }),
		limits:  newMemo(ctx, func(Limits) int { return 0 }),
		stop:    stop,
	}
}

// Close breaks off the look-ups that are under way.
func (c *Cache) Close() { c.stop() }

// A Question is one turn's.
type Question struct {
	Key    string        // names the upstream and the credential: one key's answer says nothing of another's
	Client func() Client // is called only if a look-up is due, and before the question is answered
	Known  Kind          // "" to find out
	Model  string
	// Long: the turn may be near a window, so it waits to learn that.
	Long bool
	// NoLoad: the turn will not be sent, so no model is loaded for it.
	NoLoad bool
}

// Server returns what the upstream is. A short turn waits for that only if the answer may change how it is sent.
func (c *Cache) Server(ctx context.Context, q Question) Server {
	var how urgency
	if q.Known == "" || q.Known == Ollama || q.Long {
		how.wait = patience
	}
	s := c.servers.get(ctx, q.Key, how, func() lookUp[Server] {
		client := q.Client()
		return func(ctx context.Context, last Server) (Server, time.Duration) {
			found, err := client.Server(ctx, q.Known)
			if err == nil {
				return found, answerLife
			}
			if found.Kind == q.Known && len(found.Models) == 0 {
				found = last
			}
			return found, lifeOfFailure(err)
		}
	})
	s.Kind = cmp.Or(s.Kind, q.Known)
	return s
}

// lifeOfFailure is 0 for a server that is down: it may be up for the very next turn.
func lifeOfFailure(err error) time.Duration {
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return timeoutLife
	case errors.Is(err, errBusy):
		return unknownLife
	}
	return 0
}

// Limits returns what a server states of the question's model. One that cuts
// silently is asked again before each long turn, since it may have restarted with another window.
func (c *Cache) Limits(ctx context.Context, q Question, s Server) Limits {
	if q.Model == "" || !s.needsAsking(q.Model) {
		return s.listed(q.Model)
	}
	key := q.Key + "\x00" + q.Model
	var how urgency
	switch {
	case s.Kind == Ollama && q.NoLoad:
		return c.limits.peek(key)
	case s.Kind == Ollama:
		how = urgency{wait: maxLoadWait, afresh: q.Long} // the turn would wait for the load anyway
	case s.Kind.cutsSilently():
		how = urgency{wait: patience, afresh: q.Long}
	case q.Long:
		how.wait = patience
	}
	return c.limits.get(ctx, key, how, func() lookUp[Limits] {
		client := q.Client()
		return func(ctx context.Context, last Limits) (Limits, time.Duration) {
			found := client.Limits(ctx, s, q.Model)
			if found.Window == 0 {
				return Limits{Window: last.Window, Output: cmp.Or(found.Output, last.Output)}, unknownLife
			}
			return found, modelLife
		}
	})
}

// Forget has the next turn ask what the upstream is. Call it when the server is down: another may take its place.
func (c *Cache) Forget(key string) { c.servers.flights.Invalidate(key) }
