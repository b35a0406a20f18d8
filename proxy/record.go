package proxy

import (
	"cmp"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/proxy/internal/reply"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

// A record is what happened in one turn. It feeds the reply's headers, the log
// line and the metrics, and holds nothing of the conversation.
type record struct {
	asker
	log    *slog.Logger
	route  *route // nil if none matched
	kind   diagnostics.Kind
	window int // the model's, in tokens; 0 if it is not known
	// windowSource is configured, stated or accepted; "" with no window.
	windowSource string

	onSocket, handshake, warmUp bool

	dryRun bool // its repairs are counted as in report mode

	posted diagnostics.Route // of a POST that is no turn
	wait   diagnostics.Wait

	began, read, firstSent time.Time
	stalled                time.Duration
	sends                  int

	// mu guards what the headers are made from, since a slow compaction is still
	// at work when they are sent.
	mu         sync.Mutex
	repairs    map[diagnostics.RepairState][]repairCount
	edits      loggedEdits
	rejections []diagnostics.Diagnostic
	providerID string
	accepted   bool
	place      place
	checkpoint compaction.Result
	reason     rejection.Reason // of the rejection that the client gets

	ending ending
	// replyRepairs are counted as the reply is delivered.
	replyRepairs reply.Repairs
}

type repairCount struct {
	rule  string
	count int
}

func newRequestID() string { return "tm_" + strconv.FormatUint(rand.Uint64()|1<<63, 36) }

func newRecord(id string, log *slog.Logger) *record {
	return &record{asker: asker{requestID: id}, log: log, began: time.Now(), kind: diagnostics.KindOther}
}

// routed counts the turn as in flight, until it is written.
func (r *record) routed(route *route, from asker) {
	r.route = route
	r.asker = from
	route.metrics.Begin()
}

func (r *record) identified(from asker) {
	r.asker = from
	r.await()
}

func (r *record) bodyRead() { r.read = time.Now() }

func (r *record) sending() {
	r.sends++
	if r.sends == 1 {
		r.firstSent = time.Now().Add(-r.stalled) // waiting for a summary is not our overhead
	}
}

func (r *record) stalledSince(start time.Time) {
	waited := time.Since(start)
	r.stalled += waited
	r.route.metrics.Stall(waited)
}

func (r *record) repaired(rule string, state diagnostics.RepairState, count int) {
	r.route.metrics.Repair(rule, state, count)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.repairs == nil {
		r.repairs = map[diagnostics.RepairState][]repairCount{}
	}
	r.repairs[state] = append(r.repairs[state], repairCount{rule, count})
}

func (r *record) edited(edits loggedEdits) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.edits = edits
}

// repairedAll counts repairs by rule. Those of one rule are next to each other.
func (r *record) repairedAll(repairs []sanitize.Repair, state diagnostics.RepairState) {
	for len(repairs) > 0 {
		rule := repairs[0].Rule
		count := slices.IndexFunc(repairs, func(f sanitize.Repair) bool { return f.Rule != rule })
		if count < 0 {
			count = len(repairs)
		}
		r.repaired(rule, state, count)
		repairs = repairs[count:]
	}
}

// rejected records a provider's rejection, the item that it blames, if any, and what was done about it.
func (r *record) rejected(rejected rejection.Rejection, header http.Header, blamed *responses.Item, action diagnostics.Action) {
	about := diagnostics.Context{
		RequestID: r.requestID, Upstream: r.route.Name, Kind: r.kind, Model: r.model, ItemIndex: -1, Action: action,
		ProviderRequestID: providerRequestID(header), Client: r.client, TraceID: r.span.TraceID(),
	}
	if blamed != nil {
		about.ItemType = cmp.Or(blamed.Kind.Name, "unknown") // an unknown type is the client's text
	}
	if blamed != nil && r.kind != diagnostics.KindOwnSummary {
		about.ItemIndex = blamed.Origin
	}
	d := diagnostics.NewDiagnostic(rejected, about)
	r.route.metrics.Rejected(d)
	r.route.metrics.ClientRejected(r.labels, d)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.rejections = append(r.rejections, d)
}

// relayedPrevious repeats the last rejection but one, so that the log line ends
// with the one that the client got. It is not counted again.
func (r *record) relayedPrevious() {
	r.mu.Lock()
	defer r.mu.Unlock()
	previous := r.rejections[len(r.rejections)-2]
	previous.Action = diagnostics.Relayed
	r.rejections = append(r.rejections, previous)
}

func providerRequestID(header http.Header) string {
	for _, name := range [...]string{"X-Request-Id", "Apim-Request-Id", "X-Oai-Request-Id", "X-Amzn-Requestid", "X-Github-Request-Id", "Request-Id", "Cf-Ray"} {
		if id := header.Get(name); id != "" {
			return id
		}
	}
	return ""
}

// sent records how the sends ended, and the checkpoint in the last of them.
func (r *record) sent(accepted bool, checkpoint compaction.Result) {
	r.settle(accepted, checkpoint)
	for _, d := range r.rejections {
		if d.Action != diagnostics.Relayed && d.Action != diagnostics.Discarded && d.Action != diagnostics.AnsweredItself {
			r.route.metrics.Heal(d.Reason, accepted)
		}
	}
	if accepted && r.kind != diagnostics.KindInputTokens {
		r.route.metrics.Removed(checkpoint.Before - checkpoint.After)
	}
}

// refusedAs names the reason of the error that the client gets.
func (r *record) refusedAs(reason rejection.Reason) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.reason = reason
}

func (r *record) settle(accepted bool, checkpoint compaction.Result) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.accepted = accepted
	r.checkpoint = checkpoint
}
