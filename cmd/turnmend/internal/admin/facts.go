package admin

import (
	"slices"

	"github.com/turnmend/turnmend/internal/window"
	"github.com/turnmend/turnmend/proxy"
	"github.com/turnmend/turnmend/responses"
)

// This file says what is known of an upstream and its models, and from where.

var windowSources = map[window.Source]string{
	window.Configured: "set in the config",
	window.Listed:     "listed by the server",
	window.Published:  "published by OpenAI for this name",
	window.Stated:     "stated in an overflow",
	window.Accepted:   "the most that the server has taken",
}

func windowSource(source string) string { return windowSources[window.Source(source)] }

// Facts returns those of every upstream.
func (c config) Facts() []proxy.Facts {
	var facts []proxy.Facts
	for _, s := range c {
		facts = append(facts, s.Facts...)
	}
	return facts
}

// asksKind reports whether the server is asked what it is.
func (s *settings) asksKind() bool { return s.Discovery != nil && !s.Discovery.KeepProfile }

// recognition returns the facts in which the server's answer chose the profile, or nil.
func (s *settings) recognition() *proxy.Facts {
	at := slices.IndexFunc(s.Facts, func(f proxy.Facts) bool { return f.Server != "" })
	if at < 0 || !s.asksKind() {
		return nil
	}
	return &s.Facts[at]
}

// ProfileSource says why the profile is in force.
func (s *settings) ProfileSource() string {
	switch {
	case s.recognition() != nil:
		return "since the server says it is " + s.recognition().Server
	case s.asksKind():
		return "until the server is recognised"
	}
	return "from the config or the host's name"
}

// APISource says why a model's turns go by the API that they do.
func (s *settings) APISource(f proxy.Facts) string {
	switch {
	case s.API == f.API:
		return "set in the config"
	case f.API != proxy.APIChat:
		return "by default"
	case s.Profile.Has(responses.SpeaksChat):
		return "by the profile"
	}
	return "since the server lacks Responses"
}

// foundWindow returns the facts of a model whose window is known, or nil.
func (s *settings) foundWindow(model string) *proxy.Facts {
	at := slices.IndexFunc(s.Facts, func(f proxy.Facts) bool { return f.Model == model && f.Window > 0 })
	if at < 0 {
		return nil
	}
	return &s.Facts[at]
}

// mayKnowWindow reports whether a window is known for a model under a label, which can stand for any.
func (s *settings) mayKnowWindow(label string) bool {
	return s.windowOf(label) > 0 || slices.ContainsFunc(s.Facts, func(f proxy.Facts) bool { return f.Window > 0 })
}
