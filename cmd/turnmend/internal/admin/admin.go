// Package admin serves the operator's listener: metrics, health, recent
// diagnostics, lessons and the status page.
package admin

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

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
	Token   func() string
	Version string
	Lessons Lessons
	// Config returns the config in force, which the page's advice must fit.
	Config func() proxy.Config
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
	guarded := http.NewServeMux()
	guarded.Handle("GET /metrics", promhttp.HandlerFor(o.Monitor.Gatherer(), promhttp.HandlerOpts{EnableOpenMetrics: true}))
	guarded.HandleFunc("GET /diagnostics", o.serveDiagnostics)
	guarded.HandleFunc("GET /lessons", o.serveLessons)
	guarded.HandleFunc("DELETE /lessons/{id}", o.deleteLesson)
	guarded.HandleFunc("POST /lessons/{id}/delete", o.deleteLessonByForm)
	guarded.HandleFunc("GET /{$}", newStatusPage(o).serve)

	mux := http.NewServeMux()
	mux.HandleFunc("GET /-/healthy", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "healthy") })
	mux.HandleFunc("GET /-/ready", o.serveReady)
	// A browser sends a Basic password by itself, whichever site asks it to.
	mux.Handle("/", http.NewCrossOriginProtection().Handler(o.requireToken(guarded)))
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
	w.Header().Set("Content-Type", "application/json")
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	// Encoding fails only when the reader has left.
	_ = encoder.Encode(struct {
		Diagnostics []diagnostics.Diagnostic  `json:"diagnostics"`
		Requests    []diagnostics.KeptRequest `json:"requests,omitempty"`
	}{o.Monitor.Recent(filter), requestsWithID(o.Monitor, filter)})
}

// requireToken takes the token as a bearer token or, since a browser can ask
// for nothing else, as the password of Basic authentication.
func (o Options) requireToken(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if token := o.Token(); token != "" && !sameSecret(token, presentedToken(r)) {
			w.Header().Add("WWW-Authenticate", `Basic realm="turnmend", charset="UTF-8"`)
			w.Header().Add("WWW-Authenticate", `Bearer realm="turnmend"`)
			http.Error(w, "send the admin token as a bearer token, or as the password with any user name", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func presentedToken(r *http.Request) string {
	if _, password, ok := r.BasicAuth(); ok {
		return password
	}
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return ""
}

// sameSecret compares digests, so that its time does not give away the length either.
func sameSecret(a, b string) bool {
	x, y := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))
	return subtle.ConstantTimeCompare(x[:], y[:]) == 1
}
