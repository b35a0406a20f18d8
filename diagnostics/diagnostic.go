package diagnostics

import (
	"log/slog"
	"regexp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/responses"
)

const (
	maxRecorded   = 256 // bytes of a string from outside, with truncatedMark
	maxIdentifier = 64
	truncatedMark = "…[truncated]"
)

// A Diagnostic is the record of a rejection, a failed compaction or an error of
// the proxy's own. It is bounded, and holds no conversation text, item id or
// provider message.
type Diagnostic struct {
	Time      time.Time `json:"time"`
	RequestID string    `json:"request_id"`
	Upstream  string    `json:"upstream"`
	Kind      Kind      `json:"kind"`
	Client    string    `json:"client,omitempty"`
	TraceID   string    `json:"trace_id,omitempty"`

	// A rejection has a Reason. A failed compaction has a CompactionFailure, which
	// is a [Compaction]'s outcome. The proxy's own error has an Outcome and a Code,
	// and a Reason too if it stands for a provider's.
	Outcome           Outcome          `json:"outcome,omitempty"`
	Reason            rejection.Reason `json:"reason,omitempty"`
	CompactionFailure string           `json:"compaction_failure,omitempty"`

	Status            int    `json:"status,omitempty"`
	ResponseStatus    string `json:"response_status,omitempty"`
	ResponseID        string `json:"response_id,omitempty"`
	Code              string `json:"error_code,omitempty"`
	Type              string `json:"error_type,omitempty"`
	ProviderRequestID string `json:"provider_request_id,omitempty"`
	Event             string `json:"event,omitempty"`
	Model             string `json:"model,omitempty"`
	ItemType          string `json:"item_type,omitempty"`
	ItemIndex         *int   `json:"item_index,omitempty"` // in the client's request
	Fingerprint       string `json:"fingerprint,omitempty"`
	Action            Action `json:"action,omitempty"`
}

// Context is what the proxy knows about a rejected request.
type Context struct {
	RequestID, Upstream                string
	Kind                               Kind
	Model, ProviderRequestID, ItemType string
	ItemIndex                          int // in the client's request; -1 if no item is blamed
	Action                             Action
	Client, TraceID                    string
}

// NewDiagnostic makes the record of a rejection. Names that are not
// identifiers are left out, other strings are cut to 256 bytes, and none
// shares memory with the arguments.
func NewDiagnostic(r rejection.Rejection, c Context) Diagnostic {
	d := Diagnostic{
		Time:              time.Now().UTC(),
		RequestID:         Printable(c.RequestID),
		Upstream:          Printable(c.Upstream),
		Kind:              Kind(kindLabel.fold(string(c.Kind))),
		Client:            Printable(c.Client),
		TraceID:           identifier(c.TraceID),
		Reason:            r.Reason.Entry().Reason,
		Status:            r.Status,
		ResponseStatus:    identifier(r.ResponseStatus),
		ResponseID:        opaqueID(r.ResponseID),
		Code:              identifier(r.Code),
		Type:              identifier(r.Type),
		ProviderRequestID: Printable(c.ProviderRequestID),
		Event:             identifier(r.Event),
		Model:             Printable(c.Model),
		ItemType:          identifier(c.ItemType),
		Fingerprint:       identifier(r.Fingerprint),
		Action:            Action(identifier(string(c.Action))),
	}
	if c.ItemIndex >= 0 {
		d.ItemIndex = new(c.ItemIndex)
	}
	return d
}

// LogValue gives the fields that are set, under their JSON names. The time is
// left to the log record.
func (d Diagnostic) LogValue() slog.Value {
	var attrs []slog.Attr
	text := func(key, value string) {
		if value != "" {
			attrs = append(attrs, slog.String(key, value))
		}
	}
	text("request_id", d.RequestID)
	text("upstream", d.Upstream)
	text("kind", string(d.Kind))
	text("client", d.Client)
	text("trace_id", d.TraceID)
	text("outcome", string(d.Outcome))
	text("reason", string(d.Reason))
	text("compaction_failure", d.CompactionFailure)
	if d.Status != 0 {
		attrs = append(attrs, slog.Int("status", d.Status))
	}
	text("response_status", d.ResponseStatus)
	text("response_id", d.ResponseID)
	text("error_code", d.Code)
	text("error_type", d.Type)
	text("provider_request_id", d.ProviderRequestID)
	text("event", d.Event)
	text("model", d.Model)
	text("item_type", d.ItemType)
	if d.ItemIndex != nil {
		attrs = append(attrs, slog.Int("item_index", *d.ItemIndex))
	}
	text("fingerprint", d.Fingerprint)
	text("action", string(d.Action))
	return slog.GroupValue(attrs...)
}

// Printable returns a copy of a text from outside that is fit to be recorded:
// it has at most 256 bytes, and nothing that cannot be printed.
func Printable(s string) string {
	printable := strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return utf8.RuneError
	}, responses.Head(s, maxRecorded+utf8.UTFMax))
	if len(printable) > maxRecorded {
		return responses.Head(printable, maxRecorded-len(truncatedMark)) + truncatedMark
	}
	return strings.Clone(printable)
}

// identifier returns a copy of s if it is an identifier, or else nothing: some
// providers put whole sentences where a code belongs.
func identifier(s string) string {
	if !isIdentifier(s) {
		return ""
	}
	return strings.Clone(s)
}

// opaqueID is like identifier for ids, which can be long and hold base64.
func opaqueID(s string) string {
	if strings.ContainsFunc(s, unicode.IsSpace) {
		return ""
	}
	return Printable(s)
}

var identifierPattern = regexp.MustCompile(`^[\w.-]+$`)

func isIdentifier(s string) bool { return len(s) <= maxIdentifier && identifierPattern.MatchString(s) }
