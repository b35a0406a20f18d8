package vocabulary

import "strings"

func setOf(lists ...string) map[string]bool {
	set := map[string]bool{}
	for _, list := range lists {
		for name := range strings.FieldsSeq(list) {
			set[name] = true
		}
	}
	return set
}

// Fields whose numbers are settings or bounds.
const settingNames = `
	temperature top_p top_k min_p seed n frequency_penalty presence_penalty top_logprobs
	max_output_tokens max_tokens max_completion_tokens max_tool_calls compact_threshold
	max_num_results score_threshold partial_images output_compression display_width display_height
	timeout_ms max_output_length index start_index end_index
	minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength
	minItems maxItems minContains maxContains minProperties maxProperties`

// Fields that take an enum.
const choiceNames = `
	type role status phase detail include tool_choice mode truncation service_tier prompt_cache_retention ttl
	effort reasoning_effort summary generate_summary context verbosity reasoning_summary_delivery
	format syntax execution environment action button require_approval allowed_callers
	search_context_size search_content_types memory_limit ranker
	size quality background moderation output_format input_fidelity contentEncoding`

// The fields of a part in a tool's result.
const partNames = `
	type text image_url url detail file file_id file_url file_data filename annotations encrypted_content
	stdout stderr outcome exit_code prompt_cache_breakpoint mode`

// The other fields of requests, items and tools.
const fieldNames = `
	model input instructions tools store stream stream_id stream_options include_obfuscation generate prewarm
	previous_response_id conversation prompt version variables metadata client_metadata user safety_identifier
	prompt_cache_key prompt_cache_options parallel_tool_calls reasoning context_management response_format json_schema

	id call_id name namespace content arguments output outputs result results refusal logprobs signature error code message
	author recipient caller caller_id async actions operation path diff command commands working_directory env
	query queries sources title score attributes logs container_id revised_prompt x y keys scroll_x scroll_y
	pending_safety_checks acknowledged_safety_checks approval_request_id approve reason input_audio data video_url
	tool_calls tool_call_id function internal_chat_message_metadata_passthrough turn_id
	created_by parsed parsed_arguments reasoning_content cache_control

	description parameters strict schema input_schema output_schema definition reference add remove replace defer_loading container file_ids skills
	server_label server_url server_description connector_id authorization headers allowed_tools always never tool_names read_only
	vector_store_ids filters key value ranking_options allowed_domains external_web_access
	user_location city country region timezone input_image_mask network_policy`

const schemaKeywords = `
	$schema $id $ref $defs $anchor $comment $dynamicRef $dynamicAnchor definitions
	properties patternProperties additionalProperties unevaluatedProperties propertyNames required
	dependencies dependentRequired dependentSchemas items prefixItems additionalItems unevaluatedItems contains uniqueItems
	anyOf oneOf allOf not if then else enum const default example examples pattern contentMediaType
	nullable deprecated readOnly writeOnly discriminator propertyName mapping encrypted`

// The protocol's enum values.
const wordNames = `
	response.create message reasoning item_reference compaction compaction_trigger context_compaction
	agent_message additional_tools configuration_update program program_output
	function_call function_call_output custom_tool_call custom_tool_call_output computer_call computer_call_output
	shell_call shell_call_output local_shell_call local_shell_call_output apply_patch_call apply_patch_call_output
	tool_search_call tool_search_output web_search_call file_search_call code_interpreter_call image_generation_call
	mcp_call mcp_list_tools mcp_approval_request mcp_approval_response

	input_text input_image input_file input_audio input_video output_text summary_text reasoning_text refusal
	text image image_url file encrypted_content computer_screenshot logs url url_citation file_citation container_file_citation file_path

	function custom namespace tool_search shell local_shell apply_patch computer computer_use computer_use_preview mcp
	web_search web_search_preview web_search_2025_08_26 web_search_preview_2025_03_11 file_search code_interpreter image_generation
	x_search programmatic_tool_calling allowed_tools grammar lark regex json_schema json_object

	user assistant system developer tool commentary final_answer
	in_progress completed incomplete failed cancelled queued searching interpreting generating calling
	auto none required any default disabled flex priority scale fast ultrafast in_memory in-memory 24h 30m explicit implicit
	minimal low medium high xhigh max original concise detailed all_turns current_turn sequential_cutoff
	client server local direct programmatic always never approximate container_auto container_reference 1g 4g 16g 64g
	windows mac linux ubuntu browser click double_click drag keypress move screenshot scroll type wait left right wheel back forward
	search open_page find_in_page exec exit timeout create_file update_file delete_file
	generate edit transparent opaque png jpeg webp wav mp3 1024x1024 1024x1536 1536x1024 eq ne gt gte lt lte in nin and or

	reasoning.encrypted_content message.output_text.logprobs message.input_image.image_url file_search_call.results
	web_search_call.results web_search_call.action.sources code_interpreter_call.outputs computer_call_output.output.image_url

	string number integer boolean object array null STRING NUMBER INTEGER BOOLEAN OBJECT ARRAY
	date-time date time duration email idn-email hostname idn-hostname ipv4 ipv6 uri uri-reference iri iri-reference uri-template
	uuid json-pointer relative-json-pointer int32 int64 uint uint8 uint16 uint32 uint64 float double byte binary base64 password path`

var (
	settings   = setOf(settingNames)
	choices    = setOf(choiceNames)
	partFields = setOf(partNames)
	fields     = setOf(settingNames, choiceNames, partNames, fieldNames, schemaKeywords)
	words      = setOf(wordNames)
)

// IsField reports whether a key belongs to a request, an item, a tool or a schema.
func IsField(key string) bool { return fields[key] }

// IsPartField reports whether a key belongs to a part of a tool's result.
func IsPartField(key string) bool { return partFields[key] }

// IsSetting reports whether a field's number is a setting or a bound, and not data.
func IsSetting(key string) bool { return settings[key] }

// IsWord reports whether a text is one of the protocol's enum values.
func IsWord(text string) bool { return words[text] }

// IsChoice reports whether a field takes an enum, and the text is one of the protocol's values.
func IsChoice(key, text string) bool { return choices[key] && words[text] }
