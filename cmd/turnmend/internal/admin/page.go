package admin

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/proxy"
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageCSS string
	//go:embed live.js
	liveJS string
)

// A statusPage renders the page at /. It loads nothing but itself: its policy
// allows the style sheet and the refreshing script that are inside it, by their hashes.
type statusPage struct {
	Options
	template *template.Template
	policy   string
	deleted  *deletions
}

func newStatusPage(o Options) statusPage {
	return statusPage{
		Options: o,
		deleted: &deletions{},
		policy: "default-src 'none'; style-src " + hashSource(pageCSS) + "; script-src " + hashSource(liveJS) + "; connect-src 'self'; " +
			"img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
		template: template.Must(template.New("page").Funcs(template.FuncMap{
			"css":          func() template.CSS { return template.CSS(pageCSS) },
			"js":           func() template.JS { return template.JS(liveJS) },
			"reasons":      rejection.Catalogue,
			"weights":      proxy.UsualPrice,
			"windowSource": windowSource,
			"count":        count,
			"total":        humanize.Comma,
			"plural":       plural,
			"tokens":       roughly,
			"float":        func(n int64) float64 { return float64(n) },
			"colour":       colourOf,
			"causeOf":      causeOf,
			"partiesOf":    partiesOf,
			"join":         strings.Join,
			"minutes":      func() int { return nowMinutes },
			"took":         took,
			"percent":      percent,
			"span":         span,

			"conversationOf": o.Monitor.Conversations().OfRequest,
			// A catalogue sentence is split at its backticks, so every second part is code.
			"pieces": func(sentence string) []string { return strings.Split(sentence, "`") },
			"odd":    func(i int) bool { return i%2 == 1 },
			// A reason is one long word, and may break only after an underscore.
			"words": func(name string) []string { return strings.SplitAfter(name, "_") },
		}).Parse(pageHTML)),
	}
}

func hashSource(text string) string {
	hash := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(hash[:]) + "'"
}

func (p statusPage) serve(w http.ResponseWriter, r *http.Request) {
	filter, err := filterOf(r, "live", "deleted", "missed")
	if err != nil {
		p.refuse(w, http.StatusBadRequest, refusal{"That filter cannot be used", err.Error(), "./"})
		return
	}
	s := newStatus(r.Context(), p.Options, filter)
	s.Lessons.Missed = r.URL.Query().Has("missed")
	if id := r.URL.Query().Get("deleted"); id != "" {
		s.Lessons.Deleted = p.deleted.named(diagnostics.Printable(id))
	}
	s.Version = p.Version
	s.Draining = !p.Ready()
	s.Live = r.URL.Query().Has("live")
	p.render(w, http.StatusOK, func(page io.Writer) error { return p.template.Execute(page, s) })
}

// A refusal is an error in the page's look. Back is the page's address, from that of the request.
type refusal struct{ Title, Why, Back string }

func (p statusPage) refuse(w http.ResponseWriter, code int, why refusal) {
	p.render(w, code, func(page io.Writer) error { return p.template.ExecuteTemplate(page, "refusal", why) })
}

func (p statusPage) render(w http.ResponseWriter, code int, execute func(io.Writer) error) {
	var page bytes.Buffer
	if err := execute(&page); err != nil {
		http.Error(w, "rendering the status page: "+err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", p.policy)
	// With no-referrer, a form is sent with "Origin: null", and over plain HTTP the guard would take it for another site's.
	w.Header().Set("Referrer-Policy", "same-origin")
	w.WriteHeader(code)
	_, _ = page.WriteTo(w) // fails only when the reader has left
}

// roughly writes 1234567 as 1.2 M.
func roughly(n float64) string {
	return strings.TrimSpace(humanize.SIWithDigits(float64(int64(n)), 1, ""))
}

func count(n int) string { return humanize.Comma(int64(n)) }

// plural writes "1 request" or "1,200 requests".
func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return count(n) + " " + noun + "s"
}

// percent rounds down, so that 100% means all.
func percent(part, whole int64) string {
	if whole <= 0 {
		return "–"
	}
	return humanize.Comma(100*part/whole) + "%"
}

// took writes a request's duration.
func took(milliseconds int64) string {
	if milliseconds < 1000 {
		return humanize.Comma(milliseconds) + " ms"
	}
	return humanize.CommafWithDigits(float64(milliseconds)/1000, 1) + " s"
}

// span writes a duration in its largest unit, such as "3 hours".
func span(d time.Duration) string {
	if d < time.Second {
		return "under a second"
	}
	return strings.TrimSpace(humanize.RelTime(time.Time{}, time.Time{}.Add(d), "", ""))
}
