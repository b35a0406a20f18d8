package rejection

import (
	"bytes"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/turnmend/turnmend/responses"
)

// A failure is an error as it was found, before it is classified.
type failure struct {
	layers                            layers
	event, responseID, responseStatus string
}

// members are the parts of an event or a response that tell of failure.
type members struct {
	kind, id, status                 string
	err, response, incompleteDetails gjson.Result
}

// readMembers passes over an object once. Like all use of gjson here it skips
// nested values without recursion; gjson.Valid would overflow the stack.
func readMembers(object gjson.Result) (m members) {
	if !object.IsObject() {
		return m
	}
	object.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "type":
			m.kind = value.Str
		case "id":
			m.id = value.Str
		case "status":
			m.status = value.Str
		case "error":
			m.err = value
		case "response":
			m.response = value
		case "incomplete_details":
			m.incompleteDetails = value
		}
		return true
	})
	return m
}

// readFailure reads an event or a response, and reports whether it failed.
func readFailure(text string) (failure, bool) {
	if !strings.HasPrefix(text, "{") {
		return failure{}, false
	}
	object := gjson.Parse(text)
	event := readMembers(object)
	var f failure
	response := event
	if event.kind == "error" || strings.HasPrefix(event.kind, "response.") {
		f.event = event.kind
		response = readMembers(event.response)
	}
	if response.id != "" || f.event != "" || response.status == "failed" || response.status == "incomplete" {
		f.responseID = response.id
		f.responseStatus = response.status
	}

	switch why := response.incompleteDetails.Get("reason").Str; {
	case f.event != "" && isSet(response.err):
		f.layers = unwrap(nil, response.err)
	case event.kind == "error" || event.kind == "response.error" || isSet(event.err) && !isItemEvent(event.kind):
		f.layers = unwrap(nil, object)
	case strings.Contains(why, "filter") || strings.Contains(why, "safety") || strings.Contains(why, "policy"):
		f.layers = layers{{code: why}}
	case event.kind == "response.failed" || response.status == "failed":
		f.layers = layers{{}}
	default:
		return failure{}, false
	}
	return f, true
}

// isItemEvent reports whether an event is about one output item, like
// response.mcp_call.failed. A tool that fails is not a rejection.
func isItemEvent(kind string) bool {
	return strings.HasPrefix(kind, "response.") && strings.Count(kind, ".") > 1
}

// isSet reports whether an error member says anything. Some servers send null,
// {} or {"code":"","message":""} with every success.
func isSet(err gjson.Result) bool {
	if !err.IsObject() {
		return err.Str != ""
	}
	set := false
	err.ForEach(func(_, value gjson.Result) bool {
		set = value.Str != "" || value.Num != 0 || value.IsObject()
		return !set
	})
	return set
}

// failureInTranscript finds the first failure in server-sent events. If that
// one has no details, such as a bare response.failed, a later event may give them.
func failureInTranscript(text string) (result failure, found bool) {
	if !hasAnyPrefix(text, "data:", "event:", "id:", "retry:", ":") {
		return failure{}, false
	}
	events := responses.NewEventReader(strings.NewReader(asStream(text)))
	for {
		event, err := events.Next()
		if err != nil {
			return result, found
		}
		f, failed := failureInEvent(event)
		if !failed {
			continue
		}
		if f.responseID == "" && found {
			f.responseID = result.responseID
			f.responseStatus = result.responseStatus
		}
		if f.layers.merged() != (layer{}) {
			return f, true
		}
		result = f
		found = true
	}
}

// asStream undoes what pasting does to a transcript: it removes the white space
// around each line, and ends the last event, which may have been cut off.
func asStream(transcript string) string {
	var stream strings.Builder
	stream.Grow(len(transcript) + len("\n\n"))
	for line := range strings.Lines(transcript) {
		stream.WriteString(strings.TrimSpace(line))
		stream.WriteByte('\n')
	}
	stream.WriteByte('\n')
	return stream.String()
}

// failureInEvent is readFailure, except that an event named "error" is a
// failure whatever its data holds.
func failureInEvent(event *responses.Event) (failure, bool) {
	data := string(bytes.TrimSpace(event.Data)) // a copy: the reader reuses its buffer
	if f, failed := readFailure(data); failed {
		return f, true
	}
	if string(bytes.TrimSpace(event.Name)) == responses.EventError {
		return failure{event: responses.EventError, layers: unwrapBody(data)}, true
	}
	return failure{}, false
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(s, prefix) {
			return true
		}
	}
	return false
}
