package rejection

import (
	"html"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/turnmend/turnmend/responses"
)

var (
	jsonOpening  = regexp.MustCompile(`^(?:\[\s*)?\{\s*"|^\[?\s*"`)
	statedStatus = regexp.MustCompile(`(?i)(?:^|(?:error|status|code|http(?:/[\d.]+)?)[ :=(\[]+)([45]\d\d)\b`)
	className    = regexp.MustCompile(`\b[A-Z][A-Za-z]+(?:Error|Exception)\b`)

	// errorObject is the opening of an error as JSON, or as Python or Node print it.
	errorObject = regexp.MustCompile(`(?i)^\{(?:\s|\\[nr])*\\*["']?(?:error|errors|message|msg|detail|code|type|object|status|status_?code|title|loc|id|param|request_?id|success|__type)\\*["']?\s*:`)
	// wrapping ends the words after which a relay quotes the error that it got.
	wrapping = regexp.MustCompile(`(?:Error|Exception|\b(?i:message|body|response|err)|\b[45]\d\d)[ :=(-]+b?$`)

	pageOpening = regexp.MustCompile(`(?i)<(?:!doctype|html|head|title|body|\?xml)\b`)
	pageHeading = regexp.MustCompile(`(?is)<(?:title|h1|h2|message)\b[^>]*>(.*?)</(?:title|h1|h2|message)>`)
	markup      = regexp.MustCompile(`(?is)<(?:script|style)\b.*?(?:</(?:script|style)>|$)|<[^>]*>`)
)

// unwrapBody finds the layers of a whole body. JSON is read to its end, since
// the error may follow a long echo of the request.
func unwrapBody(body string) layers {
	if strings.HasPrefix(body, "Traceback (most recent call last):") {
		// Python prints the error after the last line of code, which is indented.
		_, body, _ = strings.Cut(body[strings.LastIndex(body, "\n  File ")+1:], "\n")
		for strings.HasPrefix(body, " ") {
			_, body, _ = strings.Cut(body, "\n")
		}
	}
	if !jsonOpening.MatchString(responses.Head(body, 256)) {
		return unwrapText(nil, body)
	}
	if ls := unwrap(nil, gjson.Parse(body)); ls.merged() != (layer{}) {
		return ls
	}
	return layers{{message: responses.Head(body, maxMessage)}}
}

// unwrapText appends the layers of a message, which may be a page, or hold
// another error with words around it.
func unwrapText(ls layers, text string) layers {
	text = strings.TrimSpace(responses.Head(text, maxText))
	if len(ls) >= maxLayers || text == "" {
		return ls
	}
	before, embedded := splitEmbedded(text)
	if at := pageOpening.FindStringIndex(responses.Head(before, 256)); at != nil && !strings.ContainsAny(before[:at[0]], quoteMarks) {
		text = before[:at[0]] + pageText(text[at[0]:])
		before = text
		embedded = ""
	}
	own := layer{message: text}
	if embedded != "" && len(ls) > 0 && strings.Trim(before, "[ \r\n") == "" {
		own.message = "" // it is only an envelope
	}
	if opening := masked(responses.Head(before, 160), isProtocolWord); !validationOpening.MatchString(prose(opening)) {
		own.class = className.FindString(opening)
		if m := statedStatus.FindStringSubmatch(opening); m != nil {
			own.status = errorStatus(m[1])
		}
	}
	return unwrap(append(ls, own), gjson.Parse(embedded))
}

// splitEmbedded finds an error inside text and returns it as JSON, with the
// words before it. What a validator quotes is not an error, whatever it looks
// like: it comes from the conversation.
func splitEmbedded(text string) (before, embedded string) {
	for i := 0; i < min(len(text), maxProse); i++ {
		switch {
		case text[i] == '{' && errorObject.MatchString(responses.Head(text[i:], 128)):
			embedded = looseJSON(text[i:])
		case opensQuote(text, i) || text[i] == '\'' && strings.HasSuffix(text[:i], " b"):
			if !wrapping.MatchString(text[max(0, i-32):i]) {
				i += closingQuote(text[i:])
				continue
			}
			literal, _ := stringLiteral(text[i:])
			if isToken(literal) {
				i += closingQuote(text[i:])
				continue
			}
			embedded = string(gjson.AppendJSONString(nil, literal))
		default:
			continue
		}
		if said := prose(text[:i]); validationOpening.MatchString(said) && !validatorList.MatchString(said) || echo.MatchString(text[:i+1]) {
			break
		}
		return text[:i], embedded
	}
	return text, ""
}

// looseJSON rewrites an object as JSON. It takes JSON, JSON that was escaped
// once too often, and what Python and Node print: single quotes, tuples, None
// and bare keys.
func looseJSON(s string) string {
	if quote := strings.IndexAny(s, `"'`); quote > 0 && s[quote-1] == '\\' {
		s = gjson.Parse(`"` + s + `"`).Str
	}
	out := make([]byte, 0, len(s))
	for i := 0; i < len(s); {
		switch c := s[i]; {
		case c == '"' || c == '\'':
			literal, n := stringLiteral(s[i:])
			out = gjson.AppendJSONString(out, literal)
			i += n
		case isWordByte(c):
			start := i
			for i < len(s) && (isWordByte(s[i]) || s[i] == '.') {
				i++
			}
			out = appendBareWord(out, s[start:i])
		case c == '(':
			out = append(out, '[')
			i++
		case c == ')':
			out = append(out, ']')
			i++
		case c == '\\': // a line break that was printed as \n
			i += 2
		default:
			out = append(out, c)
			i++
		}
	}
	return string(out)
}

func appendBareWord(out []byte, word string) []byte {
	switch strings.ToLower(word) {
	case "none", "null", "undefined", "true", "false":
		return append(out, "null"...)
	}
	return gjson.AppendJSONString(out, word)
}

// stringLiteral decodes the quoted string that s starts with, and returns how
// many bytes it took. A string with no end takes them all.
func stringLiteral(s string) (string, int) {
	var out strings.Builder
	for i := 1; i < len(s); {
		if s[i] == s[0] {
			return out.String(), i + 1
		}
		if s[i] != '\\' || i+1 == len(s) {
			out.WriteByte(s[i])
			i++
		} else if r, _, rest, err := strconv.UnquoteChar(s[i:], s[0]); err == nil {
			out.WriteRune(r)
			i = len(s) - len(rest)
		} else {
			out.WriteByte(s[i+1])
			i += 2
		}
	}
	return out.String(), len(s)
}

// pageText gives a page's headings or, without any, its text. The small print
// of a gateway's page names every cause that there might be.
func pageText(page string) string {
	var headings []string
	for _, m := range pageHeading.FindAllStringSubmatch(page, 2) {
		headings = append(headings, m[1])
	}
	if len(headings) > 0 {
		page = strings.Join(headings, ". ")
	}
	return strings.Join(strings.Fields(html.UnescapeString(markup.ReplaceAllString(page, " "))), " ")
}

func isWordByte(c byte) bool { return isAlphanumeric(c) || c == '_' }
