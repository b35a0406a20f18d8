package heal

import (
	"github.com/turnmend/turnmend/diagnostics"
)

// A Decision is what to do about a rejection.
type Decision struct {
	Action diagnostics.Action // names it for the diagnostic
	Step   Step
}

// A Step is what a Decision asks of the caller, beyond sending again or relaying the rejection.
type Step uint8

// The steps.
const (
	NoStep            Step = iota
	Compact                // shorten the history, and let [Session.Compacted] decide
	ReplaceCheckpoint      // give up the checkpoint, and let [Session.Replaced] decide
	Expand                 // begin another session, with the whole history
	RelayPrevious          // the client gets the rejection before this one
	ReportOverflow         // the client gets an overflow: the history does not fit, and no shorter form was accepted
)

// SendsAgain reports whether [Session.Next] has another send.
func (d Decision) SendsAgain() bool {
	return d.Action != diagnostics.Relayed && d.Action != diagnostics.AnsweredItself
}
