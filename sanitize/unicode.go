package sanitize

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/turnmend/turnmend/responses"
)

// escapes matches an escaped backslash, a surrogate pair, or half of one. The
// first two are matched so that no part of them is taken for the last.
var escapes = regexp.MustCompile(`\\\\|\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}|\\u[dD][89a-fA-F][[:xdigit:]]{2}`)

// wholeCharacters returns JSON with U+FFFD for each half of a surrogate pair,
// which is what cutting a text in JavaScript leaves, and for bytes that are not UTF-8.
func wholeCharacters(raw string) string {
	const replacement = `\ufffd`
	if !utf8.ValidString(raw) {
		raw = strings.ToValidUTF8(raw, "\ufffd")
	}
	if !strings.Contains(raw, `\ud`) && !strings.Contains(raw, `\uD`) {
		return raw
	}
	return escapes.ReplaceAllStringFunc(raw, func(escape string) string {
		if len(escape) == len(replacement) {
			return replacement
		}
		return escape
	})
}

// surelyWhole is a quick test of JSON, and of any JSON in its strings: it is UTF-8, and holds no \u.
func surelyWhole(raw string) bool {
	for rest := raw; ; {
		at := strings.IndexByte(rest, 'u')
		if at < 0 {
			return utf8.ValidString(raw)
		}
		if at > 0 && rest[at-1] == '\\' {
			return false
		}
		rest = rest[at+1:]
	}
}

func mendCharacters(p *pass) {
	for name, value := range p.request.Fields() {
		if name != "input" && !surelyWhole(value.Raw()) {
			p.setParam(name, wholeCharacters(value.Raw()))
		}
	}
	each(withWholeCharacters)(p)
}

// withWholeCharacters also looks inside a call's arguments, which some servers parse.
func withWholeCharacters(it *responses.Item) *responses.Item {
	if surelyWhole(it.Raw()) {
		return it
	}
	if raw := wholeCharacters(it.Raw()); raw != it.Raw() {
		it = it.Rewritten(raw)
	}
	if it.Type != responses.FunctionCall {
		return it
	}
	arguments := it.Get("arguments").Str()
	if whole := wholeCharacters(arguments); whole != arguments {
		return it.With("arguments", responses.Quote(whole))
	}
	return it
}
