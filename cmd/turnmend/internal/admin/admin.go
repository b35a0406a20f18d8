// Package admin serves the operator's listener: metrics, health, recent
// diagnostics, lessons and the status page.
package admin

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/proxy"
)

// Options configure [Handler]. Only Monitor is required.
type Options struct {
	Monitor *diagnostics.Monitor
	// Ready reports whether the proxy takes new requests.
	Ready func() bool
	// Token returns the secret that guards all but the health routes, or ""
	// for none. It is asked on every request, so a reload can change it.
	Token func() string
	// Address is where the listener is bound. On loopback, it answers only to local names.
	Address string
	Version string
	Lessons Lessons
	// Config returns the config in force, which the page's advice must fit.
	Config func() proxy.Config
	// Facts returns what is known of each model in use.
	Facts func() []proxy.Facts
	// BaseURL returns what a client of an upstream must be given.
	BaseURL func(proxy.Upstream) string
	// Now is the page's clock.
	Now func() time.Time
}

// Handler returns the admin listener's routes.
func Handler(o Options) http.Handler {
	if o.Ready == nil {
		o.Ready = func() bool { return true }
	}
	if o.Token == nil {
		o.Token = func() string { return "" }
	}
	if o.Lessons == nil {
		o.Lessons = noLessons{}
	}
	if o.Config == nil {
		o.Config = func() proxy.Config { return proxy.Config{} }
	}
	if o.Facts == nil {
		o.Facts = func() []proxy.Facts { return nil }
	}
	if o.BaseURL == nil {
		o.BaseURL = func(proxy.Upstream) string { return "" }
	}
	if o.Now == nil {
		o.Now = time.Now
	}
	page := newStatusPage(o)
	guarded := http.NewServeMux()
	guarded.Handle("GET /metrics", promhttp.HandlerFor(o.Monitor.Gatherer(), promhttp.HandlerOpts{EnableOpenMetrics: true}))
	guarded.HandleFunc("GET /diagnostics", o.serveDiagnostics)
	guarded.HandleFunc("GET /lessons", o.serveLessons)
	guarded.HandleFunc("DELETE /lessons/{id}", o.deleteLesson)
	guarded.HandleFunc("POST /lessons/{id}/delete", page.deleteLesson)
	guarded.HandleFunc("GET /conversations/{id}", newConversationPage(o).serve)
	guarded.HandleFunc("GET /{$}", orConversation(page.serve))

	mux := http.NewServeMux()
	mux.HandleFunc("GET /-/healthy", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "healthy") })
	mux.HandleFunc("GET /-/ready", o.serveReady)
	mux.Handle("/", o.guard(guarded))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		mux.ServeHTTP(w, r)
	})
}

func (o Options) serveReady(w http.ResponseWriter, _ *http.Request) {
	if !o.Ready() {
		http.Error(w, "draining", http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ready")
}

func (o Options) serveDiagnostics(w http.ResponseWriter, r *http.Request) {
	filter, err := filterOf(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	found := o.Monitor.Recent(filter)
	var note string
	if len(found) == 0 {
		known := newKnownNames(o.Monitor, o.config(), o.Monitor.Activity().Traffic(o.Now()))
		if strange := known.strangerIn(queryOf(filter)); strange != nil {
			note = strange.String() + ". It knows: " + cmp.Or(strings.Join(strange.Known, ", "), "none")
		}
	}
	w.Header().Set("Content-Type", "application/json")
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	// Encoding fails only when the reader has left.
	_ = encoder.Encode(struct {
		Diagnostics []diagnostics.Diagnostic  `json:"diagnostics"`
		Requests    []diagnostics.KeptRequest `json:"requests,omitempty"`
		Note        string                    `json:"note,omitempty"`
	}{found, requestsWithID(o.Monitor, filter), note})
}
