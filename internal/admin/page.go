package admin

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"net/http"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/turnmend/turnmend/diagnostics"
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageCSS string
)

// A statusPage renders the page at /. It has no script and loads nothing: its
// policy allows the one style sheet that is inside it, by its hash.
type statusPage struct {
	Options
	template *template.Template
	policy   string
}

func newStatusPage(o Options) statusPage {
	hash := sha256.Sum256([]byte(pageCSS))
	return statusPage{
		Options: o,
		policy: "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(hash[:]) + "'; " +
			"img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
		template: template.Must(template.New("page").Funcs(template.FuncMap{
			"css":       func() template.CSS { return template.CSS(pageCSS) },
			"catalogue": diagnostics.Catalogue,
			"count":     func(n int) string { return humanize.Comma(int64(n)) },
			"total":     humanize.Comma,
			"tokens":    roughly,
			"percent":   percent,
			"span":      span,
			// A catalogue sentence is split at its backticks, so every second part is code.
			"pieces": func(sentence string) []string { return strings.Split(sentence, "`") },
			"odd":    func(i int) bool { return i%2 == 1 },
			// A reason is one long word, and may break only after an underscore.
			"words": func(r diagnostics.Reason) []string { return strings.SplitAfter(string(r), "_") },
		}).Parse(pageHTML)),
	}
}

func (p statusPage) serve(w http.ResponseWriter, r *http.Request) {
	filter, err := filterOf(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	s := newStatus(p.Monitor.Snapshot(), filter, p.Monitor.Recent(filter))
	s.Version = p.Version
	s.Draining = !p.Ready()
	s.Live = r.URL.Query().Has("live")

	var page bytes.Buffer
	if err := p.template.Execute(&page, s); err != nil {
		http.Error(w, "rendering the status page: "+err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", p.policy)
	w.Header().Set("Referrer-Policy", "no-referrer")
	_, _ = page.WriteTo(w) // fails only when the reader has left
}

// roughly writes 1234567 as 1.2 M.
func roughly(n int64) string {
	return strings.TrimSpace(humanize.SIWithDigits(float64(n), 1, ""))
}

// percent rounds down, so that 100% means all.
func percent(part, whole int64) string {
	if whole <= 0 {
		return "–"
	}
	return humanize.Comma(100*part/whole) + "%"
}

// span writes a duration in its largest unit, such as "3 hours".
func span(d time.Duration) string {
	if d < time.Second {
		return "under a second"
	}
	return strings.TrimSpace(humanize.RelTime(time.Time{}, time.Time{}.Add(d), "", ""))
}
