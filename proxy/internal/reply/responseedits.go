package reply

import "github.com/turnmend/turnmend/responses"

// A responseEdit is an editor that changes only the response object, wherever a reply has one.
type responseEdit func(response *responses.Object)

func (edit responseEdit) EditEvent(event *responses.Event, emit func(*responses.Event)) error {
	if event.IsOpening() || event.IsFinal() {
		if response := event.In("response"); response != nil {
			edit(response)
		}
	}
	emit(event)
	return nil
}

func (edit responseEdit) EditBody(whole *Reply, body *responses.Object) {
	if whole.holdsResponse(body) {
		edit(body)
	}
}

// Parent returns the editor that names the response which a request continued,
// when the provider was sent the whole history in its place.
func Parent(id string) Editor {
	quoted := responses.Quote(id)
	return responseEdit(func(response *responses.Object) { response.Raw("previous_response_id", quoted) })
}

// MarkedID returns the editor that makes a response's id one of ours, by adding our mark to its end.
func MarkedID() Editor {
	return responseEdit(func(response *responses.Object) {
		if id := response.Get("id").Str(); id != "" {
			response.Str("id", id+responses.OwnIDMark)
		}
	})
}

// InflatedTotal returns the editor that makes Codex compact its own history: it
// reports a total_tokens that is over any window. The input and output counts stay true.
func InflatedTotal() Editor {
	return responseEdit(func(response *responses.Object) {
		if usage := response.In("usage"); usage != nil && usage.Get("input_tokens").Int() > 0 {
			usage.Int("total_tokens", 100_000_000)
		}
	})
}
