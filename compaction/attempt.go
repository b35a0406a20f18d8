package compaction

import (
	"github.com/turnmend/turnmend/compaction/internal/cut"
	"github.com/turnmend/turnmend/internal/apierror"
)

// An Attempt is one try at making a checkpoint.
type Attempt struct {
	Trigger Trigger
	Method  Method
	Outcome Outcome
}

// A Trigger is why a compaction was tried.
type Trigger string

// The triggers.
const (
	AtThreshold Trigger = "threshold" // the history has grown; no turn waits
	AtOverflow  Trigger = "overflow"  // the history does not fit; a turn waits
	ByClient    Trigger = "client"    // the client asked, and waits
)

// blocks reports whether a turn waits for the job. Other jobs run in the background.
func (t Trigger) blocks() bool { return t != AtThreshold }

func (t Trigger) reason() cut.Reason {
	switch t {
	case AtOverflow:
		return cut.Overflowed
	case ByClient:
		return cut.Asked
	}
	return cut.Grown
}

// A Method is how a history was made shorter.
type Method string

// The methods, cheapest first.
const (
	Mask    = Method(cut.Mask)    // old tool outputs became stubs
	Summary = Method(cut.Summary) // a model summarised the old part
	Trim    = Method(cut.Trim)    // the newest tool outputs were cut in the middle
)

// An Outcome is how an attempt ended. Each but Committed is also an error.
type Outcome string

// The outcomes.
const (
	Committed   Outcome = "committed"
	NoGain      Outcome = "no_gain"
	ClaimHeld   Outcome = "claim_held"
	ClaimLost   Outcome = "claim_lost"
	StoreError  Outcome = "store_error"
	Busy        Outcome = "busy"
	Shutdown    Outcome = "shutdown"
	Empty       Outcome = "empty"
	Incomplete  Outcome = "incomplete"
	ToolCall    Outcome = "tool_call"
	WrongShape  Outcome = "wrong_shape"
	Rejected    Outcome = "rejected"
	Unreachable Outcome = "unreachable"
	Internal    Outcome = "internal"
	StillAtWork Outcome = "still_at_work" // a turn stopped waiting; the attempt goes on
)

func (o Outcome) Error() string {
	if own, failed := apierror.Lookup("compaction_" + string(o)); failed {
		return own.Clause()
	}
	return string(o)
}

// Passing reports whether trying again soon may end otherwise.
func (o Outcome) Passing() bool {
	switch o {
	case NoGain, Empty, Incomplete, ToolCall, WrongShape, Rejected, Internal:
		return false
	}
	return true
}
