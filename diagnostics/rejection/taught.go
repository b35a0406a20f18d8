package rejection

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

// A Wording teaches the reason of the errors whose message matches a pattern.
type Wording struct {
	Match  *regexp.Regexp
	Reason Reason
}

// Wordings are tried in order, before the built-in rules. They see the first
// 4 KiB of an error's innermost message as it came, or its code if it has none.
type Wordings []Wording

func (ws Wordings) reasonOf(said layer) (Reason, bool) {
	message := responses.Head(cmp.Or(said.message, said.code), maxMessage)
	for _, w := range ws {
		// An SDK's prefix must not defeat a pattern that starts with ^.
		if message != "" && (w.Match.MatchString(message) || w.Match.MatchString(withoutPrefix(message))) {
			return w.Reason.Entry().Reason, true
		}
	}
	return Unknown, false
}

var quotationOrVarying = regexp.MustCompile(`\B(?:'[^']*'|"[^"]*"|` + "`[^`]*`)|" + varying.String())

// Pattern returns a regular expression from which to start a [Wording] for
// this rejection: the opening of its message, with a wildcard for each number,
// id and quotation. It is empty if the error has no words.
func (r Rejection) Pattern() string {
	const enough = 80
	message := cmp.Or(r.Message, r.Code)
	line, _, _ := strings.Cut(strings.TrimSpace(withoutPrefix(strings.ToValidUTF8(message, "\n"))), "\n")
	if at := echo.FindStringIndex(line); at != nil {
		line = line[:at[0]]
	}
	var parts []string
	room := enough
	for _, words := range quotationOrVarying.Split(line, -1) {
		words = strings.TrimSpace(responses.Head(words, room))
		room -= len(words)
		if strings.Trim(words, ".,:;()[] ") != "" {
			parts = append(parts, regexp.QuoteMeta(words))
		}
	}
	return strings.Join(parts, ".*")
}
