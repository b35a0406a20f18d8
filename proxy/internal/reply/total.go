package reply

import (
	"github.com/tidwall/sjson"

	"github.com/turnmend/turnmend/responses"
)

// InflatedTotal is the editor that makes Codex compact its own history: it
// reports a total_tokens that is over any window. The input and output counts stay true.
type InflatedTotal struct{}

// EditEvent implements Editor.
func (InflatedTotal) EditEvent(event responses.Event, emit func(responses.Event)) error {
	if event.Type == responses.EventCompleted && responses.ReadUsage(event.Data).Input > 0 {
		if data, err := sjson.Set(string(event.Data), "response.usage.total_tokens", 100_000_000); err == nil {
			event = newEvent(event.Type, data)
		}
	}
	emit(event)
	return nil
}

// EditBody implements Editor. Codex always streams.
func (InflatedTotal) EditBody(*Reply) {}
