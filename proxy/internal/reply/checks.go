package reply

import (
	"net/http"
	"strings"

	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/responses"
)

// The repairs of this file.
const (
	tokenLimit   = "token_limit"
	jsonAsStream = "json_as_stream"
)

// TokenLimit is the editor that calls a response incomplete if its output has
// reached the limit. Local servers say completed regardless, and Ollama loses a
// call that was cut. A whole call can end exactly there.
type TokenLimit struct {
	Tokens  int
	Repairs Repairs
}

func (l TokenLimit) hasCut(response *responses.Object) bool {
	if response == nil || response.Get("status").Str() != completed || responses.UsageOf(response.Get("usage")).Output < l.Tokens {
		return false
	}
	last := lastItem(response)
	endsInCall := strings.HasSuffix(last.Get("type").Str(), "_call") && !isCutCall(responses.Edit(last))
	return !endsInCall
}

// EditEvent implements Editor.
func (l TokenLimit) EditEvent(event *responses.Event, emit func(*responses.Event)) error {
	if event.IsFinal() && l.hasCut(event.In("response")) {
		l.Repairs[tokenLimit]++
		markOutOfTokens(event.In("response"))
		event.SetType(responses.EventIncomplete)
	}
	emit(event)
	return nil
}

// EditBody implements Editor.
func (l TokenLimit) EditBody(_ *Reply, body *responses.Object) {
	if l.hasCut(body) {
		l.Repairs[tokenLimit]++
		markOutOfTokens(body)
	}
}

// CheckAtEnd breaks a provider's stream off before its final event, if check finds fault with what it has shown by then.
func (r *Reply) CheckAtEnd(check func(Progress) error) {
	if r.Form == Stream {
		r.Edit(endCheck{r.Origin, check})
	}
}

type endCheck struct {
	origin Origin
	check  func(Progress) error
}

func (c endCheck) EditEvent(event *responses.Event, emit func(*responses.Event)) error {
	if event.IsFinal() && event.Type != responses.EventFailed {
		if err := c.check(c.origin.Progress()); err != nil {
			return err
		}
	}
	emit(event)
	return nil
}

func (endCheck) EditBody(*Reply, *responses.Object) {}

// AsStream has a response that came as JSON delivered as events, to a client that asked for those.
func (r *Reply) AsStream(repairs Repairs) {
	if r.Form != Whole || r.Rejection != nil || !r.holdsResponse(responses.Edit(responses.Read(view(r.Body)))) {
		return
	}
	repairs[jsonAsStream]++
	r.WantsEvents = true
	r.Header.Set("Content-Type", "text/event-stream")
	r.Header.Del("Content-Length")
}

// RefuseAsOverflow closes a reply that the client has yet to see, and makes it
// the rejection that the server should have given. Limit is its window, or 0.
func (r *Reply) RefuseAsOverflow(limit int) {
	r.notify(r.endSoFar())
	r.Close()
	overflow := apierror.ContextLengthExceeded.With("The server has answered from only a part of it.").Wire()
	*r = *JSON(overflow.JSON())
	r.Status = http.StatusBadRequest
	r.Retriable = true
	r.Rejection = &rejection.Rejection{
		Reason: rejection.ContextLengthExceeded, Status: http.StatusOK, Code: apierror.SilentTruncation.Code, Message: overflow.Message, Limit: limit, Item: -1,
	}
}
