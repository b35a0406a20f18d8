package admin

import (
	"cmp"
	"context"
	_ "embed"
	"html/template"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/turnmend/turnmend/diagnostics"
)

//go:embed conversation.html
var conversationHTML string

// A conversationPage renders /conversations/{id}, with the status page's style sheet and policy.
type conversationPage struct{ statusPage }

func newConversationPage(o Options) conversationPage {
	p := newStatusPage(o)
	p.template = template.Must(p.template.New("conversation").Parse(conversationHTML))
	return conversationPage{p}
}

func (p conversationPage) serve(w http.ResponseWriter, r *http.Request) {
	id := strings.TrimSpace(r.PathValue("id"))
	kept := p.Monitor.Conversations()
	view := conversationView{Asked: diagnostics.Printable(id), Uptime: time.Since(p.Monitor.Snapshot().Started)}
	status := http.StatusNotFound
	if c, found := kept.Find(id); found {
		view.describe(r.Context(), p.Options, c)
		status = http.StatusOK
	} else if id := kept.OfRequest(id); id != "" {
		seeOther(w, id)
		return
	}
	p.render(w, status, func(page io.Writer) error { return p.template.Execute(page, &view) })
}

// orConversation lets the status page's look-up take a conversation's id too.
func orConversation(statusPage http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if id := strings.TrimSpace(r.URL.Query().Get("request_id")); strings.HasPrefix(id, diagnostics.ConversationPrefix) {
			seeOther(w, "conversations/"+url.PathEscape(id))
			return
		}
		statusPage(w, r)
	}
}

// seeOther keeps an address relative, so that it works behind a proxy that adds a prefix.
func seeOther(w http.ResponseWriter, address string) {
	w.Header().Set("Location", address)
	w.WriteHeader(http.StatusSeeOther)
}

// A conversationView is what the page shows. For an unknown id it has no turns.
type conversationView struct {
	Asked  string
	Uptime time.Duration

	diagnostics.Conversation
	Rows    []*turnRow // newest first
	Chart   sizeChart
	Lessons []diagnostics.Lesson // those of the tenant that are in force for its model
}

// A turnRow is a turn, with what else is kept under its request's id.
type turnRow struct {
	*diagnostics.ConversationTurn
	Skipped        int // turns before it that are not kept
	Taught         []diagnostics.Lesson
	Truncated      bool   // the server seems to have read only a part
	SummaryFailure string // of a compaction that it started
}

func (v *conversationView) describe(ctx context.Context, o Options, c diagnostics.Conversation) {
	v.Conversation = c
	taught := o.Monitor.Conversations().Lessons()
	byRequest := map[string]*turnRow{}
	previous := 0
	for _, t := range c.Turns {
		row := &turnRow{ConversationTurn: t, Skipped: t.Number - previous - 1, Taught: worthShowing(taught[t.RequestID])}
		v.Rows = append(v.Rows, row)
		byRequest[t.RequestID] = row
		previous = t.Number
	}
	for _, d := range o.Monitor.Recent(diagnostics.Filter{}) {
		if row := byRequest[d.RequestID]; row != nil {
			row.Truncated = row.Truncated || d.Code == silentTruncation
			row.SummaryFailure = cmp.Or(row.SummaryFailure, d.CompactionFailure)
		}
	}
	v.Chart = newSizeChart(v.Rows)
	slices.Reverse(v.Rows)
	v.Lessons = lessonsFor(ctx, o.Lessons, v.Last().ConversationTurn)
}

// lessonsFor returns none if the store fails: the status page says so.
func lessonsFor(ctx context.Context, source Lessons, t *diagnostics.ConversationTurn) []diagnostics.Lesson {
	ctx, cancel := context.WithTimeout(ctx, lessonsWait)
	defer cancel()
	all, _, _ := source.Lessons(ctx)
	return slices.DeleteFunc(worthShowing(all), func(l diagnostics.Lesson) bool {
		sameUse := l.Tenant == t.Tenant && l.Upstream == t.Upstream && l.Model == t.Model
		return !sameUse || l.Conversation
	})
}

// worthShowing leaves out the largest accepted input, which a growing conversation teaches again and again.
func worthShowing(lessons []diagnostics.Lesson) []diagnostics.Lesson {
	return slices.DeleteFunc(slices.Clone(lessons), func(l diagnostics.Lesson) bool { return l.Kind == diagnostics.LessonAcceptedCount })
}

// Last returns the newest turn.
func (v *conversationView) Last() *turnRow { return v.Rows[0] }

// Losses returns the turns at which the model's view of the history got shorter, newest first.
func (v *conversationView) Losses() []*turnRow {
	return slices.DeleteFunc(slices.Clone(v.Rows), func(r *turnRow) bool { return !r.Loses() })
}

// Verdict answers whether anything was forgotten, and by whom.
func (v *conversationView) Verdict() verdict {
	switch {
	case slices.ContainsFunc(v.Rows, func(r *turnRow) bool { return r.Truncated }):
		return verdict{"The server seems to have read only a part of this history", bad}
	case v.Totals.Cuts == 1:
		return verdict{"This history was cut once", warn}
	case v.Totals.Cuts > 1:
		return verdict{"This history was cut " + count(v.Totals.Cuts) + " times", warn}
	case len(v.Losses()) > 0:
		return verdict{"turnmend cut nothing, but the client sent a shorter history", warn}
	case v.Totals.Failed == v.Totals.Turns:
		return verdict{"Every turn of this conversation failed", bad}
	}
	return verdict{"turnmend cut nothing from this history", good}
}

type verdict struct {
	Title string
	Tone  tone
}

// Limit is how many turns a conversation keeps.
func (*conversationView) Limit() int { return diagnostics.KeptTurns }

// Room is how many conversations are kept.
func (*conversationView) Room() int { return diagnostics.KeptConversations }

// Loses reports whether the model saw less of the history than in the turn before.
func (r *turnRow) Loses() bool { return r.NewCut || r.ItemsDropped > 0 || r.Truncated }

// Tone colours the outcome.
func (r *turnRow) Tone() tone {
	switch {
	case r.Failed():
		return bad
	case r.Served():
		return good
	}
	return quiet
}
