package sanitize

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

const (
	codexMetadata = "x-codex-turn-metadata"
	codexPrompt   = "You are performing a CONTEXT CHECKPOINT COMPACTION"
	piPrompt      = "You are a context summarization assistant"
)

// IsSummary reports whether a client asks for a summary of its own history.
// Patterns are tried on the instructions, the first message, and the last item
// if that is a message. A native compaction trigger is no summary request.
func IsSummary(request *responses.Request, header http.Header, patterns []*regexp.Regexp) bool {
	if request.EndsInTrigger() {
		return false
	}
	if namesSummary(header.Get("X-Turnmend-Purpose")) || namesSummary(request.Get("metadata").Get("purpose").Str()) ||
		codexCompaction(header.Get("X-Codex-Turn-Metadata")) || codexCompaction(request.Get("client_metadata").Get(codexMetadata).Str()) {
		return true
	}
	instructions := request.Get("instructions")
	var first, last responses.Value
	if items := request.Items(); len(items) > 0 {
		first, last = items[0].Get("content"), items[len(items)-1].Get("content")
	}
	if startsWith(last, codexPrompt) || startsWith(first, piPrompt) || startsWith(instructions, piPrompt) {
		return true
	}
	return len(patterns) > 0 && slices.ContainsFunc([]responses.Value{instructions, first, last}, func(content responses.Value) bool {
		text := responses.Text(content)
		return text != "" && slices.ContainsFunc(patterns, func(p *regexp.Regexp) bool { return p.MatchString(text) })
	})
}

// FromCodex reports whether a request carries the Codex CLI's marks.
func FromCodex(request *responses.Request, header http.Header) bool {
	return header.Get(codexMetadata) != "" || request.Get("client_metadata").Get(codexMetadata).Exists()
}

func namesSummary(purpose string) bool {
	return strings.EqualFold(purpose, "summary") || strings.EqualFold(purpose, "compaction")
}

func codexCompaction(metadata string) bool {
	if !strings.Contains(metadata, "compaction") {
		return false
	}
	parsed, err := responses.ParseValue(metadata)
	return err == nil && parsed.Get("request_kind").Str() == "compaction"
}

// startsWith looks at a string, or at the first of a list of parts.
func startsWith(content responses.Value, prefix string) bool {
	for part := range content.All() {
		content = part.Get("text")
		break
	}
	return content.HasPrefix(prefix)
}
