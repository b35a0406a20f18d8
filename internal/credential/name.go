// Package credential says which parts of a request show who sent it.
//
// It errs towards taking too much: a part wrongly left out lets one client
// read another's conversation, and one wrongly taken costs only a miss.
package credential

import "strings"

// IsName reports whether a header or query parameter may hold a credential.
// It goes by the words of the name, so X-Gateway-Api-Key is one, and
// Idempotency-Key and X-Auth-Signature, which are new in each request, are not.
func IsName(name string) bool {
	found, perRequest := false, false
	var buffer [32]byte
	for name != "" {
		var word []byte
		word, name = nextWord(buffer[:0], name)
		if len(word) == 0 {
			continue
		}
		qualified := perRequest // as the key in Idempotency-Key is
		perRequest = isPerRequest(string(word))
		if !qualified && isSecret(string(word), name == "") {
			found = true
		}
	}
	return found && !perRequest
}

// nextWord appends a name's first letters, in lower case, and returns what follows their separator.
func nextWord(word []byte, name string) (_ []byte, rest string) {
	for at := range len(name) {
		letter := name[at] | 0x20
		if letter < 'a' || letter > 'z' {
			return word, name[at+1:]
		}
		word = append(word, letter)
	}
	return word, ""
}

// isSecret takes a compound such as accesstoken only as the last word, since
// an earlier one may be a product's name, as in X-Portkey-Span-Id.
func isSecret(word string, last bool) bool {
	switch word {
	case "key", "apikey", "vk", "token", "secret", "password", "passwd", "pass", "cookie", "jwt", "bearer", "assertion",
		"credential", "credentials", "auth", "oauth", "authn", "authz", "authorization", "authentication", "authenticated":
		return true
	case "idempotencykey", "csrftoken":
		return false
	}
	if !last {
		return false
	}
	for _, ending := range [...]string{"key", "token", "secret", "password", "auth", "authorization"} {
		if strings.HasSuffix(word, ending) {
			return true
		}
	}
	return false
}

// isPerRequest reports whether a word says that a value changes while the sender stays the same.
func isPerRequest(word string) bool {
	switch word {
	case "idempotency", "idempotent", "dedup", "websocket", "signature", "nonce", "timestamp", "date", "expires", "csrf", "xsrf",
		"cache", "routing", "affinity", "partition", "trace", "correlation", "turn", "continuation", "page", "count", "limit", "budget":
		return true
	}
	return false
}
