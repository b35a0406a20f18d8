package heal

import (
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/internal/chat/thought"
	"github.com/turnmend/turnmend/proxy/internal/lessons"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

// maxSends bounds the requests that one turn makes of the provider.
const maxSends = 3

// A Setup is what a session knows of its turn from the start.
type Setup struct {
	Kind    diagnostics.Kind
	Options sanitize.Options // the session adds the lessons' remedies
	Lessons lessons.Set
	Owner   thought.Owner  // of the reasoning that a Chat request may hold
	Crashes []xxh3.Uint128 // from [lessons.Book.Crashes]
	// Report: repairs are found but not sent, and nothing is resent or learnt.
	Report bool
	// NoRepairs: the request goes without repairs, and so has no remedies either.
	NoRepairs bool
	// NoCompaction: the client wants an overflow relayed.
	NoCompaction bool
	// StopsAt, if set, picks the rejections about a named history that the caller deals with itself.
	StopsAt   func(rejection.Rejection) bool
	SendsUsed int // by an earlier session of the turn
	// Audit returns what a send would lose of the client's request, or nil. With no Audit, every send passes.
	Audit func(Send) error
}

func (s *Setup) audit(send Send) error {
	if s.Audit == nil {
		return nil
	}
	return s.Audit(send)
}

// learns is false for our own summary requests, which differ from the client's turns.
func (s *Setup) learns() bool { return !s.Report && s.Kind != diagnostics.KindOwnSummary }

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

	simplified []sanitize.Simplification
	remedies   []sanitize.Remedy // they shape its Chat request too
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
	form     form
	history  History
	fallback Fallback

	next     Send
	rejected []rejectedSend
	accepted bool
	undone   *Send                   // the send whose repairs a revert took back, or nil
	retried  xxh3.Uint128            // the send that StartWithout replaced
	gaveUp   bool                    // a checkpoint was given up
	doubted  sanitize.Simplification // left out of the first send, to see whether it is needed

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
	return &Session{setup: setup, form: form{options, setup.Lessons.Plainest().Plainest.Made}}
}

// Lessons returns what earlier turns have taught.
func (s *Session) Lessons() lessons.Set { return s.setup.Lessons }

// DropsParam reports whether a remedy keeps a top-level parameter from the provider.
func (s *Session) DropsParam(name string) bool {
	return !s.setup.NoRepairs && s.form.dropsParam(name)
}

// Start prepares the first send. If that fails the audit, it goes without the
// lessons, or else as the client wrote it. It fails only if no form passes.
func (s *Session) Start(history History, fallback Fallback) error {
	s.history = history
	s.fallback = fallback
	s.next = s.mend(s.form)
	if s.setup.Report {
		s.next.Request = history.Base
		return s.setup.audit(s.next)
	}
	lost := s.setup.audit(s.next)
	if lost == nil {
		s.narrow()
		return nil
	}
	s.form = form{options: s.setup.Options}
	if s.try(s.mend(s.form)) || s.try(Send{Request: history.Base}) {
		return nil
	}
	if history.OwnFits && s.try(Send{Request: history.Own}) {
		s.history.Base = history.Own
		return nil
	}
	return lost
}

// Next returns what is to be sent. After the last answer, it is the send whose answer the client gets.
func (s *Session) Next() Send { return s.next }

// MaySendAgain reports whether the turn has a send left after those that were rejected.
func (s *Session) MaySendAgain() bool { return setback{session: s}.sendsLeft() > 0 }

// Base returns the request of which [Session.Next] is the mended form.
func (s *Session) Base() *responses.Request { return s.history.Base }

// Accepted reports that the provider took the send. With undecided, it has only
// opened a stream, and may still reject it.
func (s *Session) Accepted(undecided bool) {
	s.accepted = true
	s.trial.undecided = undecided
}

// Rejected reports that the provider refused the send. Retriable says that it cannot have been billed.
func (s *Session) Rejected(r rejection.Rejection, retriable bool) Decision {
	if len(s.rejected) == 0 || s.undone != nil {
		s.trial.current = nil // a narrower form or a revert teaches only by being accepted
	} else if undo, inVain := s.trial.rejected(s.lastRejection(), r); inVain {
		s.form = undo
	}
	s.rejected = append(s.rejected, rejectedSend{s.hashOf(s.next), r})
	return setback{s, r}.decide(retriable)
}

// Compacted gives the session the history after an overflow.
func (s *Session) Compacted(history History) Decision {
	s.history = history
	if !s.try(s.mend(s.form)) {
		return s.giveUp()
	}
	return Decision{Action: diagnostics.Compacted}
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

func (s *Session) mend(f form) Send {
	if s.setup.NoRepairs {
		return Send{Request: s.history.Base, remedies: f.options.Remedies}
	}
	return f.apply(s.history.Base)
}

// adopt puts the form of the next send on trial. Its lesson may be nil.
func (s *Session) adopt(f form, lesson *lessons.Lesson) {
	s.trial.current = &attempt{lesson, s.form}
	s.form = f
}

// try makes a send the next one, unless the provider has rejected the same bytes already.
func (s *Session) try(send Send) bool {
	hash := s.hashOf(send)
	if slices.ContainsFunc(s.rejected, func(r rejectedSend) bool { return r.hash == hash }) {
		return false
	}
	if s.setup.audit(send) != nil {
		return false
	}
	s.next = send
	return true
}

func (s *Session) lastRejection() rejection.Rejection {
	return s.rejected[len(s.rejected)-1].rejection
}

// hashOf returns the hash of the bytes that the provider would get.
func (s *Session) hashOf(send Send) xxh3.Uint128 {
	pieces := send.Request.Pieces()
	if translated, _ := s.translate(send); translated != nil { // one that fails is never sent
		pieces = translated.Pieces()
	}
	hash := xxh3.New()
	for _, piece := range pieces {
		_, _ = hash.WriteString(piece) // a hash takes every write
	}
	return hash.Sum128()
}

func isOverflow(r rejection.Rejection) bool { return r.Reason == rejection.ContextLengthExceeded }
