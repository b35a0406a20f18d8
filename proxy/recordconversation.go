package proxy

import (
	"time"

	"github.com/turnmend/turnmend/diagnostics"
)

// A place is where a turn stands in its conversation.
type place struct {
	kept      *diagnostics.Conversations
	owner, id string
	items     int // in its history; 0 if the provider holds a part
	estimate  int // of the whole history, in tokens; 0 where checkpoints do not apply
	covered   int // items that its checkpoint stands for
}

func (r *record) belongsTo(p place) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.place = p
}

func (r *record) conversationID() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.place.id
}

func (r *record) measured(tokens, covered int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.place.estimate = tokens
	r.place.covered = covered
}

// keepTurn adds a client's turn to its conversation's page, unless it asked for no answer.
func (r *record) keepTurn(e *diagnostics.Exchange) {
	r.mu.Lock()
	defer r.mu.Unlock()
	asksNothing := r.dryRun || r.warmUp || r.kind == diagnostics.KindInputTokens
	if r.place.id == "" || r.kind == diagnostics.KindOwnSummary || asksNothing {
		return
	}
	r.place.kept.Record(r.place.owner, r.place.id, &diagnostics.ConversationTurn{
		Time: time.Now().UTC(), RequestID: e.RequestID, Tenant: r.tenant, Kind: e.Kind, Outcome: e.Outcome, Failure: e.Failure(),
		Parties:  diagnostics.Parties{Upstream: e.Upstream, Client: e.Client, Model: e.Model},
		TurnSize: r.size(), Stalled: r.stalled,
		Repairs: e.Repairs, WouldRepair: e.WouldRepair, ReplyRepairs: e.ReplyRepairs, Healed: e.Healed, Compaction: e.Compaction,
	})
}

// size goes by the provider's count where that is a count of the forwarded history.
func (r *record) size() diagnostics.TurnSize {
	s := diagnostics.TurnSize{Sent: r.place.estimate, Forwarded: r.place.estimate, Window: r.window, Items: r.place.items}
	if c := r.checkpoint; c.Method != "" {
		s.Sent = c.Before
		s.Forwarded = c.After
		s.Covered = r.place.covered
	}
	if count := r.ending.historyTokens; count > 0 && r.kind != diagnostics.KindCompact {
		s.Sent += count - s.Forwarded
		s.Forwarded = count
		s.Counted = true
	}
	if r.sends == 0 && !r.accepted {
		s.Forwarded = 0
	}
	return s
}
