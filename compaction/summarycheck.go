package compaction

import (
	"regexp"
	"strings"

	"github.com/turnmend/turnmend/compaction/internal/cut"
	"github.com/turnmend/turnmend/responses"
)

// Local servers report a refusal, a few words and a call written as text all as
// completed. Whatever its shape and its language, a summary has at
// least this many tokens, or this share of what it replaces if that is less.
const (
	minSummaryLength cut.Tokens = 60
	minSummaryShare  float64    = 0.02
)

// callAsText matches the start of a tool call in the markup of the common chat templates.
var callAsText = regexp.MustCompile("^(?:```\\w*\\s*)?(?:" +
	`<\W{0,4}(?:(?:seed:|minimax:)?tool[_▁]calls?|function[=_ ]|invoke |DSML|channel|python_tag)|\[TOOL_CALLS\]|\[?\s*\{\s*"(?:name|tool|tool_calls|function)"\s*:)`)

// notesIn returns the text of a reply if it answers the question, or the Outcome that says why not.
func (j *job) notesIn(reply string, q question, replaced cut.Tokens) (string, error) {
	text, err := summaryIn(reply, replaced)
	if err == nil && j.turn.options.CheckShape && !q.isAnsweredBy(text) {
		return "", WrongShape
	}
	return text, err
}

// summaryIn returns the text of a reply, or the Outcome that says why it is no summary.
func summaryIn(reply string, replaced cut.Tokens) (string, error) {
	text, err := textOfReply(reply)
	if err != nil {
		return "", err
	}
	if callAsText.MatchString(text) || strings.HasSuffix(text, "</tool_call>") {
		return "", ToolCall
	}
	least := min(minSummaryLength, cut.Tokens(float64(replaced)*minSummaryShare))
	if text == "" || cut.EstimateBytes(len(text)) < least {
		return "", Empty
	}
	return text, nil
}

func textOfReply(reply string) (string, error) {
	response, err := responses.ParseValue(reply)
	status := response.Get("status").Str()
	unfinished := status != "" && status != "completed"
	if err != nil || unfinished {
		return "", Incomplete
	}
	var texts []string
	for item := range response.Get("output").All() {
		it := responses.NewItem(item.Raw())
		if it.IsCall() || it.Type == responses.FunctionCall || it.Type == responses.ApprovalRequest {
			return "", ToolCall
		}
		if it.Get("status").Str() == "incomplete" {
			return "", Incomplete
		}
		if it.Type == responses.Message {
			texts = append(texts, it.Get("content").Str())
			for part := range it.Get("content").All() {
				texts = append(texts, part.Get("text").Str()) // a refusal has none
			}
		}
	}
	return strings.TrimSpace(strings.Join(texts, "\n")), nil
}
