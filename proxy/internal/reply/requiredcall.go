package reply

import (
	"strings"

	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/responses"
)

const missingCall = "missing_call"

// RequiredCall is the editor that fails a response which had to call a tool and
// did not. It is for a server that ignores tool_choice.
type RequiredCall struct{ Repairs Repairs }

func lacksCall(response *responses.Object) bool {
	if response == nil || response.Get("status").Str() != completed {
		return false
	}
	for item := range response.Get("output").All() {
		if strings.HasSuffix(item.Get("type").Str(), "_call") {
			return false
		}
	}
	return true
}

// EditEvent implements Editor.
func (c RequiredCall) EditEvent(event *responses.Event, emit func(*responses.Event)) error {
	if event.IsFinal() && lacksCall(event.In("response")) {
		c.Repairs[missingCall]++
		return apierror.CallMissing
	}
	emit(event)
	return nil
}

// EditBody implements Editor.
func (c RequiredCall) EditBody(_ *Reply, body *responses.Object) {
	if lacksCall(body) {
		c.Repairs[missingCall]++
		body.Str("status", "failed").Raw("output", "[]").Object("error", FailureOf(apierror.CallMissing).Object())
	}
}
