package websocket

import (
	"encoding/json"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

const maxHeaderValue = 64 << 10

// inMessages are the request headers that Codex puts in each message's client_metadata, by their keys there.
var inMessages = map[string]string{
	"x-codex-turn-metadata": "X-Codex-Turn-Metadata",
	"x-codex-window-id":     "X-Codex-Window-Id",
	"x-codex-turn-state":    "X-Codex-Turn-State",
	"ws_request_header_x_openai_internal_codex_responses_lite": "X-Openai-Internal-Codex-Responses-Lite",
}

// Header returns the headers that the message would have had as a POST, given the handshake's.
func (m *Message) Header(handshake http.Header) http.Header {
	header := handshake.Clone()
	for name := range header {
		// An idempotency key stands for one request, and a handshake for many.
		if strings.HasPrefix(name, "Sec-Websocket-") || strings.HasSuffix(name, "Idempotency-Key") {
			delete(header, name)
		}
	}
	dropSocketBeta(header)
	header.Set("Accept", "text/event-stream")
	metadata := m.Request.Get("client_metadata")
	for key, name := range inMessages {
		header.Del(name) // the handshake's copy is stale
		if value := metadata.Get(key).Str(); isHeaderValue(value) {
			header.Set(name, strings.Clone(value))
		}
	}
	joinTrace(header, metadata)
	return header
}

// joinTrace puts a message's own trace, if it has one, in the place of the handshake's.
func joinTrace(header http.Header, metadata responses.Value) {
	parent := metadata.Get("ws_request_header_traceparent").Str()
	if !isHeaderValue(parent) {
		return
	}
	header.Set("Traceparent", strings.Clone(parent))
	header.Del("Tracestate")
	if state := metadata.Get("ws_request_header_tracestate").Str(); isHeaderValue(state) {
		header.Set("Tracestate", strings.Clone(state))
	}
}

func isHeaderValue(text string) bool {
	return text != "" && len(text) <= maxHeaderValue && !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r == 0x7f })
}

func dropSocketBeta(header http.Header) {
	const name = "Openai-Beta"
	var others []string
	for beta := range strings.SplitSeq(strings.Join(header[name], ","), ",") {
		beta = strings.TrimSpace(beta)
		if beta != "" && !strings.HasPrefix(beta, "responses_websockets") {
			others = append(others, beta)
		}
	}
	header.Del(name)
	if len(others) > 0 {
		header.Set(name, strings.Join(others, ", "))
	}
}

// frameHeaders are a reply's headers as a frame has them, with names in lower case.
type frameHeaders map[string]string

// JSON returns the headers as an object.
func (h frameHeaders) JSON() string {
	text, _ := json.Marshal(h) // strings always can be
	return string(text)
}

// shownPrefixes start the names of a provider's headers that clients act on or log.
var shownPrefixes = []string{"Retry-After", "X-Should-Retry", "X-Ratelimit-", "X-Request-Id", "Cf-Ray", "Openai-Model", "X-Codex-"}

func shownHeaders(providers, ours http.Header) frameHeaders {
	shown := frameHeaders{}
	for name := range providers {
		if slices.ContainsFunc(shownPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			shown[strings.ToLower(name)] = providers.Get(name)
		}
	}
	for name := range ours {
		shown[strings.ToLower(name)] = ours.Get(name)
	}
	return shown
}

// codexEvents returns the events from which Codex reads what HTTP tells it in a reply's headers.
func codexEvents(header http.Header) []*responses.Event {
	var events []*responses.Event
	for _, carrier := range [...]struct{ event, header string }{{"response.metadata", "x-codex-turn-state"}, {"codex.response.metadata", "x-models-etag"}} {
		if value := header.Get(carrier.header); value != "" {
			events = append(events, responses.NewEvent(carrier.event).Raw("headers", frameHeaders{carrier.header: value}.JSON()))
		}
	}
	windows := responses.NewObject()
	for _, name := range [...]string{"primary", "secondary"} {
		windows.Raw(name, rateLimitWindow(header, "x-codex-"+name))
	}
	if windows.Changed() {
		events = append(events, responses.NewEvent("codex.rate_limits").Raw("rate_limits", windows.String()))
	}
	return events
}

// rateLimitWindow returns the JSON of the limit whose headers have a prefix, or "".
func rateLimitWindow(header http.Header, prefix string) string {
	used, err := strconv.ParseFloat(header.Get(prefix+"-used-percent"), 64)
	if err != nil || math.IsNaN(used) || math.IsInf(used, 0) {
		return ""
	}
	integer := func(suffix string) string {
		n, err := strconv.ParseInt(header.Get(prefix+suffix), 10, 64)
		if err != nil {
			return "null"
		}
		return strconv.FormatInt(n, 10)
	}
	window := responses.NewObject().Raw("used_percent", strconv.FormatFloat(used, 'f', -1, 64))
	return window.Raw("window_minutes", integer("-window-minutes")).Raw("reset_at", integer("-reset-at")).String()
}
