package cut

import (
	"unicode/utf8"

	"github.com/turnmend/turnmend/internal/chat/thought"
	"github.com/turnmend/turnmend/responses"
)

// What each byte may cost, in twelfths of a token. Small tokenizers take each
// digit alone, split hex and base64 wherever the kind of character changes, and
// spend more than a token on a Chinese character.
const (
	letterCost = 3
	spaceCost  = 2
	signCost   = 7
	otherCost  = 7 // a byte of a character that is not ASCII
	wholeToken = 12
)

// EstimateHigh returns a size of a JSON value's text that few tokenizers exceed.
// It reads every byte, so it is for servers that would cut a history in silence.
func EstimateHigh(v responses.Value) Tokens { return Tokens(highCost(v) / wholeToken) }

func highCost(v responses.Value) int {
	if v.IsString() {
		return textCost(v.Raw())
	}
	if blob := v.Get("encrypted_content"); thought.IsBlob(blob) && v.Get("summary").IsEmpty() {
		return textCost(blob.Raw())
	}
	cost := 0
	for member := range v.All() {
		switch member.Key() {
		case "id", "call_id", "status", "encrypted_content", "signature":
		case "image_url", "file_data":
			cost += int(imageTokens) * wholeToken
		default:
			cost += wholeToken + highCost(member)
		}
	}
	return cost
}

func textCost(text string) int {
	cost := 0
	var before byte
	for at := range len(text) {
		c := text[at]
		changesCase := isUpper(c) && isLower(before) || isLower(c) && isUpper(before)
		startsToken := changesCase || isDigit(before)
		switch {
		case isDigit(c) || startsToken:
			cost += wholeToken
		case isLower(c):
			cost += letterCost
		case c == ' ':
			cost += spaceCost
		case c < utf8.RuneSelf:
			cost += signCost
		default:
			cost += otherCost
		}
		before = c
	}
	return cost
}

func isDigit(c byte) bool { return c-'0' < 10 }
func isUpper(c byte) bool { return c-'A' < 26 }
func isLower(c byte) bool { return c-'a' < 26 }
