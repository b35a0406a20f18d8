package rejection

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

const count = `(\d{1,3}(?:,\d{3})+|\d{3,})\b`

var (
	// limitPatterns find the window in an overflow's prose, the surest first.
	limitPatterns = compile(
		`\bn ctx[:= ]+`+count,
		`should be \[1, ?`+count,
		`(?:>|<=?) ?`+count,
		`\b`+count+`(?: tokens?)? (?:maximum|max|limit)\b`,
		`\b(?:context (?:length|size|window|limit)|max(?:imum)? (?:model len|seq len)|limit(?: \w+)?)(?: is| of)?(?: only)?[ :=(]+`+count,
		`\b(?:max(?:imum)?|allowed|at most|less than|up to)\b[a-z :=(]{0,40}`+count,
	)
	// amount is a number that is not part of a name, a date or an id.
	amount = regexp.MustCompile(`(?:^|[ (=:])` + count + `( \+| (?:input |prompt )?tokens| in (?:the|your))?(?:$|[ ,)>;]|\.(?:$| ))`)
)

// statedSizes reads the window and the size of the request from an overflow's
// prose. Either is 0 if it is not stated.
func statedSizes(text string) (limit, tokens int) {
	text, _, _ = strings.Cut(text, "request id")
	limit = tokenCount(firstCapture(limitPatterns, text))
	for _, m := range amount.FindAllStringSubmatch(text, 8) {
		n := tokenCount(m[1])
		if limit > 0 && n > limit {
			return limit, n
		}
		// The input can be below the limit, when the output has to fit too.
		if tokens == 0 && n != limit && m[2] != "" {
			tokens = n
		}
	}
	return limit, tokens
}

// InputTokens returns the size of the input that an overflow states, or 0. Many
// providers state the sum of the input and max_output_tokens, and then name both.
func (r Rejection) InputTokens(sent *responses.Request) int {
	output := sent.Get("max_output_tokens").Int()
	mayBeSum := output > 0 && r.Tokens > max(r.Limit, output)
	if mayBeSum && namesCount(r.Message, r.Tokens-output) {
		return r.Tokens - output
	}
	return r.Tokens
}

var digitGroups = regexp.MustCompile(`\d[\d,]*`)

// namesCount reports whether a message has a number, or adjacent numbers that add
// up to it. OpenRouter gives the input in parts: "4999 of text input, 33863 of tool input".
func namesCount(message string, count int) bool {
	numbers := digitGroups.FindAllString(message, 16)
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
