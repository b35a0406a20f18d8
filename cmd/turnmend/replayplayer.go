package main

import (
	"net/http"

	"github.com/turnmend/turnmend/cmd/turnmend/internal/recording"
	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/internal/discovery"
	"github.com/turnmend/turnmend/internal/replay"
	"github.com/turnmend/turnmend/internal/window"
	"github.com/turnmend/turnmend/proxy"
	"github.com/turnmend/turnmend/responses"
)

// A player takes recorded turns through compaction and then the rules, as the
// proxy does, and bills each beside the same turn sent whole.
type player struct {
	givenWindow  int // or 0
	engine       *replay.Engine
	checker      *proxy.Checker
	counter      *replay.Counter
	paid, direct *replay.Meter // with the proxy, and without
}

// A playedTurn is what would have become of a recorded one.
type playedTurn struct {
	proxy.Verdict
	window      replayWindow
	chained     bool // its history is on the server, so it has no size and no cost
	unfit       bool // it stays over the window
	whole, sent int  // tokens
	unseen      int  // those of them that the file lacks
	cut         compaction.Method
	stalled     bool
	summaries   int     // that it started
	cost        float64 // with those summaries
	wholeCost   float64
}

func (t playedTurn) fitsWhole() bool { return t.whole <= t.window.tokens }

type replayWindow struct {
	tokens int
	source string
}

func newPlayer(profile responses.Profile, givenWindow int) (*player, error) {
	counter := replay.NewCounter()
	p := &player{
		givenWindow: givenWindow, checker: proxy.NewChecker(proxy.Upstream{Profile: profile}),
		counter: counter, paid: replay.NewMeter(counter), direct: replay.NewMeter(counter),
	}
	var err error
	p.engine, err = replay.New(p.paid, compaction.Settings{}, profile)
	return p, err
}

func (p *player) close() { p.engine.Close() }

func (p *player) play(recorded recording.Turn) playedTurn {
	request := recorded.Request
	t := playedTurn{window: p.windowOf(recorded), chained: request.HistoryOnServer()}
	if t.chained {
		t.Verdict = p.checker.Check(request, http.Header{})
		return t
	}
	if recorded.FirstCount > 0 {
		p.counter.Unseen = max(recorded.FirstCount-p.direct.Size(request), 0)
	}
	t.unseen = p.counter.Unseen
	t.whole = p.direct.Size(request)
	if t.fitsWhole() {
		before := p.direct.Cost
		p.direct.Turn(request)
		t.wholeCost = p.direct.Cost - before
	}

	cost, summaries := p.paid.Cost, p.paid.Summaries
	compacted, err := p.engine.Turn(request, t.window.tokens)
	t.unfit = err != nil
	t.sent = compacted.Tokens
	t.cut = compacted.Cut
	t.stalled = compacted.Stalls > 0
	t.cost = p.paid.Cost - cost
	t.summaries = p.paid.Summaries - summaries
	t.Verdict = p.checker.Check(compacted.Request, http.Header{})
	return t
}

func (p *player) windowOf(recorded recording.Turn) replayWindow {
	if p.givenWindow > 0 {
		return replayWindow{p.givenWindow, "as given"}
	}
	if recorded.Window > 0 {
		return replayWindow{recorded.Window, "from the session"}
	}
	if published := discovery.Published(recorded.Request.Get("model").Str()); published > 0 {
		return replayWindow{published, "as published for the model"}
	}
	return replayWindow{int(window.Assumed), "assumed: set --context-window"}
}
