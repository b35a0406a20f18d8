package proxy

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/internal/heal"
	"github.com/turnmend/turnmend/internal/relay"
	"github.com/turnmend/turnmend/internal/reply"
)

var errNoDryRun = relay.BadRequest("invalid_header", "X-Turnmend-Dry-Run works only on a POST to /responses, /responses/compact or /responses/input_tokens.")

// wantsDryRun takes any value but a plain no for a yes: a misspelt one must not cost a real turn.
func wantsDryRun(header http.Header) bool {
	value := strings.TrimSpace(header.Get("X-Turnmend-Dry-Run"))
	return value != "" && value != "0" && !strings.EqualFold(value, "false")
}

// An edit is one change to a request, and where it was made.
type edit struct {
	Rule  string `json:"rule"`
	Item  *int   `json:"item,omitempty"` // in the client's input
	Param string `json:"param,omitempty"`
}

// dryRun answers with the request that the first send would be. Stored
// checkpoints and lessons apply, but nothing is sent, started or learnt.
func dryRun(ctx context.Context, t turn, next handler) (*reply.Reply, error) {
	if !wantsDryRun(t.clientHeader) {
		return next(ctx, t)
	}
	t.session.Start(t.history(), heal.NoFallback)
	send := t.session.Next()
	t.record.dryRun = true
	t.record.repairedAll(send.Repairs, diagnostics.Reported)
	t.record.settle(false, t.checkpointIn(send.Request))
	edits, err := json.Marshal(t.edits(send))
	if err != nil {
		return nil, err
	}
	return reply.JSON(`{"object":"turnmend.dry_run","request":` + send.Request.String() + `,"edits":` + string(edits) + `}`), nil
}

// edits lists how a send differs from the client's request.
func (t *turn) edits(send heal.Send) []edit {
	edits := []edit{}
	if t.expanded {
		edits = append(edits, edit{Rule: repairExpand, Param: "input"})
	}
	if t.unsealed {
		edits = append(edits, edit{Rule: repairUnseal, Param: "input"})
	}
	if t.checkpointIn(send.Request).Method != "" {
		edits = append(edits, edit{Rule: "compaction", Param: "input"})
	}
	if t.report {
		return edits
	}
	for _, repair := range send.Repairs {
		e := edit{Rule: repair.Rule, Param: repair.Param}
		if repair.Item >= 0 {
			e.Item = &repair.Item
		} else if e.Param == "" {
			e.Param = "input" // an item of ours
		}
		edits = append(edits, e)
	}
	return edits
}
