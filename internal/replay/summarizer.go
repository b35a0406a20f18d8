package replay

import (
	"context"

	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/responses"
)

// summaryTurns is how many turns a real summary takes to write.
const summaryTurns = 5

// A summarizer stands in for the provider. Between its methods, every
// background job has ended or waits for a summary.
type summarizer struct {
	meter   *Meter
	calls   chan call
	waiting []job

	turn, window int
	stalls       int // in this turn
}

// A call is a summary request.
type call struct {
	request *responses.Request
	replies chan<- reply
}

type reply struct {
	json string
	err  error
}

// A job is background work that waits for a summary.
type job struct {
	ended   <-chan struct{}
	replies chan<- reply
	reply   reply
	since   int // the turn in which it asked
}

func (s *summarizer) Summarize(_ context.Context, request *responses.Request, _ bool) (string, error) {
	replies := make(chan reply)
	s.calls <- call{request, replies}
	answer := <-replies
	return answer.json, answer.err
}

func (s *summarizer) answer(request *responses.Request) reply {
	if s.meter.Size(request) > s.window {
		return reply{err: compaction.ErrTooLong}
	}
	summary := responses.NewMessage("assistant", s.meter.Summary(request, s.window))
	return reply{json: `{"status":"completed","output":[` + summary.Raw() + `]}`}
}

// follow lets a job, if there is one, run until it ends or waits for a summary.
func (s *summarizer) follow(ended <-chan struct{}) {
	if ended == nil {
		return
	}
	select {
	case <-ended:
	case c := <-s.calls:
		s.waiting = append(s.waiting, job{ended: ended, replies: c.replies, reply: s.answer(c.request), since: s.turn})
	}
}

// nextTurn hands over the summaries that have had their time.
func (s *summarizer) nextTurn(window int) {
	s.turn++
	s.window = window
	s.stalls = 0
	for len(s.waiting) > 0 && s.turn-s.waiting[0].since > summaryTurns {
		s.resumeOldest()
	}
}

func (s *summarizer) resumeOldest() {
	oldest := s.waiting[0]
	s.waiting = s.waiting[1:]
	oldest.replies <- oldest.reply
	s.follow(oldest.ended)
}

func (s *summarizer) finishJobs() {
	for len(s.waiting) > 0 {
		s.resumeOldest()
	}
}

// stall runs a wait, answering every summary request at once. It counts as a stall if there was one.
func (s *summarizer) stall(wait func() error) error {
	waited := len(s.waiting) > 0
	s.finishJobs()
	done := make(chan error)
	go func() { done <- wait() }()
	for {
		select {
		case c := <-s.calls:
			waited = true
			c.replies <- s.answer(c.request)
		case err := <-done:
			if waited {
				s.stalls++
			}
			return err
		}
	}
}
