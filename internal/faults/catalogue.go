package faults

var catalogue = [...]Entry{
	// The upstream.
	{
		Code: "upstream_unreachable", Status: 502, Party: Provider,
		Cause: "No connection to the upstream could be made.",
		Fix:   "Check DNS, egress rules and the upstream's `url`, and that the server is running.",
	},
	{
		Code: "upstream_tls", Status: 502, Party: Operator,
		Cause: "The upstream's certificate is not trusted.",
		Fix:   "Check its certificate. For a private CA, set `upstream_ca`.",
	},
	{
		Code: "upstream_timeout", Status: 504, Party: Provider,
		Cause: "The upstream took too long to connect, to answer or to send more.",
		Fix:   "Check the provider's status page. If it is slow by nature, raise `connect_timeout`, `header_timeout` or `idle_timeout`.",
	},
	{
		Code: "upstream_dropped", Status: 502, Party: Provider,
		Cause: "The upstream closed the connection before it answered, or did not answer in HTTP.",
		Fix:   "Check the provider's status page, and the scheme and port in `url`. Drops after a fixed time come from a gateway's idle timeout.",
	},
	{
		Code: "stream_cut", Status: 502, Party: Provider,
		Cause: "The upstream's stream ended before the response did.",
		Fix:   "Check the provider's status page. Cuts after a fixed time come from a gateway's idle timeout.",
	},
	{
		Code: "call_cut", Status: 502, Party: Client,
		Cause: "The model's last call is unfinished, probably because it ran out of output tokens.",
		Fix:   "Raise `max_output_tokens`, or the server's own limit.",
	},
	{
		Code: "bad_reply", Status: 502, Party: Provider,
		Cause: "The upstream's reply could not be read.",
		Fix:   "Check that `url` names a Responses endpoint, and that no gateway changes its replies.",
	},
	{
		Code: "reply_too_large", Status: 502, Party: Provider,
		Cause: "A reply that had to be held whole is over 32 MiB.",
		Fix:   "Ask for a stream, or for less output, such as fewer images.",
	},
	{
		Code: "event_too_large", Status: 502, Party: Provider,
		Cause: "One event of the upstream's stream is over 32 MiB.",
		Fix:   "Ask for less output, such as fewer or smaller images.",
	},
	{
		Code: "silent_truncation", Status: 200, Party: Operator,
		Cause: "The server's token counts stopped growing while the history grew, so it answers from a part of the history. Only a diagnostic has this code: the client got its answer.",
		Fix:   "Set `context_window` to what the server really takes, or start the server with a larger context.",
	},

	// The history.
	{
		Code: "invalid_compaction_item", Status: 400, Party: Operator,
		Cause: "A compaction item that turnmend sealed does not open. Most often the key that sealed it is missing; or else a replica was rolled back, or the client changed the item.",
		Fix:   "Put the key back in `TURNMEND_KEYS` or `TURNMEND_KEYS_FILE` on every replica, or restore the store's key file: the conversation then goes on whole. If the message names a newer version, upgrade. If it says that the item was changed, have the client send it as it came.",
	},
	{
		Code: "no_sealing_key", Status: 400, Party: Operator,
		Cause: "A client asked for compaction that the provider lacks, and turnmend has no lasting key to seal an item with.",
		Fix:   "Set `TURNMEND_KEYS`, or use a store in a directory.",
	},
	{
		Code: "history_on_server", Status: 400, Party: Client,
		Cause: "A client asked for compaction that the provider lacks, of a history that only the provider holds.",
		Fix:   "Send the history in `input`, or switch `keep_responses` on.",
	},
	{
		Code: "context_length_exceeded", Status: 400, Party: Client,
		Cause: "The history is close to `max_body`, or it could not be compacted for a server that would silently drop a part of it.",
		Fix:   "Have the client compact; many do so on this code. Or raise `max_body`, or put right what stops the compaction.",
	},
	{
		Code: "previous_response_not_found", Status: 400, Party: Operator,
		Cause: "The kept response that the request names has expired, was deleted, or was sent with `store` set to false.",
		Fix:   "After restarts or with replicas, use `keep_responses: store`. Otherwise raise `responses_size`, or have the client send its whole history.",
	},
	{
		Code: "item_not_found", Status: 404, Party: Operator,
		Cause: "The kept item that an `item_reference` names has expired, was deleted, or was sent with `store` set to false.",
		Fix:   "After restarts or with replicas, use `keep_responses: store`. Otherwise raise `responses_size`, or have the client send items in full.",
	},
	{
		Code: "response_not_found", Status: 404, Party: Client,
		Cause: "The response that was asked for by its id is not kept.",
		Fix:   "Check the id and the API key. To keep responses over restarts, use `keep_responses: store`.",
	},
	{
		Code: "previous_response_unsupported", Status: 400, Party: Operator,
		Cause: "The request names a history on the server, and this provider would answer without it.",
		Fix:   "Switch `keep_responses` on, or have the client send its whole history. A `conversation` is never kept.",
	},
	{
		Code: "unsupported_item_type", Status: 400, Party: Client,
		Cause: "An `agent_message` was encrypted by OpenAI, so this provider's model cannot read it.",
		Fix:   "Run both agents on one provider.",
	},
	{
		Code: "missing_required_tools", Status: 400, Party: Client,
		Cause: "The request does not offer a tool that `require_tools` lists.",
		Fix:   "Mend the client: without the tool, the model would invent its data.",
	},
	{
		Code: "store_unavailable", Status: 503, Party: Operator,
		Cause: "The store of kept responses cannot be reached.",
		Fix:   "Find the store's message in the log. When the store is back, turnmend needs no restart.",
	},

	// A compaction that a turn needed.
	{
		Code: "compaction_no_gain", Status: 502, Party: Client,
		Cause: "The history must be compacted, but nothing more can be taken out of it.",
		Fix:   "Shorten the instructions, the tools or the newest message, or use a model with a larger window.",
	},
	{
		Code: "compaction_empty", Status: 502, Party: Operator,
		Cause: "The model's summary was empty or too short.",
		Fix:   "Check `profile`, or set `summary_model`.",
	},
	{
		Code: "compaction_incomplete", Status: 502, Party: Operator,
		Cause: "The model's summary was cut short.",
		Fix:   "Raise the server's output limit, or set `summary_model`.",
	},
	{
		Code: "compaction_tool_call", Status: 502, Party: Operator,
		Cause: "The model called a tool in place of writing a summary.",
		Fix:   "Check `profile`, or set `summary_model`.",
	},
	{
		Code: "compaction_rejected", Status: 502, Party: Operator,
		Cause: "The provider rejected the summary request.",
		Fix:   "Find the `reason` in the diagnostics whose `kind` is `own_summary`. The client's key must be able to use `summary_model`.",
	},
	{
		Code: "compaction_unreachable", Status: 503, Party: Provider,
		Cause: "The provider was not available for the summary request.",
		Fix:   "Try again. If it lasts, check the provider's status page and your rate limits.",
	},
	{
		Code: "compaction_still_at_work", Status: 503, Party: Provider,
		Cause: "The turn waited 240 s, and the summary is still being written.",
		Fix:   "Try again: the summary goes on. If it recurs, lower `compaction.start` or choose a faster `summary_model`.",
	},
	{
		Code: "compaction_claim_held", Status: 503, Party: Operator,
		Cause: "Another replica is compacting this history.",
		Fix:   "Try again. If it recurs, choose a faster `summary_model`.",
	},
	{
		Code: "compaction_claim_lost", Status: 503, Party: Operator,
		Cause: "The claim on this history lapsed before its summary was stored.",
		Fix:   "Try again, and look for the store's errors in the log.",
	},
	{
		Code: "compaction_store_error", Status: 503, Party: Operator,
		Cause: "The history needs a checkpoint, and the store cannot be reached.",
		Fix:   "Find the store's message in the log. When the store is back, turnmend needs no restart.",
	},
	{
		Code: "compaction_busy", Status: 503, Party: Operator,
		Cause: "Too many histories are being compacted at once.",
		Fix:   "Try again. If it lasts, add replicas.",
	},
	{
		Code: "compaction_shutdown", Status: 503, Party: Operator,
		Cause: "The replica was stopped while it compacted the history.",
		Fix:   "Try again. If every deploy causes it, raise `drain_timeout`.",
	},
	{
		Code: "compaction_internal", Status: 502, Party: Turnmend,
		Cause: "turnmend failed on this history.",
		Fix:   "Report it, with the stack from the log.",
	},

	// The proxy.
	{
		Code: "no_upstream", Status: 404, Party: Operator,
		Cause: "No upstream has a prefix that matches the request's path.",
		Fix:   "Check the client's base URL against each upstream's `prefix`.",
	},
	{
		Code: "too_many_bodies", Status: 503, Party: Operator,
		Cause: "The bodies in flight fill the body budget.",
		Fix:   "Add replicas, or raise `body_budget` together with the memory.",
	},
	{
		Code: "shutting_down", Status: 503, Party: Operator,
		Cause: "The replica was stopped before the request ended.",
		Fix:   "Try again. If every deploy causes it, raise `drain_timeout`.",
	},
	{
		Code: "internal_error", Status: 500, Party: Turnmend,
		Cause: "turnmend failed on this request.",
		Fix:   "Report it, with the stack from the log's `panic` line.",
	},
	{
		Code: "server_error", Party: Provider,
		Cause: "A stream broke after it had begun. Its last events carry this code, since clients retry on it.",
		Fix:   "Try again. The message gives the cause, and the log line's `error` gives its code.",
	},

	// The request.
	{
		Code: "request_too_large", Status: 413, Party: Client,
		Cause: "The body is over `max_body`, or has too many items or values.",
		Fix:   "Have the client compact, or raise `max_body`.",
	},
	{
		Code: "headers_too_large", Status: 431, Party: Client,
		Cause: "The request's headers are over 64 KiB.",
		Fix:   "Send fewer or shorter headers.",
	},
	{
		Code: "request_timeout", Status: 408, Party: Client,
		Cause: "The request arrived too slowly.",
		Fix:   "Check the client and its network, or raise `client_timeout`.",
	},
	{
		Code: "invalid_json", Status: 400, Party: Client,
		Cause: "The body is not a JSON object, is nested too deeply, or repeats a key.",
		Fix:   "Run `turnmend check` on the body: it says what is wrong.",
	},
	{
		Code: "invalid_http", Status: 400, Party: Client,
		Cause: "The request is not valid HTTP/1.1, or its body was cut short.",
		Fix:   "Check the client, and that it uses neither TLS nor HTTP/2 on this port.",
	},
	{
		Code: "invalid_path", Status: 400, Party: Client,
		Cause: "The path is badly encoded, or holds a `..` segment.",
		Fix:   "Correct the client's base URL.",
	},
	{
		Code: "invalid_query", Status: 400, Party: Client,
		Cause: "The query of a request for a kept response cannot be served.",
		Fix:   "Correct the parameter that the message names. A kept response cannot be streamed again.",
	},
	{
		Code: "invalid_header", Status: 400, Party: Client,
		Cause: "An `X-Turnmend-*` header has a wrong value, or is not for this route.",
		Fix:   "Correct the header that the message names.",
	},
	{
		Code: "unsupported_encoding", Status: 400, Party: Client,
		Cause: "The body's `Content-Encoding` is not one that turnmend reads.",
		Fix:   "Use gzip, deflate, zstd or none.",
	},
	{
		Code: "invalid_encoding", Status: 400, Party: Client,
		Cause: "The body is not what its `Content-Encoding` says.",
		Fix:   "Correct the header, or the client's compression.",
	},
	{
		Code: "missing_required_parameter", Status: 400, Party: Client,
		Cause: "A compaction request that turnmend must answer has no `model`.",
		Fix:   "Send `model`.",
	},

	// A WebSocket.
	{
		Code: "websocket_unsupported", Status: 426, Party: Operator,
		Cause: "Sockets are refused in report mode, with `no_websocket`, in a dry run and with an AWS signature.",
		Fix:   "Nothing, if the client then uses HTTP. Otherwise turn WebSocket off in the client.",
	},
	{
		Code: "invalid_handshake", Status: 400, Party: Client,
		Cause: "The WebSocket handshake is malformed. One from a web page of another origin gets status 403.",
		Fix:   "Check that each load balancer passes the upgrade's headers on.",
	},
	{
		Code: "unsupported_message_type", Status: 400, Party: Client,
		Cause: "A message's `type` is not one that turnmend serves.",
		Fix:   "Send `response.create` or `response.interrupt`.",
	},
	{
		Code: "unsupported_parameter", Status: 400, Party: Client,
		Cause: "`background` cannot be used on a socket.",
		Fix:   "Send the request as a POST.",
	},
	{
		Code: "invalid_type", Status: 400, Party: Client,
		Cause: "A message's `generate` is not a boolean.",
		Fix:   "Send true or false, or leave it out.",
	},
	{
		Code: "invalid_stream_id", Status: 400, Party: Client,
		Cause: "A message's `stream_id` is malformed.",
		Fix:   "Use 1 to 256 letters, digits, dots, hyphens and underscores.",
	},
	{
		Code: "websocket_stream_limit_reached", Status: 400, Party: Client,
		Cause: "The socket has used 32 values of `stream_id`.",
		Fix:   "Use one again, or open another socket.",
	},
	{
		Code: "too_many_responses", Status: 429, Party: Client,
		Cause: "Over 128 responses are open on one socket.",
		Fix:   "Wait for some to end, or open another socket.",
	},
	{
		Code: "steering_not_supported", Party: Client,
		Cause: "A response cannot be steered, since the upstream is called over HTTP.",
		Fix:   "Send the input with the next `response.create`.",
	},
}
