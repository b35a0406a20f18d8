package apierror

// Errors of the upstream.
var (
	UpstreamUnreachable = declare(Error{
		Code: "upstream_unreachable", Status: 502, Party: Provider,
		Message: "The upstream cannot be reached: %s.",
		Cause:   "No connection to the upstream could be made.",
		Fix:     "Check DNS, egress rules and the upstream's `url`, and that the server is running.",
	})
	UpstreamTLS = declare(Error{
		Code: "upstream_tls", Status: 502, Party: Operator,
		Message: "The upstream's certificate is not trusted: %s.",
		Cause:   "The upstream's certificate is not trusted.",
		Fix:     "Check its certificate. For a private CA, set `upstream_ca`.",
	})
	UpstreamTimeout = declare(Error{
		Code: "upstream_timeout", Status: 504, Party: Provider,
		Message: "The upstream sent nothing for too long.",
		Cause:   "The upstream took too long to connect, to answer or to send more.",
		Fix:     "Check the provider's status page. If it is slow by nature, raise `connect_timeout`, `header_timeout` or `idle_timeout`.",
	})
	ConnectTimeout  = UpstreamTimeout.variant("Connecting to the upstream timed out.")
	UpstreamDropped = declare(Error{
		Code: "upstream_dropped", Status: 502, Party: Provider,
		Message: "The upstream dropped the call, or did not answer in HTTP.",
		Cause:   "The upstream closed the connection before its answer was whole, or did not answer in HTTP.",
		Fix:     "Check the provider's status page, and the scheme and port in `url`. Drops after a fixed time come from a gateway's idle timeout.",
	})
	StreamCut = declare(Error{
		Code: "stream_cut", Status: 502, Party: Provider,
		Message: "The upstream's stream ended before the response did.",
		Cause:   "The upstream's stream ended before the response did.",
		Fix:     "Check the provider's status page. Cuts after a fixed time come from a gateway's idle timeout.",
	})
	CallCut = declare(Error{
		Code: "call_cut", Status: 502, Party: Client,
		Message: "The model's last call is unfinished, probably because it ran out of output tokens.",
		Cause:   "The model's last call is unfinished, probably because it ran out of output tokens.",
		Fix:     "Raise `max_output_tokens`, or the server's own limit.",
	})
	CallMissing = declare(Error{
		Code: "call_missing", Status: 502, Party: Operator,
		Message: "The model called no tool, though tool_choice demands a call.",
		Cause:   "This server ignores `tool_choice`, and its model answered without the call that was demanded.",
		Fix:     "Ask for the call in the prompt too, or use a server that enforces `tool_choice`.",
	})
	EmptyReply = declare(Error{
		Code: "empty_reply", Status: 502, Party: Provider,
		Message: "The upstream completed a response that has no output and no usage.",
		Cause:   "The upstream said that a response was complete, and gave neither output nor usage. A gateway does so when it has lost its own upstream.",
		Fix:     "Try again. If it lasts, check the gateway's log.",
	})
	HistoryCut = declare(Error{
		Code: "history_cut", Status: 502, Party: Provider,
		Message: "The upstream answered from only a part of the history. Try again, and it will be compacted first.",
		Cause:   "The reply's count of input tokens shows that the server left out a part of the history, and it was too late to send again.",
		Fix:     "Try again. If it recurs, set `context_window` to what the server really takes.",
	})
	BadReply = declare(Error{
		Code: "bad_reply", Status: 502, Party: Provider,
		Message: "The upstream's reply could not be read.",
		Cause:   "The upstream's reply could not be read.",
		Fix:     "Check that `url` names a Responses endpoint, and that no gateway changes its replies.",
	})
	ReplyTooLarge = declare(Error{
		Code: "reply_too_large", Status: 502, Party: Provider,
		Message: "The upstream's reply is over 32 MiB.",
		Cause:   "A reply that had to be held whole is over 32 MiB.",
		Fix:     "Ask for a stream, or for less output, such as fewer images.",
	})
	EventTooLarge = declare(Error{
		Code: "event_too_large", Status: 502, Party: Provider,
		Message: "The upstream sent an event of over 32 MiB.",
		Cause:   "One event of the upstream's stream is over 32 MiB.",
		Fix:     "Ask for less output, such as fewer or smaller images.",
	})
	SilentTruncation = declare(Error{
		Code: "silent_truncation", Status: 200, Party: Operator,
		Cause: "The server's token counts stopped growing while the history grew, so it answers from a part of the history. Only a diagnostic has this code: the client got its answer.",
		Fix:   "Set `context_window` to what the server really takes, or start the server with a larger context.",
	})
)

// Errors about the history.
var (
	InvalidCompactionItem = declare(Error{
		Code: "invalid_compaction_item", Status: 400, Party: Operator,
		Message: "The history cannot be restored: %s.",
		Cause:   "A compaction item that turnmend sealed does not open. Most often the key that sealed it is missing; or else a replica was rolled back, or the client changed the item.",
		Fix:     "Put the key back in `TURNMEND_KEYS` or `TURNMEND_KEYS_FILE` on every replica, or restore the store's key file: the conversation then goes on whole. If the message names a newer version, upgrade. If it says that the item was changed, have the client send it as it came.",
	})
	NoSealingKey = declare(Error{
		Code: "no_sealing_key", Status: 400, Party: Operator,
		Message: "This provider cannot compact, and turnmend has no lasting key to seal an item with. Set TURNMEND_KEYS, or use a store in a directory.",
		Cause:   "A client asked for compaction that the provider lacks, and turnmend has no lasting key to seal an item with.",
		Fix:     "Set `TURNMEND_KEYS`, or use a store in a directory.",
	})
	HistoryOnServer = declare(Error{
		Code: "history_on_server", Status: 400, Party: Client,
		Message: "This provider cannot compact, and turnmend cannot see a history that is behind `previous_response_id` or `conversation`. Send the history in `input`.",
		Cause:   "A client asked for compaction that the provider lacks, of a history that only the provider holds.",
		Fix:     "Send the history in `input`, or switch `keep_responses` on.",
	})
	ContextLengthExceeded = declare(Error{
		Code: "context_length_exceeded", Status: 400, Party: Client,
		Message: "The history exceeds the context window. %s",
		Cause:   "The history is close to `max_body`, or it could not be compacted for a server that would silently drop a part of it.",
		Fix:     "Have the client compact; many do so on this code. Or raise `max_body`, or put right what stops the compaction.",
	})
	CompactNow               = ContextLengthExceeded.variant("The history is close to the largest body that is accepted, and so exceeds the context window. Compact it.")
	PreviousResponseNotFound = declare(Error{
		Code: "previous_response_not_found", Status: 400, Party: Operator,
		Message: "The history cannot be restored, since the response %.100q was not found. It may have expired, been deleted, been lost in a restart or been sent with `store` set to false. Send the whole history in `input`.",
		Cause:   "The kept response that the request names has expired, was deleted, was lost in a restart, is on another replica, or was sent with `store` set to false.",
		Fix:     "After restarts or with replicas, use `keep_responses: store`. Otherwise raise `responses_size`, or have the client send its whole history.",
	})
	ItemNotFound = declare(Error{
		Code: "item_not_found", Status: 404, Party: Operator,
		Message: "The history cannot be restored, since the item %.100q was not found. It may have expired, been deleted, been lost in a restart or been sent with `store` set to false. Send the whole history in `input`.",
		Cause:   "The kept item that an `item_reference` names has expired, was deleted, was lost in a restart, is on another replica, or was sent with `store` set to false.",
		Fix:     "After restarts or with replicas, use `keep_responses: store`. Otherwise raise `responses_size`, or have the client send items in full.",
	})
	ResponseNotFound = declare(Error{
		Code: "response_not_found", Status: 404, Party: Client,
		Message: "The response %.100q was not found.",
		Cause:   "The response that was asked for by its id is not kept.",
		Fix:     "Check the id and the API key. To keep responses over restarts, use `keep_responses: store`.",
	})
	PreviousResponseUnsupported = declare(Error{
		Code: "previous_response_unsupported", Status: 400, Party: Operator,
		Message: "This provider keeps no history, and would answer without it. Send the whole history in `input`.",
		Cause:   "The request names a history on the server, and this provider would answer without it.",
		Fix:     "Switch `keep_responses` on, or have the client send its whole history. A `conversation` is never kept.",
	})
	EncryptedAgentMessage = declare(Error{
		Code: "unsupported_item_type", Status: 400, Party: Client,
		Message: "An `agent_message` was encrypted by OpenAI, so this provider's model cannot read it. Run both agents on one provider.",
		Cause:   "An `agent_message` was encrypted by OpenAI, so this provider's model cannot read it.",
		Fix:     "Run both agents on one provider.",
	})
	MissingRequiredTools = declare(Error{
		Code: "missing_required_tools", Status: 400, Party: Client,
		Message: "This upstream requires tools that the request does not offer: %s.",
		Cause:   "The request does not offer a tool that `require_tools` lists.",
		Fix:     "Mend the client: without the tool, the model would invent its data.",
	})
	ContextWouldBeLost = declare(Error{
		Code: "context_would_be_lost", Status: 400, Party: Operator,
		Message: "The model would answer without %s, so the request was not sent.",
		Cause:   "Every form of the request that could be sent would lose something that the model must read. This server cannot serve the request, or turnmend has a bug.",
		Fix:     "The message names what would be lost. Use a server that takes it, or leave it out; `drop_tools` allows a tool to go. If the server does take it, please report this.",
	})
	NotInChat = declare(Error{
		Code: "unsupported_by_chat", Status: 400, Party: Client,
		Message: "This upstream is reached through Chat Completions, which cannot carry %s.",
		Cause:   "The request holds something that Chat Completions has no form for, or that this provider would ignore there. Nothing was sent.",
		Fix:     "The message names it. Leave it out, send an image or a file as data, or use an upstream that serves `/responses`.",
	})
	StoreUnavailable = declare(Error{
		Code: "store_unavailable", Status: 503, Party: Operator, RetryAfter: 1,
		Message: "The store of kept responses cannot be reached.",
		Cause:   "The store of kept responses cannot be reached.",
		Fix:     "Find the store's message in the log. When the store is back, turnmend needs no restart.",
	})
)

// Errors of a compaction that a turn needed.
var (
	CompactionNoGain = declareCompaction(Error{
		Code: "compaction_no_gain", Status: 502, Party: Client,
		Message: "nothing more can be taken out of the history",
		Cause:   "The history must be compacted, but nothing more can be taken out of it.",
		Fix:     "Shorten the instructions, the tools or the newest message, or use a model with a larger window.",
	})
	CompactionEmpty = declareCompaction(Error{
		Code: "compaction_empty", Status: 502, Party: Operator,
		Message: "the model's summary was empty or too short",
		Cause:   "The model's summary was empty or too short.",
		Fix:     "Check that the status page shows the right kind of server, or set `summary_model`.",
	})
	CompactionIncomplete = declareCompaction(Error{
		Code: "compaction_incomplete", Status: 502, Party: Operator,
		Message: "the model's summary was cut short",
		Cause:   "The model's summary was cut short.",
		Fix:     "Raise the server's output limit, or set `summary_model`.",
	})
	CompactionToolCall = declareCompaction(Error{
		Code: "compaction_tool_call", Status: 502, Party: Operator,
		Message: "the model called a tool in place of writing a summary",
		Cause:   "The model called a tool in place of writing a summary.",
		Fix:     "Check that the status page shows the right kind of server, or set `summary_model`.",
	})
	CompactionWrongShape = declareCompaction(Error{
		Code: "compaction_wrong_shape", Status: 502, Party: Operator,
		Message: "the model's summary was not the notes that were asked for",
		Cause:   "The model's summary lacked the headings that were asked for, or repeated the request.",
		Fix:     "Raise the server's output limit, or set `summary_model`.",
	})
	CompactionRejected = declareCompaction(Error{
		Code: "compaction_rejected", Status: 502, Party: Operator,
		Message: "the provider rejected the summary request",
		Cause:   "The provider rejected the summary request.",
		Fix:     "Find the `reason` in the diagnostics whose `kind` is `own_summary`. The client's key must be able to use `summary_model`.",
	})
	CompactionUnreachable = declareCompaction(Error{
		Code: "compaction_unreachable", Status: 503, Party: Provider, RetryAfter: 5,
		Message: "the provider was not available for the summary request",
		Cause:   "The provider was not available for the summary request.",
		Fix:     "Try again. If it lasts, check the provider's status page and your rate limits.",
	})
	CompactionStillAtWork = declareCompaction(Error{
		Code: "compaction_still_at_work", Status: 503, Party: Provider, RetryAfter: 5,
		Message: "the summary is still being written",
		Cause:   "The turn waited 240 s, and the summary is still being written.",
		Fix:     "Try again: the summary goes on. If it recurs, lower `compaction.start` or choose a faster `summary_model`.",
	})
	CompactionClaimHeld = declareCompaction(Error{
		Code: "compaction_claim_held", Status: 503, Party: Operator, RetryAfter: 5,
		Message: "another replica is compacting this history",
		Cause:   "Another replica is compacting this history.",
		Fix:     "Try again. If it recurs, choose a faster `summary_model`.",
	})
	CompactionClaimLost = declareCompaction(Error{
		Code: "compaction_claim_lost", Status: 503, Party: Operator, RetryAfter: 5,
		Message: "the claim on this history was lost",
		Cause:   "The claim on this history lapsed before its summary was stored.",
		Fix:     "Try again, and look for the store's errors in the log.",
	})
	CompactionStoreError = declareCompaction(Error{
		Code: "compaction_store_error", Status: 503, Party: Operator, RetryAfter: 5,
		Message: "the store cannot be reached",
		Cause:   "The history needs a checkpoint, and the store cannot be reached.",
		Fix:     "Find the store's message in the log. When the store is back, turnmend needs no restart.",
	})
	CompactionBusy = declareCompaction(Error{
		Code: "compaction_busy", Status: 503, Party: Operator, RetryAfter: 5,
		Message: "too many histories are being compacted",
		Cause:   "Too many histories are being compacted at once.",
		Fix:     "Try again. If it lasts, add replicas.",
	})
	CompactionShutdown = declareCompaction(Error{
		Code: "compaction_shutdown", Status: 503, Party: Operator, RetryAfter: 5,
		Message: "turnmend is shutting down",
		Cause:   "The replica was stopped while it compacted the history.",
		Fix:     "Try again. If every deploy causes it, raise `drain_timeout`.",
	})
	CompactionInternal = declareCompaction(Error{
		Code: "compaction_internal", Status: 502, Party: Turnmend,
		Message: "turnmend failed on this history",
		Cause:   "turnmend failed on this history.",
		Fix:     "Report it, with the stack from the log.",
	})
)

// Errors of the proxy.
var (
	NoUpstream = declare(Error{
		Code: "no_upstream", Status: 404, Party: Operator,
		Message: "No upstream has a prefix that matches this path.",
		Cause:   "No upstream has a prefix that matches the request's path.",
		Fix:     "Check the client's base URL against each upstream's `prefix`.",
	})
	ForeignHost = declare(Error{
		Code: "foreign_host", Status: 403, Party: Operator,
		Message: "turnmend does not answer to this host name. Use localhost or an IP address, or add the name to --allowed-hosts.",
		Cause:   "The `Host` header is not a local name. A web page whose name points at this machine would send such a one.",
		Fix:     "Use `localhost` or an IP address, or add the name to `allowed_hosts`.",
	})
	ForeignOrigin = declare(Error{
		Code: "foreign_origin", Status: 403, Party: Operator,
		Message: "turnmend does not answer pages of other sites. If the page is yours, add its host to --allowed-hosts.",
		Cause:   "A browser sent the request for a page that is not on this machine.",
		Fix:     "If the page is yours, add its host to `allowed_hosts`.",
	})
	TokenExpired = declare(Error{
		Code: "token_expired", Status: 401, Party: Client,
		Message: "The token has expired. Renew it to go on with this conversation.",
		Cause:   "The request names a kept response or item, and the provider refuses its expired token.",
		Fix:     "Renew the token, and send the request again.",
	})
	TooManyBodies = declare(Error{
		Code: "too_many_bodies", Status: 503, Party: Operator, RetryAfter: 2,
		Message: "Too many large requests are in flight. Try again shortly.",
		Cause:   "The bodies in flight fill the body budget.",
		Fix:     "Add replicas, or raise `body_budget` together with the memory.",
	})
	ShuttingDown = declare(Error{
		Code: "shutting_down", Status: 503, Party: Operator, RetryAfter: 1,
		Message: "The proxy is shutting down.",
		Cause:   "The replica was stopped before the request ended.",
		Fix:     "Try again. If every deploy causes it, raise `drain_timeout`.",
	})
	InternalError = declare(Error{
		Code: "internal_error", Status: 500, Party: Turnmend,
		Message: "turnmend failed on this request. Please report it.",
		Cause:   "turnmend failed on this request.",
		Fix:     "Report it, with the stack from the log's `panic` line.",
	})
	StreamBroke = declare(Error{
		Code: "server_error", Party: Provider,
		Message: "server error. %s",
		Cause:   "A stream broke after it had begun. Its last events carry this code, since clients retry on it.",
		Fix:     "Try again. The message gives the cause, and the log line's `error` gives its code.",
	})
)

// Errors in the request.
var (
	RequestTooLarge = declare(Error{
		Code: "request_too_large", Status: 413, Party: Client,
		Message: "The body is over the limit of %s (--max-body).",
		Cause:   "The body is over `max_body`, or has too many items or values.",
		Fix:     "Have the client compact, or raise `max_body`.",
	})
	TooManyValues   = RequestTooLarge.variant("The request is %s.")
	HeadersTooLarge = declare(Error{
		Code: "headers_too_large", Status: 431, Party: Client,
		Message: "The request's headers are over 64 KiB.",
		Cause:   "The request's headers are over 64 KiB.",
		Fix:     "Send fewer or shorter headers.",
	})
	RequestTimeout = declare(Error{
		Code: "request_timeout", Status: 408, Party: Client,
		Message: "The request arrived too slowly.",
		Cause:   "The request arrived too slowly.",
		Fix:     "Check the client and its network, or raise `client_timeout`.",
	})
	InvalidJSON = declare(Error{
		Code: "invalid_json", Status: 400, Party: Client,
		Message: "The request cannot be read: %s.",
		Cause:   "The body is not a JSON object, is nested too deeply, or repeats a key.",
		Fix:     "Run `turnmend check` on the body: it says what is wrong.",
	})
	InvalidHTTP = declare(Error{
		Code: "invalid_http", Status: 400, Party: Client,
		Message: "The request is not valid HTTP/1.1.",
		Cause:   "The request is not valid HTTP/1.1, or its body was cut short.",
		Fix:     "Check the client, and that it uses neither TLS nor HTTP/2 on this port.",
	})
	ForbiddenCharacter = InvalidHTTP.variant("A header's name or value holds a character that HTTP forbids.")
	AmbiguousLength    = InvalidHTTP.variant("The request needs one Content-Length, or Transfer-Encoding: chunked, and not both.")
	BodyCut            = InvalidHTTP.variant("The request's body was cut short or wrongly framed.")
	InvalidPath        = declare(Error{
		Code: "invalid_path", Status: 400, Party: Client,
		Message: "The path must start with a slash, be well encoded, and hold no `..` segment.",
		Cause:   "The path is badly encoded, or holds a `..` segment.",
		Fix:     "Correct the client's base URL.",
	})
	InvalidQuery = declare(Error{
		Code: "invalid_query", Status: 400, Party: Client,
		Message: "The items cannot be listed: %s.",
		Cause:   "The query of a request for a kept response cannot be served.",
		Fix:     "Correct the parameter that the message names. A kept response cannot be streamed again.",
	})
	NoStreamingAgain = InvalidQuery.variant("A kept response cannot be streamed again.")
	InvalidSkip      = declare(Error{
		Code: "invalid_header", Status: 400, Party: Client,
		Message: "X-Turnmend-Skip must be compaction, repairs or all.",
		Cause:   "An `X-Turnmend-*` header has a wrong value, or is not for this route.",
		Fix:     "Correct the header that the message names.",
	})
	NoDryRun            = InvalidSkip.variant("X-Turnmend-Dry-Run works only on a POST to /responses, /responses/compact or /responses/input_tokens.")
	UnsupportedEncoding = declare(Error{
		Code: "unsupported_encoding", Status: 400, Party: Client,
		Message: "The Content-Encoding must be gzip, deflate or zstd.",
		Cause:   "The body's `Content-Encoding` is not one that turnmend reads.",
		Fix:     "Use gzip, deflate, zstd or none.",
	})
	InvalidEncoding = declare(Error{
		Code: "invalid_encoding", Status: 400, Party: Client,
		Message: "The body is not valid %s: %v.",
		Cause:   "The body is not what its `Content-Encoding` says.",
		Fix:     "Correct the header, or the client's compression.",
	})
	CompactionWithoutModel = declare(Error{
		Code: "missing_required_parameter", Status: 400, Party: Client,
		Message: "A compaction request needs `model`.",
		Cause:   "A compaction request that turnmend must answer has no `model`.",
		Fix:     "Send `model`.",
	})
)

// Errors on a WebSocket.
var (
	WebSocketUnsupported = declare(Error{
		Code: "websocket_unsupported", Status: 426, Party: Operator,
		Message: "Responses are not served over a WebSocket here. Send a POST.",
		Cause:   "Sockets are refused in report mode, with `no_websocket`, in a dry run and with an AWS signature.",
		Fix:     "Nothing, if the client then uses HTTP. Otherwise turn WebSocket off in the client.",
	})
	InvalidHandshake = declare(Error{
		Code: "invalid_handshake", Status: 400, Party: Client,
		Message: "The handshake is refused: %s.",
		Cause:   "The WebSocket handshake is malformed. One from a web page of another origin gets status 403.",
		Fix:     "Check that each load balancer passes the upgrade's headers on.",
	})
	HandshakeWithBody      = InvalidHandshake.variant("A WebSocket handshake has no body.")
	UnsupportedMessageType = declare(Error{
		Code: "unsupported_message_type", Status: 400, Party: Client,
		Message: "A message's `type` must be response.create or response.interrupt.",
		Cause:   "A message's `type` is not one that turnmend serves.",
		Fix:     "Send `response.create` or `response.interrupt`.",
	})
	BackgroundOnSocket = declare(Error{
		Code: "unsupported_parameter", Status: 400, Party: Client,
		Message: "`background` cannot be used on a WebSocket. Send a POST.",
		Cause:   "`background` cannot be used on a socket.",
		Fix:     "Send the request as a POST.",
	})
	InvalidGenerate = declare(Error{
		Code: "invalid_type", Status: 400, Party: Client,
		Message: "`generate` must be true or false.",
		Cause:   "A message's `generate` is not a boolean.",
		Fix:     "Send true or false, or leave it out.",
	})
	InvalidStreamID = declare(Error{
		Code: "invalid_stream_id", Status: 400, Party: Client,
		Message: "A `stream_id` is 1 to 256 letters, digits, dots, hyphens and underscores.",
		Cause:   "A message's `stream_id` is malformed.",
		Fix:     "Use 1 to 256 letters, digits, dots, hyphens and underscores.",
	})
	TooManyLanes = declare(Error{
		Code: "websocket_stream_limit_reached", Status: 400, Party: Client,
		Message: "A socket may use 32 values of `stream_id`. Use one again, or open another socket.",
		Cause:   "The socket has used 32 values of `stream_id`.",
		Fix:     "Use one again, or open another socket.",
	})
	TooManyResponses = declare(Error{
		Code: "too_many_responses", Status: 429, Party: Client, RetryAfter: 1,
		Message: "Over 128 responses are open on this socket.",
		Cause:   "Over 128 responses are open on one socket.",
		Fix:     "Wait for some to end, or open another socket.",
	})
	SteeringNotSupported = declare(Error{
		Code: "steering_not_supported", Party: Client,
		Message: "A response cannot be steered. Send the input with the next response.create.",
		Cause:   "A response cannot be steered, since the upstream is called over HTTP.",
		Fix:     "Send the input with the next `response.create`.",
	})
)
