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

// ownMark matches a line that looks like one of turnmend's own, which small models imitate.
var ownMark = regexp.MustCompile(`(?m)^\[turnmend:[^\]\n]*\][ \r]*$\n?`)

// notesIn returns the notes that a reply makes if it answers the question, or the Outcome that says why not.
func (q question) notesIn(reply string, replaced cut.Tokens) (string, error) {
	answer, err := textOfReply(reply)
	if err != nil {
		return "", err
	}
	answer = strings.TrimSpace(ownMark.ReplaceAllString(answer, ""))
	least := min(minSummaryLength, cut.Tokens(float64(replaced)*minSummaryShare))
	switch {
	case callAsText.MatchString(answer) || strings.HasSuffix(answer, "</tool_call>"):
		return "", ToolCall
	case answer == "" || cut.EstimateBytes(len(q.earlier)+len(answer)) < least:
		return "", Empty
	case q.checksShape && !q.isAnsweredBy(answer):
		return "", WrongShape
	}
	return q.after(q.withoutLoops(answer)), nil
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
