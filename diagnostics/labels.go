package diagnostics

import (
	"slices"

	"github.com/turnmend/turnmend/diagnostics/rejection"
)

// A Kind is the purpose of a request.
type Kind string

// The kinds of request.
const (
	KindTurn        Kind = "turn"
	KindSummary     Kind = "summary" // a client's own summary request
	KindCompact     Kind = "compact" // the compact endpoint, or a compaction trigger
	KindInputTokens Kind = "input_tokens"
	KindOwnSummary  Kind = "own_summary" // a summary request that the proxy made
	KindOther       Kind = other
)

// An Outcome is how a request ended for its client.
type Outcome string

// The outcomes of a request.
const (
	OK             Outcome = "ok"
	Healed         Outcome = "healed"          // accepted after a rejection
	Rejected       Outcome = "rejected"        // the provider's error reached the client
	Refused        Outcome = "refused"         // the proxy's own 4xx or 503
	UpstreamFailed Outcome = "upstream_failed" // the proxy's 502 or 504
	Broken         Outcome = "broken"          // the stream was cut
	Cancelled      Outcome = "cancelled"       // the client left
)

// An Action is what the proxy did about a rejection or a failed compaction.
type Action string

// The actions.
const (
	Relayed        Action = "relayed"    // gave the error to the client
	Resent         Action = "resent"     // applied a remedy and sent again
	Reverted       Action = "reverted"   // sent again without its own repairs
	Discarded      Action = "discarded"  // a revert failed, so gave the client the error before this one
	Compacted      Action = "compacted"  // compacted the history and sent again
	AnsweredItself Action = "answered"   // served the request in the provider's place
	BackedOff      Action = "backed_off" // left the history as it is for a while
)

// A RepairState says what became of a rule's edit.
type RepairState string

// The states of a repair.
const (
	Applied        RepairState = "applied"
	Reported       RepairState = "reported" // only counted, in report mode
	RevertedRepair RepairState = "reverted" // the provider took the request only without it
)

// other takes in every value that a label does not list.
const other = "other"

// A label is a metric label with a closed set of values. The last value
// stands for any that is not listed, so no caller can create a new series.
type label struct {
	name   string
	values []string
}

func labelOf[T ~string](name string, values ...T) label {
	l := label{name: name}
	for _, v := range values {
		l.values = append(l.values, string(v))
	}
	return l
}

func (l label) index(value string) int {
	if i := slices.Index(l.values, value); i >= 0 {
		return i
	}
	return len(l.values) - 1
}

func (l label) fold(value string) string { return l.values[l.index(value)] }

var (
	kindLabel      = labelOf("kind", KindTurn, KindSummary, KindCompact, KindInputTokens, KindOwnSummary, KindOther)
	outcomeLabel   = labelOf("outcome", OK, Healed, Rejected, Refused, UpstreamFailed, Broken, Cancelled, other)
	reasonLabel    = labelOf("reason", reasons()...)
	healLabel      = labelOf("outcome", "healed", "failed")
	stateLabel     = labelOf("state", Reported, RevertedRepair, Applied)
	replyRuleLabel = labelOf("rule", "response_fields", "item_fields", "event_fields", "item_id", "missing_event", "final_output",
		"sequence_number", "cut_call", "tool_call", "integer_argument", "token_limit", "json_as_stream", "bad_call", "missing_call", "overflow_wording", other)
	tokenLabel   = labelOf("type", "input", "cached", "output")
	storeLabel   = labelOf("op", "read", "write", "claim", other)
	reloadLabel  = labelOf("outcome", "ok", "failed")
	triggerLabel = labelOf("trigger", "threshold", "overflow", "client", other)
	methodLabel  = labelOf("method", "mask", "summary", "trim", other)

	benignCompactions = []string{"committed", "reported", "no_gain", "claim_held", "busy", "shutdown"}
	failedCompactions = []string{"empty", "incomplete", "tool_call", "wrong_shape", "rejected", "unreachable", "claim_lost", "store_error", "internal"}
	compactionLabel   = labelOf("outcome", slices.Concat(benignCompactions, failedCompactions, []string{other})...)
)

func reasons() []rejection.Reason {
	catalogue := rejection.Catalogue()
	all := make([]rejection.Reason, len(catalogue))
	for i, entry := range catalogue {
		all[i] = entry.Reason
	}
	return all
}
