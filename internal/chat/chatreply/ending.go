package chatreply

import (
	"cmp"
	"slices"
	"strings"

	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/responses"
)

const (
	outOfTokens = "max_output_tokens"
	windowFull  = "model_context_window_exceeded"
)

// finishReasons gives each finish_reason that is no failure the reason why its response is incomplete, or "".
var finishReasons = map[string]string{
	"stop": "", "tool_calls": "", "function_call": "", "eos": "", "eos_token": "", "stop_sequence": "", "end_turn": "", "tool_use": "",
	"length": outOfTokens, "model_length": outOfTokens, "max_tokens": outOfTokens, windowFull: outOfTokens,
	"content_filter": "content_filter", "sensitive": "content_filter",
}

// takeFinish notes a finish_reason. A good one holds only while nothing more is said, and does not undo a bad one.
func (a *answer) takeFinish(reason string, saidMore bool) {
	why, isKnown := finishReasons[a.finish]
	isBad := a.finish != "" && (!isKnown || why != "")
	if !isBad && (reason != "" || saidMore) {
		a.finish = strings.Clone(strings.ToLower(reason))
	}
}

// end finishes the items, writes the final event, and returns its response.
func (a *answer) end() (string, error) {
	why, isKnown := finishReasons[a.finish]
	switch {
	case a.error != "":
		return a.fail(a.error), nil
	case a.finish == windowFull && a.events.said == 0:
		a.usage = "" // so that it counts as a rejection, which can be healed
		return a.fail(responses.Error{
			Type: "invalid_request_error", Code: apierror.ContextLengthExceeded.Code, Message: "The input exceeds the context window of this model.",
		}.Object().String()), nil
	case !isKnown:
		return a.fail(serverError("The upstream ended its reply with the finish_reason " + responses.Quote(a.finish) + ".")), nil
	}
	whole := a.calls.list
	if at := slices.IndexFunc(whole, (*call).isHalfWritten); at >= 0 {
		if why == "" && !a.events.muted { // after a clean end, some clients run what they have seen of it
			return "", apierror.CallCut
		}
		why = cmp.Or(why, outOfTokens)
		whole = whole[:at]
	} else if why != "" && len(whole) > 0 {
		whole = whole[:len(whole)-1]
	}
	if slices.ContainsFunc(whole, func(c *call) bool { return len(c.name) == 0 }) {
		return a.fail(serverError("The upstream sent a tool call with no name.")), nil
	}
	if why == "" {
		return a.conclude(completed, a.response(completed).Raw("output", a.finishItems(completed, whole))), nil
	}
	response := a.response(incomplete).Object("incomplete_details", responses.NewObject().Str("reason", why))
	return a.conclude(incomplete, response.Raw("output", a.finishItems(incomplete, whole))), nil
}

// finishItems returns the output. Of the calls, it has only the given ones.
func (a *answer) finishItems(status string, whole []*call) string {
	e := &a.events
	for a.calls.told < len(whole) {
		a.calls.announceNext(e)
	}
	var output []string
	done := func(it item, json string) {
		e.addItem(responses.EventItemDone, it, json)
		output = append(output, json)
	}
	left := whole
	for index := range e.items {
		switch {
		case a.thinking.isAnnounced() && a.thinking.index == index:
			done(a.thinking.item, a.thinking.finish(e, signaturesOf(whole), a.Owner))
		case a.message.isAnnounced() && a.message.index == index:
			done(a.message.item, a.message.finish(e, status))
		case len(left) > 0:
			done(left[0].item, left[0].finish(e))
			left = left[1:]
		}
	}
	return responses.Array(output...)
}

func (a *answer) conclude(status string, response *responses.Object) string {
	json := response.String()
	a.events.add(responses.NewEvent("response."+status).Raw("response", json))
	return json
}

// fail finishes no item. The error's fields are both flat and nested, since clients read one or the other.
func (a *answer) fail(object string) string {
	given := responses.Read(object)
	event := responses.NewEvent(responses.EventError)
	for _, key := range [...]string{"code", "message", "param"} {
		event.Raw(key, given.Get(key).Raw())
	}
	a.events.add(event.Raw("error", object))
	return a.conclude(failed, a.response(failed).Raw("error", object))
}

func serverError(message string) string {
	return responses.Error{Type: "server_error", Code: "server_error", Message: message}.Object().String()
}

// errorIn returns the error that a chunk holds, or "". Providers put it in the chunk, in its choice, or flat in its place.
func errorIn(c chunk, choice responses.Value) string {
	for _, given := range [...]responses.Value{c.Get("error"), choice.Get("error")} {
		if given.IsObject() && !given.IsEmpty() {
			return errorObject(given, given)
		}
		if hasText(given) {
			return serverError(given.Str())
		}
	}
	if !c.Get("choices").Exists() && !c.Get("message").IsEmpty() {
		return errorObject(c, responses.Value{})
	}
	return ""
}

// errorObject gives an error the strings that clients need, and keeps the other members of a base.
func errorObject(given chunk, base responses.Value) string {
	object := responses.Edit(base)
	for _, member := range [...][2]string{{"type", "server_error"}, {"code", "server_error"}, {"message", "The upstream reported an error."}} {
		value := given.Get(member[0])
		switch {
		case value.IsEmpty():
			object.Str(member[0], member[1])
		case value.IsString():
			object.Raw(member[0], value.Raw())
		default:
			object.Str(member[0], value.Raw())
		}
	}
	object.Null("param")
	if param := given.Get("param"); param.IsString() {
		object.Raw("param", param.Raw())
	}
	return strings.Clone(object.String())
}
