package faults

import "strings"

// phrases tell an error by its message, for clients that print no code. The first that matches wins.
var phrases = [...]struct{ words, code string }{
	{"The upstream cannot be reached", "upstream_unreachable"},
	{"The upstream's certificate is not trusted", "upstream_tls"},
	{"The upstream sent nothing for too long", "upstream_timeout"},
	{"Connecting to the upstream timed out", "upstream_timeout"},
	{"The upstream dropped the call", "upstream_dropped"},
	{"The upstream's stream ended before", "stream_cut"},
	{"The model's last call is unfinished", "call_cut"},
	{"The upstream's reply could not be read", "bad_reply"},
	{"The upstream's reply is over", "reply_too_large"},
	{"The upstream sent an event of over", "event_too_large"},

	{"The history cannot be restored: ", "invalid_compaction_item"},
	{"restored, since the response", "previous_response_not_found"},
	{"restored, since the item", "item_not_found"},
	{"has no lasting key to seal", "no_sealing_key"},
	{"cannot see a history that is behind", "history_on_server"},
	{"exceeds the context window", "context_length_exceeded"},
	{"This provider keeps no history", "previous_response_unsupported"},
	{"was encrypted by OpenAI", "unsupported_item_type"},
	{"requires tools that the request does not offer", "missing_required_tools"},
	{"The store of kept responses cannot be reached", "store_unavailable"},

	{"nothing more can be taken out", "compaction_no_gain"},
	{"summary was empty or too short", "compaction_empty"},
	{"summary was cut short", "compaction_incomplete"},
	{"in place of writing a summary", "compaction_tool_call"},
	{"rejected the summary request", "compaction_rejected"},
	{"not available for the summary request", "compaction_unreachable"},
	{"the summary is still being written", "compaction_still_at_work"},
	{"another replica is compacting", "compaction_claim_held"},
	{"the claim on this history was lost", "compaction_claim_lost"},
	{"the store cannot be reached", "compaction_store_error"},
	{"too many histories are being compacted", "compaction_busy"},
	{"turnmend is shutting down", "compaction_shutdown"},
	{"turnmend failed on this history", "compaction_internal"},

	{"No upstream has a prefix", "no_upstream"},
	{"Too many large requests are in flight", "too_many_bodies"},
	{"The body is over the limit", "request_too_large"},
	{"The proxy is shutting down", "shutting_down"},
	{"turnmend failed on this request", "internal_error"},
	{"The request's headers are over", "headers_too_large"},
	{"The request arrived too slowly", "request_timeout"},
	{"The request cannot be read", "invalid_json"},
	{"The Content-Encoding must be", "unsupported_encoding"},
	{"not served over a WebSocket here", "websocket_unsupported"},
}

// Recognize returns the entry of one of our errors, given its message. It knows
// those that a working client can meet, and not every refusal of a malformed request.
func Recognize(message string) (Entry, bool) {
	for _, phrase := range phrases {
		if strings.Contains(message, phrase.words) {
			return Lookup(phrase.code)
		}
	}
	return Entry{}, false
}
