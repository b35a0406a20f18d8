package heal

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/responses"
)

// minOutputRoom is the least that max_output_tokens is lowered to. With less
// room than that, the history is compacted.
const minOutputRoom = 4000

var number = regexp.MustCompile(`\d[\d,]*`)

// InputTokens returns the size of the input that an overflow states, or 0. Many
// providers state the sum of the input and max_output_tokens, and then name both.
func InputTokens(r rejection.Rejection, sent *responses.Request) int {
	output := sent.Get("max_output_tokens").Int()
	if output > 0 && r.Tokens > max(r.Limit, output) && namesCount(r.Message, r.Tokens-output) {
		return r.Tokens - output
	}
	return r.Tokens
}

// namesCount reports whether a message has a number, or adjacent numbers that add
// up to it. OpenRouter gives the input in parts: "4999 of text input, 33863 of tool input".
func namesCount(message string, count int) bool {
	numbers := number.FindAllString(message, 16)
	for first := range numbers {
		sum := 0
		for _, digits := range numbers[first:] {
			n, _ := strconv.Atoi(strings.ReplaceAll(digits, ",", "")) // one that is out of range matches nothing
			sum += min(n, count+1)
			if sum == count {
				return true
			}
		}
	}
	return false
}

// outputRoom returns what max_output_tokens must be lowered to, if an overflow's
// numbers show that the input fits and leaves enough room. Otherwise it returns 0.
func outputRoom(r rejection.Rejection, sent *responses.Request) int {
	const margin = 16 // servers differ in whether the sum may reach the limit
	input := InputTokens(r, sent)
	room := r.Limit - input - margin
	if input == 0 || room < minOutputRoom || room >= sent.Get("max_output_tokens").Int() {
		return 0
	}
	return room
}
