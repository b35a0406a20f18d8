package paste

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/internal/apierror"
)

// isOurs reports whether an object is a line of turnmend's log, or one of its diagnostics.
func (o object) isOurs() bool {
	if o.get("msg").value == "unreadable request" {
		return true
	}
	return o.has("request_id") && o.has("kind") && o.has("outcome", "reason", "compaction_failure", "error_code") ||
		o.has("rejections") && o.has("msg", "outcome", "request_id")
}

// ourLine adds the error that a line of ours names. It has no provider's message to classify.
func (s *search) ourLine(o object) {
	find := Find{Rejection: rejection.Rejection{Item: -1}}
	rejected := o
	if o.has("rejections") {
		rejected = lastRejection(o.get("rejections").value)
	}
	code := o.get("error").value
	if failure := o.get("compaction_failure").value; failure != "" {
		code = "compaction_" + failure
	}
	// A diagnostic's code is the provider's if it has a reason, but for this one.
	if given := o.get("error_code").value; given == "silent_truncation" || given != "" && !o.has("reason") {
		code = given
	}
	own, isOwn := apierror.Lookup(code)
	switch {
	case isOwn:
		find.Own = own
		find.Status = statusIn(o.get("status"))
	case rejected.has("reason"):
		find.Reason = rejection.Reason(rejected.get("reason").value).Entry().Reason
		find.Status = statusIn(rejected.get("status"))
		find.Fingerprint = fingerprint.FindString(rejected.get("fingerprint").value)
		find.Item = itemIndex(rejected.get("item_index").value)
		find.Healed = o.get("outcome").value == "healed"
	default:
		return
	}
	w := envelope
	if find.Healed {
		w = errorText // a failure on another line is what the reader is after
	}
	s.candidates = append(s.candidates, candidate{weight: w, record: s.record, logged: &find})
}

var (
	fingerprint = regexp.MustCompile(`^[0-9a-f]{8}$`)
	// emptyMember is one that Go prints with no value, in the text format: {Code: Type: Action:relayed}.
	emptyMember = regexp.MustCompile(`\b[A-Z]\w+:(?: |$)`)
)

// lastRejection returns the last of a line's rejections, which is the one that the client got.
func lastRejection(list string) object {
	last := "{"
	for f := range fields(strings.TrimPrefix(list, "[")) {
		if f.form == grouped {
			last = f.value
		}
	}
	return readObject(emptyMember.ReplaceAllString(head(last[1:], 4<<10), ""))
}

func itemIndex(digits string) int {
	index, err := strconv.Atoi(digits)
	if err != nil || index < 0 {
		return -1
	}
	return index
}

// ownError recognises an error that a client got from turnmend itself, or returns nil.
func ownError(r rejection.Rejection) *apierror.Error {
	_, message, isOurs := strings.Cut(r.Message, "turnmend: ")
	// SDKs often print no code, and a broken stream's is always server_error.
	if entry, ok := apierror.Recognize(message); ok && (r.Code == "" || r.Code == "server_error") {
		return entry
	}
	if entry, ok := apierror.Lookup(r.Code); ok && (isOurs || r.Reason == rejection.Unknown && r.Message == "") {
		return entry
	}
	return nil
}
