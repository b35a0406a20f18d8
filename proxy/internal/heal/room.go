package heal

import (
	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/responses"
)

// minOutputRoom is the least that max_output_tokens is lowered to. With less
// room than that, the history is compacted.
const minOutputRoom = 4000

// outputRoom returns what max_output_tokens must be lowered to, if an overflow's
// numbers show that the input fits and leaves enough room. Otherwise it returns 0.
func outputRoom(r rejection.Rejection, sent *responses.Request) int {
	const margin = 16 // servers differ in whether the sum may reach the limit
	input := r.InputTokens(sent)
	room := r.Limit - input - margin
	if input == 0 || room < minOutputRoom || room >= sent.Get("max_output_tokens").Int() {
		return 0
	}
	return room
}
