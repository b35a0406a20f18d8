package paste

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// An object is the fields of a group, or of a line in logfmt.
type object struct{ fields []field }

func readObject(inside string) object { return object{slices.Collect(fields(inside))} }

// get returns the first field that has one of the keys and says something.
func (o object) get(keys ...string) field {
	for _, f := range o.fields {
		isNull := f.form == bare && (f.value == "null" || f.value == "None")
		if slices.Contains(keys, f.key) && f.value != "" && !isNull {
			return f
		}
	}
	return field{}
}

func (o object) has(keys ...string) bool { return o.get(keys...).key != "" }

var (
	// loggerKeys are in a log's line, and in no provider's error.
	loggerKeys = []string{
		"level", "lvl", "levelname", "log.level", "severity", "severitytext", "time", "ts", "@t", "@timestamp", "asctime",
		"logger", "caller", "pid", "hostname", "log", "ingestiontime",
	}
	// envelopeKeys are those that the classifier reads itself.
	envelopeKeys = []string{
		"message", "msg", "error_message", "errormessage", "error_msg", "error_description", "title",
		"error", "detail", "errors", "innererror", "inner_error", "issues",
	}
	errorKey = regexp.MustCompile(`err|exc|stack|traceback|cause|failure|response|detail|^@x$|^body$`)
	// echoKey names a copy of the request, or of the conversation.
	echoKey = regexp.MustCompile(`(?:^|[._-])(?:req|request(?:_?(?:body|data|json|payload)\w*)?|inputs?(?:_\w+)?|messages|prompt|instructions|history|conversation|` +
		`args|kwargs|arguments|params|config|options|json_data|headers|tools|query|question|locals|vars|user(?:_?(?:message|input|text))?)(?:$|\.)`)
	errorOpening = regexp.MustCompile(`^\{\s*["']?error["']?\s*:`)
)

func isErrorKey(key string) bool { return errorKey.MatchString(key) }

// isEcho makes an exception for the likes of `send request: {"error":...}`.
func isEcho(f field) bool {
	return f.key != "" && echoKey.MatchString(f.key) && !strings.Contains(f.key, "err") && !errorOpening.MatchString(head(f.value, 32))
}

// isConversation reports whether an object is a request or an item, under whatever key.
func (o object) isConversation() bool {
	if o.has(loggerKeys...) || o.has("error", "err", "exception") {
		return false
	}
	return o.has("role") && o.has("content") || o.has("call_id") && o.has("output", "arguments") ||
		o.has("model") && o.has("input", "messages") && !o.has(envelopeKeys...)
}

// group searches an object or a list.
func (s *search) group(text string, at place) {
	if !s.mayRead(text, at) {
		return
	}
	o := readObject(text[1:])
	kind := o.get("type").value
	switch {
	case o.isConversation():
		return
	case strings.HasPrefix(kind, "response.") || o.get("object").value == "response":
		// The rest of a response is the conversation.
		if kind == "response.failed" || kind == "response.incomplete" || kind == "response.error" || o.has("error", "incomplete_details") {
			s.add(text, 0, envelope)
		}
	case o.has(loggerKeys...) || !o.has(envelopeKeys...) || o.isOurs():
		s.members(o, at)
	default:
		s.errorObject(text, o, at)
	}
}

// errorObject adds what may be a provider's error. It may as well be a logger's
// own account of one, so it is searched further.
func (s *search) errorObject(text string, o object, at place) {
	w := max(at.weight, errorText)
	if o.has("code", "type", "param", "status", "statuscode", "status_code", "__type", "loc") {
		w = apiError
	}
	if o.get("error", "detail", "errors").form == grouped {
		w = envelope
	}
	s.add(text, at.status, w)
	o.fields = slices.DeleteFunc(o.fields, func(f field) bool {
		if f.form == quoted && slices.Contains(envelopeKeys, f.key) {
			opening := head(f.value, 128)
			return !recordStart.MatchString(opening) && !logPrefix.MatchString(opening) && (w.isSure() || !statusForms.MatchString(opening))
		}
		return f.key == "metadata" || f.key == "param" || f.key == "ctx"
	})
	s.members(o, at)
}

// members searches each field that is not an echo of the request.
func (s *search) members(o object, at place) {
	if o.isOurs() {
		s.ourLine(o)
		return
	}
	for _, f := range o.fields {
		at.status = cmp.Or(statusIn(f), at.status)
	}
	// OpenTelemetry writes an attribute as {"key":NAME,"value":{...}}.
	if name := o.get("key"); name.form == quoted && o.has("value") {
		f := o.get("value")
		f.key = strings.ToLower(head(name.value, 64))
		o.fields = []field{f}
	}
	for _, f := range o.fields {
		if f.form == bare || isEcho(f) {
			continue
		}
		inner := at.inside()
		inner.inLog = true
		if isErrorKey(f.key) {
			inner.weight = errorText
		}
		if f.form == grouped {
			s.group(f.value, inner)
		} else if strings.ContainsAny(f.value, " {") { // one word is a name or an id
			s.text(f.value, inner)
		}
	}
}
