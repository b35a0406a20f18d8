package reply

import (
	"errors"
	"io"

	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/responses"
)

// Assemble turns a provider's stream into the reply that it would have given as JSON.
func (r *Reply) Assemble() error {
	defer r.Origin.Close()
	truth := &Truth{repairs: Repairs{}}
	response, err := finalResponse(wrap(r.Origin, truth))
	r.Progress = r.Origin.Progress()
	r.Late = false
	r.Form = Whole
	r.Origin = nil
	r.Header.Set("Content-Type", "application/json")
	switch {
	case hasFailed(r.Rejection):
		r.StateFailure()
	case !errors.Is(err, io.EOF):
		return err
	case truth.lost || len(response) > MaxSize:
		return apierror.ReplyTooLarge
	case response == nil:
		return apierror.StreamCut
	default:
		r.Body = response
	}
	return nil
}

// StateFailure makes a Whole reply whose response has failed an HTTP error, which no client can take for an answer.
func (r *Reply) StateFailure() {
	if hasFailed(r.Rejection) {
		r.Status = r.Rejection.HTTPStatus()
		r.Body = []byte(wireError(*r.Rejection).JSON())
	}
}

// finalResponse reads a source to its end.
func finalResponse(source Source) (response []byte, err error) {
	for err == nil {
		var event *responses.Event
		event, err = source.Next()
		if event == nil || !event.IsFinal() {
			continue
		}
		if object := event.In("response"); object != nil {
			response = object.AppendJSON(nil)
		}
	}
	return response, err
}
