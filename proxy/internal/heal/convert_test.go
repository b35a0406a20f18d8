package heal_test

import "testing"

func TestARejectedUpdateIsFolded(t *testing.T) {
	given := input(ask, `{"type":"configuration_update","reasoning":{"effort":"high"}}`)
	want := input(ask) + `,"reasoning":{"effort":"high"}`
	checkHealing(t, []healCase{
		{given, "input[1].type", "Invalid value: 'configuration_update'.", want},
		{given, "input", "The 'configuration_update' item type is not supported with this model.", want},
		{given, "", `input[1]: unknown input item type: "configuration_update"`, want},
		{given, "", "Cannot determine type of 'item'", want},
		{given, "input[1].reasoning", "Unknown parameter: 'input[1].reasoning'.", want},
		{
			input(`{"type":"configuration_update","tools":{"add":[{"definition":{"type":"function","name":"f"}}]}}`,
				`{"type":"configuration_update","tools":{"remove":[{"type":"function","name":"f"}]}}`, ask),
			"input[1].type", "Consecutive 'configuration_update' items are not allowed.", input(ask),
		},
	})
}

func TestAPartThatTheServerLacksIsRetold(t *testing.T) {
	const (
		refusal = `{"role":"assistant","content":[{"type":"refusal","refusal":"No"}]}`
		plain   = `{"role":"assistant","content":[{"type":"output_text","text":"No","annotations":[]}]}`
		audio   = `{"role":"user","content":[{"type":"input_audio","input_audio":{"data":"AAAA"}}]}`
		noted   = `{"role":"user","content":[{"type":"input_text","text":"[turnmend: a sound recording stood here. It was left out, since this server takes none.]"}]}`
	)
	checkHealing(t, []healCase{
		{input(ask, refusal, ask), "", "input[1]: content[0]: unknown content type: refusal", input(ask, plain, ask)},
		{input(ask, refusal, ask), "", "unknown variant `refusal`, expected one of `input_text`, `output_text`", input(ask, plain, ask)},
		{input(audio, said, ask), "", "input[0]: content[0]: unknown content type: input_audio", input(noted, said, ask)},
		{input(audio), "", "input[0]: content[0]: unknown content type: input_audio", relayed},
		{input(audio, said, ask), "", "unknown content type: other", relayed},
	})
}

func TestHalfACharacterIsReplaced(t *testing.T) {
	cut := func(end string) string {
		return input(ask, call, `{"type":"function_call_output","call_id":"c","output":"\ud83d\ude00`+end+`"}`)
	}
	for _, message := range []string{
		"The request body is not valid JSON: no low surrogate in string: line 1 column 20 (char 19)",
		"'utf-8' codec can't encode character '\\ud83d' in position 3: surrogates not allowed",
		"Invalid body: failed to parse JSON value. Please check the value to ensure it is valid JSON.",
		"Failed to parse the request body as JSON: input[2].output: unexpected end of hex escape at line 1 column 180",
		"Input should be a valid string, unable to parse raw data as a unicode string",
	} {
		checkHealing(t, []healCase{{cut(`\ud83d`), "", message, cut(`\ufffd`)}})
	}
}

func TestReasoningIsKeptAsFarAsTheServerAllows(t *testing.T) {
	const (
		sealed  = `{"type":"reasoning","summary":[],"encrypted_content":"gAAAA"}`
		spelled = `{"type":"reasoning","summary":[],"encrypted_content":"gAAAA","content":[{"type":"reasoning_text","text":"Hm"}]}`
		standIn = `{"type":"reasoning","summary":[],"content":[{"type":"reasoning_text","text":"[turnmend: the reasoning of this step was not kept.]"}]}`
	)
	checkHealing(t, []healCase{
		{input(ask, call, result), "", "The `reasoning_text` in the thinking mode must be passed back to the API.", input(ask, standIn, call, result)},
		{input(ask, call, result), "", "thinking is enabled but reasoning_content is missing in assistant tool call message at index 1", input(ask, standIn, call, result)},
		{
			input(ask, spelled, said, ask), "input[1].content",
			"Invalid 'input[1].content': array too long. Expected an array with maximum length 0, but got an array with length 1 instead.",
			input(ask, sealed, said, ask),
		},
		{
			input(ask, sealed, `{"role":"assistant","content":""}`, ask), "", "The request failed because it is missing `input.content` parameter.",
			input(ask, sealed, `{"role":"assistant","content":"[turnmend: this was empty]"}`, ask),
		},
	})
}

func TestOnlyAParameterKnownToBePrivateIsDropped(t *testing.T) {
	checkHealing(t, []healCase{
		{input(ask) + `,"access_programs":{"cyber":"standard"}`, "access_programs", "unknown parameter `access_programs`", input(ask)},
		{input(ask) + `,"guardrails":{"level":"high"}`, "guardrails", "unknown parameter `guardrails`", relayed},
	})
}
