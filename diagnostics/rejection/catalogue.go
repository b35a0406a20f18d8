package rejection

import "net/http"

// catalogue is the one source of label values, docs/reasons.md, the status
// page and `turnmend explain`. The reasons about items come first, up to
// InvalidEncryptedContent, and Unknown stays last.
var catalogue = [...]Entry{
	{
		MissingRequiredReasoningItem, FaultClient, handling{edit: true, recut: true},
		"An item carries a provider's id, but the reasoning item that was issued with it is not in the history.",
		"Send reasoning items back with the items that follow them, or let turnmend detach the ids (`--ids auto` or `strip`).",
	},
	{
		ReasoningWithoutFollowingItem, FaultClient, handling{edit: true, recut: true},
		"A reasoning item has an id, but the item that followed it is gone or has lost its id. A cut stream leaves this behind.",
		"Keep a reasoning item and its followers together, or let turnmend detach the ids (`--ids auto` or `strip`).",
	},
	{
		ItemNotFound, FaultClient, handling{edit: true},
		"The history names an item id that the provider does not know: it expired, or another provider issued it.",
		"Send items in full rather than by reference. An `item_reference` whose target is gone cannot be mended.",
	},
	{
		ItemNotPersisted, FaultClient, handling{edit: true},
		"The history refers to an item by id, but `store` is false, so the provider never kept it.",
		"Ask for `reasoning.encrypted_content` in `include` and send items in full, or turn `store` on.",
	},
	{
		ItemFromOtherAccount, FaultOperator, handling{edit: true},
		"An item id was issued to another account, resource or connection.",
		"Pin each conversation to one account, or use `--ids strip` where a balancer spreads turns over several.",
	},
	{
		InvalidItemID, FaultClient, handling{edit: true},
		"An item's `id` is empty, too long, or has the wrong prefix or characters.",
		"Do not invent item ids. `--ids auto` detaches malformed ones.",
	},
	{
		InvalidCallID, FaultClient, handling{edit: true},
		"A `call_id` is empty, too long or has characters that the provider refuses.",
		"Use at most 64 characters of `[A-Za-z0-9_-]`, the same on a call and its output.",
	},
	{
		DuplicateItem, FaultClient, handling{edit: true},
		"An item id or call id occurs twice, or an item is also in the history that the server holds.",
		"Append each item once. With `previous_response_id` or `conversation`, send only the new items.",
	},
	{
		MissingToolOutput, FaultClient, handling{edit: true, recut: true},
		"A tool call has no output after it, often because the agent was interrupted.",
		"Record an output for every call, a cancelled one too, directly after the calls of its step.",
	},
	{
		OrphanToolOutput, FaultClient, handling{edit: true, recut: true},
		"A tool output has no call before it, often because the client trimmed the history between the two.",
		"Trim a history only between steps, so that calls and outputs stay together.",
	},
	{
		InvalidToolName, FaultClient, handling{edit: true},
		"A tool's name, in the history or in `tools`, is empty, too long or has characters that the provider refuses.",
		"Use names that match `^[a-zA-Z0-9_-]+$`.",
	},
	{
		UnknownItemField, FaultClient, handling{edit: true},
		"An item has a field that the provider does not accept as input, such as one that an SDK added.",
		"Send back only the wire fields of each item. `turnmend check` finds the known offenders.",
	},
	{
		MissingItemField, FaultClient, handling{edit: true, recut: true},
		"An item lacks a field that the provider requires.",
		"Send the model's items back whole, with `summary`, `namespace` and `call_id`. turnmend fills in a field that has a neutral value.",
	},
	{
		InvalidContentPart, FaultClient, handling{edit: true},
		"A content part has a type that its role does not allow.",
		"Use `output_text` or `refusal` for the assistant, and `input_*` parts for users and tool outputs.",
	},
	{
		InvalidAttachment, FaultClient, handling{edit: true},
		"An image or file is empty, malformed, unreachable or of a kind that the model does not take.",
		"Check the data URL, its MIME type and its size, and that the model reads such files. turnmend replaces such an attachment with a note, but never in the newest user message.",
	},
	{
		ItemTooLarge, FaultClient, handling{edit: true},
		"One item's output, arguments or content is longer than the provider allows.",
		"Cap what a tool returns. turnmend never cuts a user's own text.",
	},
	{
		UnsupportedItemType, FaultOperator, handling{edit: true},
		"The history holds a type of item that this provider does not implement.",
		"Turn off the client feature that makes such items. If the server was not recognised, name its kind with `--profile`.",
	},
	{
		InvalidItem, FaultClient, handling{edit: true, recut: true},
		"The provider could not read an item, and no more exact reason fits.",
		"Run `turnmend check` on the request. If the server was not recognised, name its kind with `--profile`.",
	},
	{
		InvalidEncryptedContent, FaultOperator, handling{edit: true, recut: true},
		"Encrypted reasoning or a compaction item was made for another account, model, region or provider, or was changed.",
		"Keep a conversation on one account and model. A foreign compaction item cannot be mended: start a new conversation.",
	},
	{
		PreviousResponseNotFound, FaultClient, handling{expand: true},
		"The response or conversation that the request continues has expired, was never stored, or belongs to another account.",
		"Resend the whole history without `previous_response_id`. turnmend cannot: it does not have that history.",
	},
	{
		PreviousResponseUnsupported, FaultClient, handling{expand: true},
		"The provider or organisation keeps no history, so it cannot continue from `previous_response_id`.",
		"Set the client to send its whole history on each turn, usually with `store: false`.",
	},
	{
		ConversationLocked, FaultClient, handling{},
		"Another request is still at work on the same `conversation`.",
		"Send one request at a time to a conversation, and retry in a few seconds.",
	},
	{
		ContainerExpired, FaultClient, handling{edit: true},
		"A code interpreter container that the history or a tool names has expired.",
		"Use a new container, or `auto`. turnmend resends the old container's calls as plain text, but its files are gone.",
	},
	{
		ToolChoiceWithoutTools, FaultClient, handling{edit: true},
		"The request sets `tool_choice` but offers no tools.",
		"Leave `tool_choice` out when there are no tools. If the server was not recognised, name its kind with `--profile`.",
	},
	{
		InvalidToolSchema, FaultClient, handling{edit: true},
		"The JSON Schema of a tool or of the output format is not one that the provider accepts.",
		"Correct the schema. turnmend loosens a tool's schema where it is rejected, so that every valid call stays valid. It never changes an output format.",
	},
	{
		ConflictingTools, FaultClient, handling{edit: true},
		"Two tools have the same name, or a function clashes with a hosted tool.",
		"Give each tool its own name. turnmend drops an exact duplicate, and a hosted tool only if `--drop-tools` lists it.",
	},
	{
		HostedToolFailed, FaultOperator, handling{},
		"The provider could not reach or use a tool that it runs for the model, such as a remote MCP server.",
		"Check the tool's URL and credentials, and that the provider can reach it.",
	},
	{
		UnmetProviderRequirement, FaultOperator, handling{edit: true, recut: true},
		"The provider insists on a shape of request, such as `store: false`, `stream: true` or no system messages.",
		"Send the shape that the error asks for. If the server was not recognised, name its kind with `--profile`, so that requests are adapted before they are sent.",
	},
	{
		UnsupportedParameter, FaultClient, handling{edit: true, vague: true},
		"The provider or model does not implement a parameter, a value or a type of tool in the request.",
		"Remove it in the client. turnmend drops hints, such as caching, metadata and sampling, and moves an effort to the nearest level. To let it remove a type of tool, list that in `--drop-tools`.",
	},
	{
		InvalidParameter, FaultClient, handling{edit: true, recut: true},
		"A request parameter is missing, out of range or of the wrong type.",
		"Correct the parameter that the provider's error names. turnmend clamps a number to the stated bound, and hashes a cache key that is too long.",
	},
	{
		ContextLengthExceeded, FaultClient, handling{expand: true},
		"The request has more tokens than the model's context window.",
		"A single message larger than the window must be split. If the server lists no window, or too large a one, set `--context-window`.",
	},
	{
		RequestTooLarge, FaultClient, handling{},
		"The request has more bytes or items than the provider, or a proxy before it, accepts.",
		"Send fewer or smaller attachments, compact sooner, or raise the body limit of the proxy in between. turnmend replaces the oldest images with a note.",
	},
	{
		UnreadableRequest, FaultClient, handling{edit: true},
		"The provider could not decode the request's body, or parse it as JSON.",
		"Check the body's `Content-Encoding` and JSON, and that no proxy in between cuts it short.",
	},
	{
		ContentPolicy, FaultClient, handling{},
		"The provider's safety filter refused the input or stopped the output.",
		"Review the request against the provider's policy, or the filter settings of the deployment. A retry will not help.",
	},
	{
		ModelNotFound, FaultOperator, handling{},
		"The model or deployment does not exist, is retired, or is not open to this account.",
		"Check the model's name, the deployment and the upstream URL.",
	},
	{
		EndpointNotSupported, FaultOperator, handling{},
		"The provider does not serve this path, or does not serve this model through the Responses API.",
		"Check the upstream URL for a missing or doubled `/v1`, and choose a model that has the Responses API.",
	},
	{
		Authentication, FaultOperator, handling{},
		"The credential is missing, wrong or expired.",
		"Check the key that the client sends: turnmend passes it through unchanged.",
	},
	{
		PermissionDenied, FaultOperator, handling{},
		"The credential is known, but its scope, region or network may not make this request.",
		"Check the key's permissions, the organisation's verification and any firewall before the provider.",
	},
	{
		QuotaExceeded, FaultOperator, handling{status: http.StatusTooManyRequests},
		"The account has used up its credit, budget or plan.",
		"Add credit or raise the limit. Retries fail until then.",
	},
	{
		RateLimit, FaultOperator, handling{wait: true, status: http.StatusTooManyRequests},
		"The account sends more requests or tokens a minute than it may.",
		"Have clients back off as `Retry-After` says, or ask for a higher limit. turnmend does not retry these.",
	},
	{
		Overloaded, FaultProvider, handling{wait: true, status: http.StatusServiceUnavailable},
		"The provider has no capacity for the model at the moment, or the cache that its requests share is full.",
		"Retry with backoff or move to another model or region, and check the provider's status page.",
	},
	{
		ProviderError, FaultProvider, handling{wait: true, vague: true, status: http.StatusBadGateway},
		"The provider, or a gateway before it, failed or timed out.",
		"Retry with backoff. If it lasts, give the provider's request id to its support.",
	},
	{
		Unknown, FaultUndetermined, handling{edit: true, recut: true, vague: true},
		"The error's wording, code and status match nothing in the catalogue.",
		"Group the diagnostics by fingerprint, and give the error that a client received to `turnmend explain`. Teach its reason under `wordings` in the config, and report it.",
	},
}
