package heal

import (
	"slices"
	"strings"
)

// hidden stands in a description for a name that a client may have invented.
const hidden = "*"

// protocolWords are the keys, types and values of items and tools that a lesson
// may be about. A stored lesson can hold any other short word, taken from a request.
var protocolWords = strings.Fields(`
	message reasoning function_call function_call_output custom_tool_call custom_tool_call_output computer_call
	computer_call_output shell_call shell_call_output local_shell_call local_shell_call_output apply_patch_call
	apply_patch_call_output tool_search_call tool_search_output program program_output web_search_call file_search_call
	code_interpreter_call image_generation_call mcp_list_tools mcp_approval_request mcp_approval_response mcp_call
	agent_message additional_tools configuration_update compaction item_reference

	function custom namespace web_search web_search_preview file_search code_interpreter image_generation mcp computer
	computer_use_preview shell local_shell apply_patch tool_search x_search

	id type role status phase content summary text annotations logprobs detail name call_id arguments input output outputs
	action actions sources results encrypted_content signature created_by metadata parsed parsed_arguments reasoning_content
	internal_chat_message_metadata_passthrough input_image output_text image_url file_id filename cache_control

	description parameters strict format defer_loading external_web_access search_context_size search_content_types
	user_location max_num_results ranking_options output_format quality size background partial_images

	pattern enum const default examples title items properties required additionalProperties propertyNames patternProperties
	minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength minItems maxItems uniqueItems
	anyOf allOf oneOf not if $ref $schema

	none minimal low medium high xhigh max auto original concise detailed disabled all_turns current_turn in_memory 24h
	flex priority user assistant system developer completed incomplete in_progress commentary final_answer
`)

// publicPath returns a dotted path up to its first step that is not one of the protocol's words.
func publicPath(path string) string {
	steps := strings.Split(path, ".")
	for at, step := range steps {
		if !slices.Contains(protocolWords, step) {
			return strings.Join(append(steps[:at], hidden), ".")
		}
	}
	return path
}

// publicValue returns an [edit.Token] if it is one of the protocol's values, and else describes it.
func publicValue(token string) string {
	if slices.Contains([]string{"null", "true", "false", `""`, "[]", "{}"}, token) || slices.Contains(protocolWords, strings.Trim(token, `"`)) {
		return token
	}
	return "the value that was rejected"
}
