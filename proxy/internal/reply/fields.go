package reply

import (
	"strconv"

	"github.com/turnmend/turnmend/responses"
)

// The statuses of a response and of an item.
const (
	inProgress = "in_progress"
	completed  = "completed"
	incomplete = "incomplete"
	failed     = "failed"
)

// A field is a key and its value.
type field struct{ key, value string }

// fillResponse gives a response the fields of its own that strict clients need.
func fillResponse(response *responses.Object, status string, createdAt int) {
	response.Fill("object", `"response"`).Fill("created_at", strconv.Itoa(createdAt)).Fill("status", responses.Quote(status)).Fill("output", "[]")
	for _, key := range [...]string{"completed_at", "incomplete_details", "error", "usage"} {
		response.Fill(key, "null")
	}
	if usage := response.In("usage"); usage != nil {
		fillUsage(usage)
	}
}

func fillUsage(usage *responses.Object) {
	total := usage.Get("input_tokens").Int() + usage.Get("output_tokens").Int()
	usage.Fill("input_tokens", "0").Fill("output_tokens", "0").Fill("total_tokens", strconv.Itoa(total))
	for _, details := range [...]field{{"input_tokens_details", "cached_tokens"}, {"output_tokens_details", "reasoning_tokens"}} {
		if usage.In(details.key) == nil {
			usage.Raw(details.key, "{}")
		}
		usage.In(details.key).Fill(details.value, "0")
	}
}

// fillItem gives an output item the fields that strict clients need.
func fillItem(item *responses.Object, status string) {
	switch item.Get("type").Str() {
	case responses.Message:
		item.Fill("status", responses.Quote(status)).Fill("role", `"assistant"`).Fill("content", "[]")
		content := item.Get("content")
		if content.IsString() {
			item.Raw("content", responses.Array(families["output_text"].part(content.Raw())))
		} else {
			item.Raw("content", responses.MapArray(content, completePart))
		}
	case responses.Reasoning:
		item.Fill("summary", "[]")
	case responses.FunctionCall:
		if status == completed && item.Get("status").IsNull() && isCutCall(item) {
			status = incomplete
		}
		item.Fill("status", responses.Quote(status)).Fill("name", `""`).Fill("arguments", `""`)
		if arguments := item.Get("arguments"); arguments.IsObject() {
			item.Str("arguments", arguments.Raw())
		}
	}
}

func completePart(part responses.Value) string {
	switch part.Get("type").Str() {
	case "output_text":
		return responses.Edit(part).Fill("text", `""`).Fill("annotations", "[]").String()
	case "summary_text", "reasoning_text":
		return responses.Edit(part).Fill("text", `""`).String()
	}
	return part.Raw()
}
