package rejection

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

// Providers quote the request in their errors, and a user can write anything
// there, "rate limit" included. This file separates the provider's own words
// from what it quotes.

const (
	maxProse   = 1 << 10 // bytes of a message that rules see, after quotations are taken out
	quoteMarks = "'\"`"
	blank      = "§" // stands for a quotation
)

var (
	// echo starts a copy of the request that has no reliable end.
	echo = regexp.MustCompile(`(?i)input_value=|['"](?:input|messages)['"]\s*:\s*['"\[{]|` +
		`\b(?:request body|request payload|your (?:input|prompt|message|text) was|offending \w+|flagged (?:input|text)|last read|near|excerpt|snippet)\s*[:=]|` +
		`\b(?:got|received|input|content|text|arguments|value|item|payload)\s*[:=]\s*[\[{]`)
	// bodyHeading looks like the start of an echo, but words follow it, and they
	// are the provider's. It takes their first letter.
	bodyHeading = regexp.MustCompile(`(?i)^[^'"{\[]{0,80}?\b(?:invalid|malformed|bad|(?:parse|deserialize|decode|validate)(?: the)?) request (?:body|payload): *[a-z]`)
	// relayPrefix is what SDKs and relays put before a provider's words.
	relayPrefix = regexp.MustCompile(`^(?:\s*(?:[\w.]*(?:Error|Exception)(?::| -)|(?:Error code: )?[45]\d\d(?::| -| )|An error occurred \(\w+\) when calling the \w+ operation:|Error from provider(?: \([^)]*\))?:|Upstream request failed:|\[\w+_error\]))+\s*`)
	link        = regexp.MustCompile(`https?://\S+`)

	protocolWord = regexp.MustCompile(`^(?:(?:input|messages|contents|tools|functions)(?:[\[.].*)?|inputs|items?|type|role|id|name|content|text|` +
		`(?:function\.)?arguments|summary|reasoning|reasoning_(?:text|content)|thinking|signature|thought_signature|message|function|tool|system|developer|assistant|user|` +
		`model|store|stream|instructions|conversation|previous_response_id|encrypted_content|response_format|required|true|false|` +
		`tool_(?:choice|calls|call_id|use|use_id|result)|call_id|\w+_call(?:_output)?|item_reference|compaction\w*|` +
		`(?:input|output|summary)_(?:text|image|file|audio)|image_url|refusal|max_\w*tokens)$`)
)

func isProtocolWord(s string) bool { return isToken(s) && protocolWord.MatchString(s) }

// isToken reports whether s could be a name, a path or an id.
func isToken(s string) bool {
	return s != "" && len(s) <= 512 && !strings.ContainsAny(s, " \t\r\n{}"+quoteMarks)
}

// masked returns the start of a message without echoes of the request, and
// with a blank for each quotation that keep does not accept.
func masked(message string, keep func(string) bool) string {
	var out strings.Builder
	for i := 0; i < len(message) && out.Len() < maxProse; i++ {
		if !opensQuote(message, i) {
			out.WriteByte(message[i])
			continue
		}
		end := i + closingQuote(message[i:])
		if quoted := message[i+1 : end]; keep(quoted) {
			out.WriteString("'" + quoted + "'")
		} else {
			out.WriteString("'" + blank + "'")
		}
		i = end
	}
	text := out.String()
	start := max(len(bodyHeading.FindString(text))-1, 0)
	if at := echo.FindStringIndex(text[start:]); at != nil {
		return text[:start+at[0]]
	}
	return text
}

func withoutPrefix(message string) string { return message[len(relayPrefix.FindString(message)):] }

// opensQuote tells a quotation mark from an apostrophe.
func opensQuote(s string, i int) bool {
	return strings.IndexByte(quoteMarks, s[i]) >= 0 && (i == 0 || !isAlphanumeric(s[i-1]))
}

// prose is the form that rules match: the provider's own words in lower case,
// with single spaces for underscores and white space, and no links or quotation
// marks. Only words of the protocol are left of what was quoted.
func prose(message string) string {
	text := link.ReplaceAllString(withoutPrefix(masked(message, isProtocolWord)), blank)
	text = strings.Map(func(r rune) rune {
		switch r {
		case '_':
			return ' '
		case '\'', '’':
			return -1
		}
		return r
	}, strings.ToLower(text))
	return strings.Join(strings.Fields(text), " ")
}

var wordBoundary = regexp.MustCompile(`([a-z])([A-Z])`)

// codeProse spells a code such as ContextWindowExceededError as words, so that
// the same rules serve for codes and for messages.
func codeProse(code string) string {
	if len(code) > maxIdentifier {
		return ""
	}
	return prose(strings.ReplaceAll(wordBoundary.ReplaceAllString(code, "$1 $2"), "-", " "))
}

var varying = regexp.MustCompile(`https?://\S+|[\w-]*\d[\w.-]*|\b(?:msg|rs|fc|call|resp|req|item|toolu|org|proj|sk)[_-][\w-]+`)

// fingerprint names a wording. It is short, so that it groups errors without
// identifying their text.
func fingerprint(said layer) string {
	wording := said.message
	if wording == "" {
		wording = said.code + " " + said.kind
	}
	wording = varying.ReplaceAllString(masked(wording, func(string) bool { return false }), blank)
	sum := sha256.Sum256([]byte(responses.Head(strings.Join(strings.Fields(strings.ToLower(wording)), " "), 256)))
	return hex.EncodeToString(sum[:4])
}

// maxIdentifier is the length of the longest code or name that is read as one.
const maxIdentifier = 64

func isAlphanumeric(c byte) bool {
	return isLetter(c) || '0' <= c && c <= '9'
}
