package diagnostics

import (
	"net/http"
	"slices"
	"strings"
)

// Other is the label of a client or a model that nobody has listed.
const Other = "other"

// maxAgent is how much of a User-Agent is searched.
const maxAgent = 256

// families are the clients that a User-Agent can name. An agent or a framework
// often names the SDK under it too, so the SDKs come last.
var families = []struct{ name, mark string }{
	{"codex", "codex"},
	{"opencode", "opencode/"},
	{"pi", "pi-coding-agent"},
	{"pi", " pi/"},
	{"pi", " pi ("},
	{"agents-js", "agents/javascript"},
	{"agents-python", "agents/python"},
	{"langchain", "langchain"},
	{"pydantic-ai", "pydantic-ai"},
	{"litellm", "litellm"},
	{"vercel-ai", "ai-sdk"},
	{"openai-js", "openai/js"},
	{"openai-python", "openai/python"},
	{"openai-go", "openai/go"},
	{"openai-java", "openaiclientimpl/java"},
	{"openai-java", "openaiclientasyncimpl/java"},
	{"openai-ruby", "openai::client/ruby"},
	{"curl", " curl/"},
}

// familyOf returns the SDK or agent that a User-Agent names, or Other.
func familyOf(userAgent string) string {
	text := " " + strings.ToLower(userAgent[:min(len(userAgent), maxAgent)])
	for _, family := range families {
		if strings.Contains(text, family.mark) {
			return family.name
		}
	}
	return Other
}

// Names are what the operator has said about clients and models.
type Names struct {
	Header  string // names the client; "" for none
	Clients []string
	Models  []string // a name that ends in * is a prefix
}

// Client returns the name that a request gives itself, which may be any text,
// and its label, which is one of a closed set.
func (n Names) Client(header http.Header) (name, label string) {
	if n.Header != "" {
		name = header.Get(n.Header)
	}
	if name == "" {
		family := familyOf(header.Get("User-Agent"))
		return family, family
	}
	if at := slices.Index(n.Clients, name); at >= 0 {
		return name, n.Clients[at]
	}
	for _, family := range families {
		if family.name == name {
			return name, family.name
		}
	}
	return name, Other
}

// Model returns a model's label: the listed name that covers it, or Other.
func (n Names) Model(model string) string {
	if name, ok := BestMatch(slices.Values(n.Models), model); ok {
		return name
	}
	return Other
}
