package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"

	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/proxy"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/store"
)

// The methods of living with a window.
const (
	whole = iota
	turnmend
	clientSummary
	truncation
	methodCount
)

var methodNames = [methodCount]string{"Whole history", "turnmend", "Client's summary", "Truncation"}

// clientShare is how much of the window a client fills before it cuts.
const clientShare = 0.9

// A score is how one method did on one conversation.
type score struct {
	right     []bool // for each plant
	summaries int    // that were asked for
	misshapen int    // of those, that failed the test of their shape
	refused   int    // turns and questions that ended in an overflow
}

// A trial is one conversation, under each method.
type trial struct {
	plants []plant
	scores [methodCount]score
}

// An examiner takes one conversation through the methods.
type examiner struct {
	conversation
	settings   settings
	model      client
	transcript io.Writer
}

func try(c conversation, s settings, transcript io.Writer) (trial, error) {
	e := examiner{c, s, client{s, s.upstream.String()}, transcript}
	t := trial{plants: c.plants}
	for method, run := range [methodCount]func() (score, error){e.whole, e.throughTurnmend, e.afterClientSummary, e.truncated} {
		fmt.Fprintf(transcript, "== %s\n", methodNames[method])
		var err error
		if t.scores[method], err = run(); err != nil {
			return t, fmt.Errorf("%s: %w", methodNames[method], err)
		}
	}
	return t, nil
}

// examine asks each question alone after the history, so that no answer helps another.
func (e examiner) examine(history []*responses.Item, ask func([]*responses.Item, int) (string, error)) (score, error) {
	var s score
	for _, p := range e.plants {
		reply, err := ask(append(slices.Clip(history), responses.NewMessage("user", p.question())), e.settings.answerTokens)
		if err != nil {
			return s, err
		}
		fmt.Fprintf(e.transcript, "%s, %s is %s: %q\n", p.kind.name, p.service, p.answer, reply)
		s.right = append(s.right, p.isAnsweredBy(reply))
	}
	return s, nil
}

func (e examiner) whole() (score, error) { return e.examine(e.items, e.model.ask) }

func (e examiner) isFull(history []*responses.Item) bool {
	return float64(sizeOf(history)) > clientShare*float64(e.settings.window)
}

// truncated keeps the first message, and the newest rounds that fit.
func (e examiner) truncated() (score, error) {
	history := slices.Clone(e.items)
	for e.isFull(history) || !history[1].IsUser() {
		history = slices.Delete(history, 1, 2)
	}
	return e.examine(history, e.model.ask)
}

// clientPrompt asks for what coding agents ask for.
const clientPrompt = `This conversation is about to be cut. Write a handoff summary for another model, which will resume the task. Include:
- the progress so far, and the decisions that were made
- important context, constraints and the user's preferences
- what remains to be done
- any data or references that are needed to continue
Be concise and structured.`

// afterClientSummary does as Codex does: when the window is nearly full, all but
// the user's newest messages gives way to a summary.
func (e examiner) afterClientSummary() (score, error) {
	var history []*responses.Item
	summaries := 0
	for _, it := range e.items {
		if it.IsUser() && e.isFull(append(history, it)) {
			notes, err := e.model.ask(append(slices.Clip(history), responses.NewMessage("user", clientPrompt)), 0)
			if err != nil {
				return score{}, err
			}
			fmt.Fprintf(e.transcript, "client: summary: %q\n", notes)
			summaries++
			history = newestOfUser(history, min(e.settings.window/6, 20_000))
			history = append(history, responses.NewMessage("assistant", "A summary of the work so far:\n"+notes))
		}
		history = append(history, it)
	}
	s, err := e.examine(history, e.model.ask)
	s.summaries = summaries
	return s, err
}

func newestOfUser(history []*responses.Item, tokens int) []*responses.Item {
	kept := slices.DeleteFunc(slices.Clone(history), func(it *responses.Item) bool { return !it.IsUser() })
	for sizeOf(kept) > tokens {
		kept = kept[1:]
	}
	return kept
}

// throughTurnmend sends each turn to a proxy with default settings, and then the questions.
func (e examiner) throughTurnmend() (score, error) {
	g := &gate{upstream: e.settings.upstream, window: e.settings.window, transcript: e.transcript}
	provider := httptest.NewServer(http.StripPrefix("/v1", g))
	defer provider.Close()
	var log strings.Builder
	base, stop, err := startProxy(provider.URL+"/v1", e.settings, &log)
	if err != nil {
		return score{}, err
	}
	s, err := e.converse(client{e.settings, base}, g)
	stop()
	s.summaries = int(g.summaries.Load())
	s.misshapen = strings.Count(log.String(), "outcome="+string(compaction.WrongShape))
	return s, err
}

func (e examiner) converse(proxied client, g *gate) (score, error) {
	refused := 0
	ask := func(history []*responses.Item, limit int) (string, error) {
		defer g.settle()
		reply, err := proxied.ask(history, limit)
		if errors.Is(err, errOverflow) {
			fmt.Fprintln(e.transcript, "turnmend:", err)
			refused++
			return "", nil
		}
		return reply, err
	}
	for at, it := range e.items {
		if !it.ByModel() {
			continue
		}
		if _, err := ask(e.items[:at], 0); err != nil {
			return score{}, err
		}
	}
	s, err := e.examine(e.items, ask)
	s.refused = refused
	return s, err
}

func startProxy(upstream string, s settings, log io.Writer) (base string, stop func(), _ error) {
	target, err := url.Parse(upstream)
	if err != nil {
		return "", nil, err
	}
	memory, err := store.Open("memory:", store.Options{})
	if err != nil {
		return "", nil, err
	}
	config := proxy.Config{Upstreams: []proxy.Upstream{{Name: "probe", URL: target, Profile: s.profile, Window: s.window}}}
	p, err := proxy.New(config, proxy.Options{Store: memory, Log: slog.New(slog.NewTextHandler(log, nil))})
	if err != nil {
		return "", nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, err
	}
	go func() { _ = p.Serve(listener) }() // a client's request shows a failure
	return "http://" + listener.Addr().String() + "/v1", func() {
		_ = p.Shutdown(context.Background())
		_ = memory.Close()
	}, nil
}
