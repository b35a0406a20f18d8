package rejection

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/turnmend/turnmend/responses"
)

const (
	// maxWrappers is how many relays' errors are opened to reach the provider's.
	// Each is at most four layers: a body, its error, its metadata and a message.
	maxWrappers = 6
	maxLayers   = 4 * (maxWrappers + 1)

	// maxText is how much of a message is searched for an error inside it.
	maxText = 32 << 10
)

// A layer is what one envelope says for itself, without the error inside it.
type layer struct {
	message, code, kind, param string
	class                      string // the exception that a relay or an SDK names
	status, limit, tokens      int
}

// layers run from the outermost envelope to the innermost.
type layers []layer

// merged gives the innermost value of each field.
func (ls layers) merged() (m layer) {
	for _, l := range slices.Backward(ls) {
		m = layer{
			message: cmp.Or(m.message, l.message), code: cmp.Or(m.code, l.code),
			kind: cmp.Or(m.kind, l.kind), param: cmp.Or(m.param, l.param),
			status: cmp.Or(m.status, l.status), limit: cmp.Or(m.limit, l.limit), tokens: cmp.Or(m.tokens, l.tokens),
		}
	}
	return m
}

// Members that hold an error's text or a further error, the most specific first.
// No other member is read: envelopes also echo the request.
var (
	messageKeys = []string{"message", "msg", "error_message", "errormessage", "error_msg", "error_description", "title"}
	innerKeys   = []string{"error", "detail", "errors", "innererror", "inner_error", "issues", "cause", "responsebody"}
)

// unwrap appends the layers of a JSON value.
func unwrap(ls layers, value gjson.Result) layers {
	if len(ls) >= maxLayers {
		return ls
	}
	if value.IsArray() {
		value = firstError(value)
	}
	if value.Type == gjson.String {
		return unwrapText(ls, value.Str)
	}
	if !value.IsObject() {
		return ls
	}
	own, message, inner, raw := readLayer(value)
	if len(inner.Str) > 0 && len(inner.Str) < len(message.Str) {
		// In {"error":"Bad Request","message":"..."} the error is only a heading.
		message, inner = inner, message
	}
	return unwrap(unwrap(unwrap(append(ls, own), message), inner), raw)
}

// firstError picks from a validator's list. Pydantic opens its complaints about
// any item with one that the input is not a string, which says nothing.
func firstError(list gjson.Result) gjson.Result {
	first := list.Get("0")
	if first.IsObject() && joinPath(first.Get("loc")) == "input.str" {
		if second := list.Get("1"); second.Exists() {
			return second
		}
	}
	return first
}

// readLayer reads an object's own fields, and finds its message, the error
// inside it, and the raw reply that a router kept.
func readLayer(object gjson.Result) (l layer, message, inner, raw gjson.Result) {
	messageRank := len(messageKeys)
	innerRank := len(innerKeys)
	object.ForEach(func(key, value gjson.Result) bool {
		if value.Type == gjson.Null || value.IsBool() || value.Raw == `""` || value.Raw == "[]" {
			return true
		}
		name := strings.ToLower(responses.Head(key.Str, maxIdentifier))
		if rank := slices.Index(messageKeys, name); rank >= 0 && rank <= messageRank {
			message, messageRank = value, rank
		}
		if rank := slices.Index(innerKeys, name); rank >= 0 && rank <= innerRank {
			inner, innerRank = value, rank
		}
		if name == "metadata" && value.IsObject() {
			raw = value.Get("raw")
		}
		l.set(name, value)
		return true
	})
	return l, message, inner, raw
}

func (l *layer) set(name string, value gjson.Result) {
	text := scalar(value)
	switch name {
	case "code", "error_code", "errorcode":
		l.code = text
		l.status = cmp.Or(l.status, errorStatus(text))
	case "type", "__type", "error_type":
		if text != "error" && !strings.HasPrefix(text, "response.") {
			l.kind = text
		}
	case "status", "statuscode", "status_code":
		l.status = cmp.Or(errorStatus(text), l.status)
		if text != strings.ToLower(text) { // Google's RESOURCE_EXHAUSTED and the like
			l.kind = cmp.Or(l.kind, text)
		}
	case "param":
		l.param = text
	case "loc", "path":
		l.param = cmp.Or(l.param, joinPath(value))
	case "n_ctx":
		l.limit = tokenCount(text)
	case "n_prompt_tokens":
		l.tokens = tokenCount(text)
	}
}

func scalar(value gjson.Result) string {
	if value.Type == gjson.Number {
		return responses.Head(value.Raw, maxMessage)
	}
	return responses.Head(value.Str, maxMessage)
}

// joinPath turns a validator's ["body","input",3,"id"] into input.3.id.
func joinPath(value gjson.Result) string {
	if !value.IsArray() {
		return ""
	}
	var steps []string
	value.ForEach(func(_, step gjson.Result) bool {
		steps = append(steps, scalar(step))
		return len(steps) < 16
	})
	return strings.TrimPrefix(strings.Join(steps, "."), "body.")
}

func errorStatus(s string) int {
	if n, err := strconv.Atoi(s); err == nil && n >= 400 && n <= 599 {
		return n
	}
	return 0
}

// tokenCount reads a count such as 128,000. It is 0 for what cannot be one.
func tokenCount(s string) int {
	n, err := strconv.ParseInt(strings.ReplaceAll(s, ",", ""), 10, 32)
	if err != nil || n < 0 {
		return 0
	}
	return int(n)
}
