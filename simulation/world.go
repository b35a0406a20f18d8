package simulation

import (
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
)

// TurnsPerWorld is how many turns a world plays, unless a finding ends it.
const TurnsPerWorld = 50

// A Result is what came of one world.
type Result struct {
	World    string         // its server and its proxy's config
	Turns    int            // how many were played
	Counts   map[string]int // of what happened
	Findings []Finding      // of the last turn
}

// A world is a server, a proxy and the conversations that take turns through it.
type world struct {
	random        *rand.Rand
	server        *server
	host          *host
	http          *http.Client
	keys          []string // by tenant
	conversations []*conversation
	marks         marker
	calm          bool // it has no mishaps
	mayMiss       bool // there is a reason why a chain may be lost
	lapses        int  // how often the proxy may have lost sight of a chain
	trace         *log.Logger
	result        Result
}

// Run plays the world of a seed, and describes each step to trace unless that is nil.
// An error means that the world could not be played.
func Run(seed uint64, trace io.Writer) (result Result, err error) {
	w := &world{random: rand.New(rand.NewPCG(seed, 0)), trace: log.New(io.Discard, "", 0)}
	proxyLog := slog.DiscardHandler
	if trace != nil {
		w.trace.SetOutput(trace)
		proxyLog = slog.NewTextHandler(trace, nil)
	}
	w.server = newServer(drawNature(w.random), w.trace)
	routes := responsesCodec{w.server}.routes()
	if w.server.family == chatOnly {
		routes = chatCodec{w.server}.routes()
	}
	upstream := httptest.NewServer(routes)
	defer upstream.Close()
	if w.host, err = startHost(drawUpstream(w.random, w.server.nature), upstream.URL, slog.New(proxyLog)); err != nil {
		return result, err
	}
	w.http = &http.Client{Transport: &http.Transport{}}
	w.populate()
	err = w.play()
	w.hangUp()
	return w.result, errors.Join(err, w.host.close())
}

func (w *world) populate() {
	w.calm = oneIn(w.random, 8)
	for tenant := range pick(w.random, 1, 2) {
		w.keys = append(w.keys, fmt.Sprint("sk-tenant", tenant))
	}
	for _, name := range []string{"A", "B", "C", "D"}[:pick(w.random, 2, 3, 4)] {
		w.conversations = append(w.conversations, drawConversation(w.random, name, len(w.keys), w.server.window, &w.marks))
		w.conversations[len(w.conversations)-1].line.http = w.http
	}
	w.result.Counts = map[string]int{}
	w.result.World = fmt.Sprintf("%s, window %d, %q; %v", w.server.family, w.server.window, w.server.traits, w.host)
	w.trace.Print(w.result.World)
}

func (w *world) play() error {
	for w.result.Turns < TurnsPerWorld && w.result.Findings == nil {
		if err := w.step(pick(w.random, w.conversations...)); err != nil {
			return err
		}
	}
	for _, m := range w.server.ambush.past() {
		w.result.Counts["mishap: "+string(m)]++
	}
	w.result.Counts["summaries"] = int(w.server.summaries.Load())
	return nil
}

func (w *world) step(c *conversation) error {
	w.result.Turns++
	w.trace.Printf("turn %d: %v", w.result.Turns, c)
	if oneIn(w.random, 6) && !w.calm {
		if err := w.cause(drawMishap(w.random, w.server.family), c); err != nil {
			return err
		}
	}
	findings, err := w.takeTurn(c, c.compose())
	if oneIn(w.random, 50) && findings == nil {
		findings = w.pry(c)
	}
	for _, f := range findings {
		f.Detail = fmt.Sprintf("turn %d, %v: %s", w.result.Turns, c, f.Detail)
		w.result.Findings = append(w.result.Findings, f)
	}
	return err
}

// cause brings a mishap about before a conversation's turn, or lays it in wait at the server.
func (w *world) cause(m mishap, c *conversation) error {
	w.trace.Printf("  mishap: %s", m)
	var err error
	switch m {
	case restart:
		w.hangUp()
		w.lapses++
		err = w.host.restart()
	case storeOutage:
		w.host.store.down.Store(true)
	case renewedKey:
		w.hangUp()
		w.lapses++
		w.keys[c.tenant] += "+"
	case reportMode:
		err = w.host.setReport(true)
	default:
		w.lay(m)
		return nil
	}
	w.mayMiss = true
	w.result.Counts["mishap: "+string(m)]++
	return err
}

func (w *world) lay(m mishap) {
	target := pick(w.random, forTurn, forTurn, forTurn, forSummary)
	times := 1
	if m == unavailable && target == forTurn {
		times = pick(w.random, 1, 2, 3)
	}
	for range times {
		w.server.ambush.lay(target, m)
	}
}

func (w *world) hangUp() {
	for _, c := range w.conversations {
		c.line.hangUp()
	}
	w.http.CloseIdleConnections()
}
