package proxy

import (
	"encoding/json"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/internal/vocabulary"
	"github.com/turnmend/turnmend/proxy/internal/heal"
)

// maxLoggedEdits is how many of a request's edits its log line shows.
const maxLoggedEdits = 20

// An edit is one change to a request, and where it was made.
type edit struct {
	Rule  string `json:"rule"`
	Item  *int   `json:"item,omitempty"` // in the client's input
	Param string `json:"param,omitempty"`
}

// edits lists how a send differs from the client's request, up to a limit.
func (t *turn) edits(send heal.Send, limit int) []edit {
	edits := []edit{}
	if t.origin.expanded {
		edits = append(edits, edit{Rule: repairExpand, Param: "input"})
	}
	if t.origin.unsealed {
		edits = append(edits, edit{Rule: repairUnseal, Param: "input"})
	}
	if t.checkpointIn(send.Request).Method != "" {
		edits = append(edits, edit{Rule: "compaction", Param: "input"})
	}
	if !t.may.edit {
		return edits
	}
	for _, repair := range send.Repairs[:min(len(send.Repairs), limit-len(edits))] {
		e := edit{Rule: repair.Rule, Param: repair.Param}
		if repair.Item >= 0 {
			e.Item = new(repair.Item)
		} else if e.Param == "" {
			e.Param = "input" // an item of ours
		}
		edits = append(edits, e)
	}
	return edits
}

// loggedEdits name no key that the client invented. They are JSON in either log format.
type loggedEdits []edit

func (t *turn) loggedEdits(send heal.Send) loggedEdits {
	if t.kind == diagnostics.KindOwnSummary {
		return nil // its items have no place in the client's input
	}
	edits := t.edits(send, maxLoggedEdits)
	for at := range edits {
		edits[at].Param = vocabulary.PublicPath(edits[at].Param)
	}
	return edits
}

func (e loggedEdits) String() string {
	text, _ := json.Marshal([]edit(e)) // strings and numbers cannot fail
	return string(text)
}
