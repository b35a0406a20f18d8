// Package heal finds a remedy in a provider's rejection, and remembers those
// that worked so that the next turn does not fail first.
package heal

import (
	"regexp"
	"slices"
	"strings"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

// Remedy returns what may mend a request that was rejected, without changing
// what it means. The caller finds out whether that changes anything at all.
func Remedy(r diagnostics.Rejection, sent *responses.Request) sanitize.Remedy {
	var remedy sanitize.Remedy
	switch r.Reason {
	// The provider names one id or blob, but whatever spoilt it spoilt its
	// neighbours, and a turn has only three sends: all that are there go.
	case diagnostics.MissingRequiredReasoningItem, diagnostics.ReasoningWithoutFollowingItem, diagnostics.InvalidItemID,
		diagnostics.ItemNotFound, diagnostics.ItemNotPersisted, diagnostics.ItemFromOtherAccount, diagnostics.DuplicateItem:
		remedy.IDs = marks(sent, func(it *responses.Item) string { return it.ID })
	case diagnostics.InvalidEncryptedContent:
		remedy.Blobs = marks(sent, (*responses.Item).Blob)
	case diagnostics.MissingToolOutput, diagnostics.OrphanToolOutput:
		remedy = pairRemedy(r, sent)
	case diagnostics.UnknownItemField:
		remedy.Fields = unknownFields(r, sent)
	case diagnostics.InvalidAttachment:
		remedy.Attachments = unreadableAttachments(r, sent)
	case diagnostics.UnsupportedParameter:
		remedy = hintRemedy(r, sent)
	}
	remedy.Quirks = append(remedy.Quirks, quirks(r, sent)...)
	return remedy
}

// Invalid reports whether a rejection finds fault with what the request says,
// so that an edit of ours could be its cause.
func Invalid(r diagnostics.Rejection) bool {
	switch r.Reason {
	case diagnostics.ContextLengthExceeded, diagnostics.RequestTooLarge, diagnostics.ContentPolicy, diagnostics.ModelNotFound,
		diagnostics.Authentication, diagnostics.PermissionDenied, diagnostics.QuotaExceeded, diagnostics.RateLimit,
		diagnostics.Overloaded, diagnostics.ProviderError, diagnostics.PreviousResponseNotFound, diagnostics.PreviousResponseUnsupported:
		return false
	case diagnostics.Unknown:
		inStream := r.Status == 200 && (strings.Contains(r.Type, "invalid") || strings.Contains(r.Code, "invalid") || r.Code == "400")
		return r.Status == 400 || r.Status == 422 || inStream
	}
	return r.Status != 429 && r.Status < 500
}

// Blamed returns the item of the sent request that a rejection points at, or nil.
func Blamed(r diagnostics.Rejection, sent *responses.Request) *responses.Item {
	items := sent.Items()
	if r.Item >= 0 && r.Item < len(items) {
		return items[r.Item]
	}
	for _, it := range items {
		if r.ItemID != "" && (it.ID == r.ItemID || it.CallID == r.ItemID) {
			return it
		}
	}
	return nil
}

func marks(sent *responses.Request, text func(*responses.Item) string) sanitize.Marks {
	texts := make([]string, 0, len(sent.Items()))
	for _, it := range sent.Items() {
		texts = append(texts, text(it))
	}
	return sanitize.NewMarks(texts...)
}

// pairRemedy answers a provider that does not hold a partner which we had assumed it did.
func pairRemedy(r diagnostics.Rejection, sent *responses.Request) sanitize.Remedy {
	named := func(it *responses.Item) bool { return it.CallID != "" && it.CallID == r.ItemID }
	switch inRequest := slices.ContainsFunc(sent.Items(), named); {
	case r.Reason == diagnostics.OrphanToolOutput && inRequest:
		return sanitize.Remedy{Calls: sanitize.NewMarks(r.ItemID)} // other outputs' calls may be on the server
	case r.Reason == diagnostics.OrphanToolOutput:
		return sanitize.Remedy{Calls: marks(sent, func(it *responses.Item) string { return it.CallID })}
	case slices.ContainsFunc(sent.Items(), func(it *responses.Item) bool { return named(it) && it.IsOutput() }):
		return sanitize.Remedy{Quirks: []responses.Quirk{responses.NeedsAdjacentOutputs}}
	case !inRequest && sent.HistoryOnServer() && strings.Contains(r.Message, "function call"):
		return sanitize.Remedy{ServerCall: r.ItemID}
	}
	return sanitize.Remedy{Calls: marks(sent, func(it *responses.Item) string {
		if it.IsCall() {
			return it.CallID
		}
		return ""
	})}
}

// echoedFields are what clients are known to send back though providers do not
// take them. They often come together, so the first rejection removes them all.
var echoedFields = []string{
	"created_by", "metadata", "parsed", "content.parsed", "parsed_arguments", "reasoning_content",
	"internal_chat_message_metadata_passthrough",
}

// meaningfulFields hold what an item says, or link it to another.
var meaningfulFields = []string{
	"type", "role", "content", "call_id", "name", "namespace", "actions", "code", "result", "encrypted_content",
	"approval_request_id", "approve", "tools", "caller", "text", "refusal", "image_url", "file_id", "file_data", "file_url",
}

var fieldName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]{0,63}$`)

func unknownFields(r diagnostics.Rejection, sent *responses.Request) []sanitize.Field {
	var steps []string
	for step := range strings.SplitSeq(r.Field, ".") {
		if fieldName.MatchString(step) {
			steps = append(steps, step)
		} else if strings.Trim(step, "0123456789") != "" {
			return nil
		}
	}
	var fields []sanitize.Field
	add := func(it *responses.Item, path string) {
		if field := (sanitize.Field{Type: it.Type, Path: path}); len(fields) < 32 && fieldName.MatchString(it.Type) && !slices.Contains(fields, field) {
			field.Type = strings.Clone(field.Type)
			fields = append(fields, field)
		}
	}
	blamed := Blamed(r, sent)
	for _, it := range sent.Items() {
		if len(steps) > 0 && (blamed == nil || it == blamed) && holds(it.Value, steps) && expendable(it, steps) {
			add(it, strings.Join(steps, "."))
		}
	}
	if len(fields) == 0 {
		return nil
	}
	for _, it := range sent.Items() {
		for _, path := range echoedFields {
			if holds(it.Value, strings.Split(path, ".")) {
				add(it, path)
			}
		}
		if it.Type == responses.Reasoning && it.Get("status").Exists() {
			add(it, "status")
		}
	}
	// One SDK helper adds both of these, and a later turn would show the other.
	if parsed := []sanitize.Field{{Type: responses.FunctionCall, Path: "parsed_arguments"}, {Type: responses.Message, Path: "content.parsed"}}; slices.Contains(parsed, fields[0]) {
		for _, field := range parsed {
			if !slices.Contains(fields, field) {
				fields = append(fields, field)
			}
		}
	}
	return fields
}

// holds reports whether a path, which passes through arrays, leads to a value.
func holds(v responses.Value, steps []string) bool {
	if len(steps) == 0 || !v.Exists() {
		return v.Exists()
	}
	if !v.IsArray() {
		return holds(v.Get(steps[0]), steps[1:])
	}
	for element := range v.All() {
		if holds(element, steps) {
			return true
		}
	}
	return false
}

// expendable reports whether an item means the same without a field.
func expendable(it *responses.Item, steps []string) bool {
	last := steps[len(steps)-1]
	switch {
	case it.Type == responses.Reasoning:
		return last != "type"
	case len(steps) > 1:
		return !slices.Contains(meaningfulFields, last) && (steps[0] != it.Kind.Payload || it.Get(steps[0]).IsArray())
	case last == "id":
		return it.Detachable()
	case last == "action":
		return it.Type != responses.ComputerCall && it.Kind.Payload != last
	case last == "name":
		return it.Kind.Call != "" && it.CallID != ""
	}
	return last != it.Kind.Payload && !slices.Contains(meaningfulFields, last)
}

// unreadableAttachments returns the attachment that the provider names, or
// else those that are no whole picture.
func unreadableAttachments(r diagnostics.Rejection, sent *responses.Request) sanitize.Marks {
	items := sent.Items()
	if blamed := Blamed(r, sent); blamed != nil {
		items = []*responses.Item{blamed}
	}
	var all, broken []string
	for _, it := range items {
		for _, url := range sanitize.Attachments(it) {
			if all = append(all, url); brokenImage(url) {
				broken = append(broken, url)
			}
		}
	}
	if len(broken) == 0 && len(all) == 1 && r.Item >= 0 {
		return sanitize.NewMarks(all...)
	}
	return sanitize.NewMarks(broken...)
}
