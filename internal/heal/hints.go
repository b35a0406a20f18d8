package heal

import (
	"slices"
	"strings"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

// hints are the parameters that a request means the same without. Those in one
// row are supported together or not at all, and so go together.
var hints = [][]string{
	{"temperature", "top_p"},
	{"top_k"},
	{"top_logprobs"},
	{"seed"},
	{"frequency_penalty", "presence_penalty"},
	{"prompt_cache_key"},
	{"prompt_cache_retention"},
	{"prompt_cache_options"},
	{"metadata"},
	{"client_metadata"},
	{"stream_options"},
	{"include"},
	{"reasoning.summary"},
	{"context_management"}, // our checkpoints then serve it
}

const encryptedReasoning = "reasoning.encrypted_content"

func hintRemedy(r diagnostics.Rejection, sent *responses.Request) sanitize.Remedy {
	message := strings.ToLower(r.Message)
	var includes []string
	for value := range sent.Get("include").All() {
		name := value.Str()
		if len(name) <= 64 && strings.Contains(name, ".") && strings.Contains(message, name) ||
			name == encryptedReasoning && strings.Contains(message, "encrypted") {
			includes = append(includes, strings.Clone(name))
		}
	}
	if len(includes) > 0 {
		return sanitize.Remedy{Includes: includes}
	}
	blamed := func(name string) bool {
		return r.Param == name || strings.HasPrefix(r.Param, name+".") || strings.HasPrefix(r.Param, name+"[")
	}
	for _, together := range hints {
		if slices.ContainsFunc(together, blamed) {
			if together[0] == "temperature" && strings.Contains(message, "both") {
				return sanitize.Remedy{Params: []string{"top_p"}}
			}
			return sanitize.Remedy{Params: together}
		}
	}
	return sanitize.Remedy{}
}
