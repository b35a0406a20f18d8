package heal

import (
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

// maxSends bounds the requests that one turn makes of the provider.
const maxSends = 3

// A Setup is what a session knows of its turn from the start.
type Setup struct {
	Kind    diagnostics.Kind
	Options sanitize.Options // the session adds the lessons' remedies
	Lessons Lessons
	Crashes []xxh3.Uint128 // from [Book.Crashes]
	// Report: repairs are found but not sent, and nothing is resent or learnt.
	Report bool
	// NoRepairs: the request goes without repairs, and so has no remedies either.
	NoRepairs bool
	// NoCompaction: the client wants an overflow relayed.
	NoCompaction bool
	// RequiresTools: the operator wants no answer from a model that was not shown its tools.
	RequiresTools bool
	// CanExpand: the caller has the response or the items that the request names.
	CanExpand bool
	SendsUsed int // by an earlier session of the turn
}

// A History is the forms of a request that a session may send.
type History struct {
	Own  *responses.Request // the client's, with our sealed items opened
	Base *responses.Request // Own with its checkpoint applied, or Own itself

	OwnFits     bool // Own is thought to fit the context window
	Unsealed    bool // Own holds items that came out of a sealed one
	Compactable bool // the caller can shorten it after an overflow
}

// A Send is one request for the provider, and the repairs in it.
type Send struct {
	Request *responses.Request
	Repairs []sanitize.Repair
}

// Translated reports whether tools go as functions in the send, so that their calls must be given back.
func (s Send) Translated() bool {
	return slices.ContainsFunc(s.Repairs, func(r sanitize.Repair) bool { return r.Rule == string(responses.OnlyFunctionTools) })
}

// A Session decides what one turn sends, and what is learnt from the answers.
// It does no I/O. Its caller goes through these steps:
//
//  1. Start.
//  2. Send what Next returns, and report the answer with Accepted or Rejected.
//  3. While the Decision asks for another send, go back to 2.
//  4. Store what Finish returns.
type Session struct {
	setup    Setup
	options  sanitize.Options // with the remedies so far
	history  History
	fallback Fallback

	next     Send
	rejected []rejectedSend
	accepted bool
	undone   *Send        // the send whose repairs a revert took back, or nil
	retried  xxh3.Uint128 // the send that StartWithout replaced
	gaveUp   bool         // a checkpoint was given up

	trial trial
}

type rejectedSend struct {
	hash      xxh3.Uint128
	rejection rejection.Rejection
}

// NewSession returns the session of one turn.
func NewSession(setup Setup) *Session {
	options := setup.Options
	options.Remedies = slices.Concat(setup.Lessons.Remedies(), options.Remedies)
	return &Session{setup: setup, options: options}
}

// Lessons returns what earlier turns have taught.
func (s *Session) Lessons() Lessons { return s.setup.Lessons }

// DropsParam reports whether a remedy keeps a top-level parameter from the provider.
func (s *Session) DropsParam(name string) bool {
	drops := func(r sanitize.Remedy) bool { return slices.Contains(r.Params, name) }
	return !s.setup.NoRepairs && slices.ContainsFunc(s.options.Remedies, drops)
}

// Start prepares the first send.
func (s *Session) Start(history History, fallback Fallback) {
	s.history = history
	s.fallback = fallback
	s.next = s.mend(s.options)
	if s.setup.Report {
		s.next.Request = history.Base
	}
}

// Next returns what is to be sent. After the last answer, it is the send whose answer the client gets.
func (s *Session) Next() Send { return s.next }

// Base returns the request of which [Session.Next] is the mended form.
func (s *Session) Base() *responses.Request { return s.history.Base }

// Accepted reports that the provider took the send. With undecided, it has only
// opened a stream, and may still reject it.
func (s *Session) Accepted(undecided bool) {
	s.accepted = true
	s.trial.accepted(undecided)
}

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

// Rejected reports that the provider refused the send. Retriable says that it cannot have been billed.
func (s *Session) Rejected(r rejection.Rejection, retriable bool) Decision {
	before := r
	if len(s.rejected) > 0 {
		before = s.lastRejection()
	}
	s.trial.rejected(before, r, s.undone != nil)
	s.rejected = append(s.rejected, rejectedSend{hashOf(s.next.Request), r})
	if s.undone != nil && retriable && (Invalid(r) || isOverflow(r)) {
		return s.afterFailedRevert()
	}
	if !retriable || s.setup.Report || s.undone != nil || s.sendsLeft() <= 0 {
		return s.giveUp()
	}
	if s.setup.CanExpand && lacksHistory(r) {
		return Decision{diagnostics.Resent, Expand}
	}
	if isOverflow(r) {
		return s.overflowed(r)
	}
	if r.Reason == rejection.RequestTooLarge && s.remedy(r) {
		return Decision{Action: diagnostics.Resent}
	}
	if !Invalid(r) || s.lacksProtocol(r) {
		return s.giveUp()
	}
	return s.repair(r)
}

func (s *Session) sendsLeft() int { return maxSends - s.setup.SendsUsed - len(s.rejected) }

// lacksHistory reports whether the whole history may get past a rejection. One
// about the input counts: to mend the new items alone would hide what is lost.
func lacksHistory(r rejection.Rejection) bool {
	if isOverflow(r) || r.Reason == rejection.PreviousResponseNotFound || r.Reason == rejection.PreviousResponseUnsupported {
		return true
	}
	return Invalid(r) && slices.Contains([]string{"", "input", "instructions", "previous_response_id"}, r.Param)
}

// afterFailedRevert goes back to the rejection before. Without our repairs, the
// provider names a fault that we can mend, and not the one that is in the way.
func (s *Session) afterFailedRevert() Decision {
	s.next = *s.undone
	s.undone = nil
	if len(s.rejected) == 1 { // the turn started without them
		return Decision{Action: diagnostics.Resent}
	}
	inTheWay := s.rejected[len(s.rejected)-2].rejection
	s.rejected[len(s.rejected)-1].rejection = inTheWay
	if s.suspectsCheckpoint(inTheWay) && s.sendsLeft() > 0 {
		return s.replaceCheckpoint()
	}
	decision := s.giveUp()
	if decision == (Decision{Action: diagnostics.Relayed}) {
		decision.Step = RelayPrevious
	}
	return decision
}

// overflowed cuts nothing if it is only max_output_tokens that does not fit.
func (s *Session) overflowed(r rejection.Rejection) Decision {
	if room := outputRoom(r, s.next.Request); room > 0 && !s.setup.NoCompaction {
		options := s.options
		options.Remedies = append(slices.Clone(options.Remedies), sanitize.Remedy{OutputRoom: room})
		if s.try(s.mend(options)) {
			s.options = options
			return Decision{Action: diagnostics.Resent}
		}
	}
	if s.history.Compactable {
		return Decision{diagnostics.Compacted, Compact}
	}
	return s.giveUp()
}

// Compacted gives the session the history after an overflow.
func (s *Session) Compacted(history History) Decision {
	s.history = history
	if !s.try(s.mend(s.options)) {
		return s.giveUp()
	}
	return Decision{Action: diagnostics.Compacted}
}

// repair tries a remedy, and else takes an edit of ours back. The last send
// takes one back first, if it may be at fault.
func (s *Session) repair(r rejection.Rejection) Decision {
	if s.sendsLeft() == 1 && len(s.rejected) > 1 && s.suspectsOurRepair(r) {
		if decision, ok := s.takeBack(r); ok {
			return decision
		}
	}
	if s.remedy(r) {
		return Decision{Action: diagnostics.Resent}
	}
	if decision, ok := s.takeBack(r); ok {
		return decision
	}
	return s.giveUp()
}

// takeBack gives up the checkpoint or the repairs. A checkpoint goes first if the
// history can do without, and last if another would have to be made.
func (s *Session) takeBack(r rejection.Rejection) (Decision, bool) {
	suspect := s.suspectsCheckpoint(r)
	if suspect && s.history.OwnFits {
		return s.replaceCheckpoint(), true
	}
	if s.revert(r) {
		return Decision{Action: diagnostics.Reverted}, true
	}
	if suspect {
		return s.replaceCheckpoint(), true
	}
	return Decision{}, false
}

func (s *Session) giveUp() Decision {
	r := s.lastRejection()
	if s.answersInstead(r) {
		return Decision{Action: diagnostics.AnsweredItself}
	}
	hadCheckpoint := s.gaveUp || s.history.Base != s.history.Own
	if hadCheckpoint && s.history.Compactable && !s.history.OwnFits && s.cutCouldCause(r) {
		return Decision{diagnostics.Relayed, ReportOverflow}
	}
	return Decision{Action: diagnostics.Relayed}
}

// remedy prepares a send with the first remedy that makes a new request, and reports whether one does.
func (s *Session) remedy(r rejection.Rejection) bool {
	remedies := Remedies(r, s.next.Request, s.history.Own)
	for _, remedy := range remedies {
		if s.tryRemedy(s.options, remedy) {
			return true
		}
	}
	// A lesson may have switched off the very rule that is needed.
	if len(remedies) == 0 || !slices.ContainsFunc(s.options.Remedies, switchesRulesOff) {
		return false
	}
	options := s.options
	options.Remedies = slices.DeleteFunc(slices.Clone(options.Remedies), switchesRulesOff)
	s.trial.rulesBackOn = slices.ContainsFunc(remedies, func(remedy sanitize.Remedy) bool { return s.tryRemedy(options, remedy) })
	return s.trial.rulesBackOn
}

func (s *Session) tryRemedy(options sanitize.Options, remedy sanitize.Remedy) bool {
	options.Remedies = append(slices.Clone(options.Remedies), remedy)
	if !s.try(s.mend(options)) {
		return false
	}
	s.options = options
	// A lesson is as narrow as its evidence: a quirk that changed nothing here is not one.
	remedy.Quirks = slices.DeleteFunc(slices.Clone(remedy.Quirks), func(quirk responses.Quirk) bool {
		return !slices.ContainsFunc(s.next.Repairs, func(repair sanitize.Repair) bool { return repair.Rule == string(quirk) })
	})
	if lesson, lasts := lessonOf(remedy, s.lastRejection().Reason); lasts {
		s.trial.begin(lesson)
	}
	return true
}

func switchesRulesOff(r sanitize.Remedy) bool { return len(r.Off) > 0 }

func (s *Session) mend(options sanitize.Options) Send {
	if s.setup.NoRepairs {
		return Send{Request: s.history.Base}
	}
	request, repairs := sanitize.Mend(s.history.Base, options)
	return Send{request, repairs}
}

// try makes a send the next one, unless the provider has rejected the same bytes already.
func (s *Session) try(send Send) bool {
	hash := hashOf(send.Request)
	if slices.ContainsFunc(s.rejected, func(r rejectedSend) bool { return r.hash == hash }) {
		return false
	}
	s.next = send
	return true
}

func (s *Session) lastRejection() rejection.Rejection {
	return s.rejected[len(s.rejected)-1].rejection
}

func hashOf(request *responses.Request) xxh3.Uint128 {
	hash := xxh3.New()
	for _, piece := range request.Pieces() {
		_, _ = hash.WriteString(piece) // a hash takes every write
	}
	return hash.Sum128()
}

func isOverflow(r rejection.Rejection) bool { return r.Reason == rejection.ContextLengthExceeded }
