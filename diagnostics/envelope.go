package diagnostics

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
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

// Members that hold an error's text or a further error, the most telling first.
// No other member is read: envelopes also echo the request.
var (
	messageKeys = []string{"message", "msg", "error_message", "errormessage", "error_msg", "error_description", "title"}
	innerKeys   = []string{"error", "detail", "errors", "innererror", "inner_error", "issues", "cause", "responsebody"}
)

// unwrap appends the layers of a JSON value.
func unwrap(ls layers, value gjson.Result) layers {
	if value.IsArray() {
		value = value.Get("0")
	}
	switch {
	case len(ls) >= maxLayers:
		return ls
	case value.Type == gjson.String:
		return unwrapText(ls, value.Str)
	case !value.IsObject():
		return ls
	}
	own, message, inner := readLayer(value)
	ls = append(ls, own)
	if message.Exists() && inner.Type == gjson.String && isLabel(inner.Str) {
		// {"error":"Bad Request","message":"..."}: the error is only a heading.
		message, inner = inner, message
	}
	ls = unwrap(ls, message)
	if raw := value.Get("metadata.raw"); raw.Exists() {
		if !message.Exists() && inner.IsObject() {
			own, message, _ = readLayer(inner)
			ls = unwrap(append(ls, own), message)
		}
		inner = raw
	}
	if message.IsObject() || len(ls) > 0 && ls[len(ls)-1].message != "" && message.Exists() && strings.Contains(message.Str, "{") && !inner.IsObject() {
		return ls
	}
	return unwrap(ls, inner)
}

func isLabel(s string) bool { return len(s) <= maxIdentifier && strings.Count(s, " ") <= 2 }

// readLayer reads an object's own fields, and finds its message and the error inside it.
func readLayer(object gjson.Result) (l layer, message, inner gjson.Result) {
	messageRank, innerRank := len(messageKeys), len(innerKeys)
	object.ForEach(func(key, value gjson.Result) bool {
		name := strings.ToLower(cut(key.Str, maxIdentifier))
		if value.Type == gjson.Null || value.Raw == `""` || value.Raw == "[]" || value.IsBool() {
			return true
		}
		if rank := slices.Index(messageKeys, name); rank >= 0 && rank <= messageRank {
			message, messageRank = value, rank
		}
		if rank := slices.Index(innerKeys, name); rank >= 0 && rank <= innerRank {
			inner, innerRank = value, rank
		}
		switch name {
		case "code", "error_code", "errorcode":
			l.code = scalar(value)
			l.status = cmp.Or(l.status, errorStatus(l.code))
		case "type", "__type", "error_type":
			if value.Str != "error" && !strings.HasPrefix(value.Str, "response.") {
				l.kind = scalar(value)
			}
		case "status", "statuscode", "status_code":
			if l.status = cmp.Or(errorStatus(scalar(value)), l.status); value.Str == strings.ToUpper(value.Str) && errorStatus(value.Str) == 0 {
				l.kind = cmp.Or(l.kind, value.Str) // Google's RESOURCE_EXHAUSTED and the like
			}
		case "param":
			l.param = scalar(value)
		case "loc", "path":
			l.param = cmp.Or(l.param, joinPath(value))
		case "n_ctx":
			l.limit = tokenCount(scalar(value))
		case "n_prompt_tokens":
			l.tokens = tokenCount(scalar(value))
		}
		return true
	})
	return l, message, inner
}

func scalar(value gjson.Result) string {
	if value.Type == gjson.Number {
		return cut(value.Raw, maxMessage)
	}
	return cut(value.Str, maxMessage)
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

var (
	statedStatus = regexp.MustCompile(`(?i)(?:^|\b(?:error|status|code|http(?:/[\d.]+)?)[ :=(\[]+)([45]\d\d)\b`)
	// className finds the exception that a relay or an SDK names before the message.
	className = regexp.MustCompile(`^(?:[\w.]+: )?(?:An error occurred \()?(?:\w+\.)*([A-Z]\w+(?:Error|Exception))\b`)
)

// unwrapText appends the layers of a message, which may be a page, or hold
// another error with text around it.
func unwrapText(ls layers, text string) layers {
	text = strings.TrimSpace(text)
	if len(ls) >= maxLayers || text == "" {
		return ls
	}
	if len(ls) == 0 && hasAnyPrefix(text, `{"`, "{\n", "{\r", "[{", `"`) {
		// A whole body is not cut: its error may follow a long echo of the request.
		if found := unwrap(nil, gjson.Parse(text)); found.merged() != (layer{}) {
			return found
		}
	}
	text = pageText(cut(text, maxText))
	own := layer{message: text}
	before, embedded := splitEmbedded(text)
	if m := statedStatus.FindStringSubmatch(cut(unquoted(before), 128)); m != nil {
		own.status = errorStatus(m[1])
	}
	if m := className.FindStringSubmatch(cut(before, 256)); m != nil && len(ls) > 0 {
		own.code = ""
	}
	ls = append(ls, own)
	if embedded == "" {
		return ls
	}
	return unwrap(ls, gjson.Parse(embedded))
}

func pageText(s string) string                { return s }
func unquoted(s string) string                { return s }
func splitEmbedded(s string) (string, string) { return s, "" }
