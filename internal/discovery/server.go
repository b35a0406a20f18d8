package discovery

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

// A Kind is a kind of server. Where a profile describes it, it is that profile's name.
type Kind string

// The kinds that have look-ups of their own. The zero Kind is unknown.
const (
	LlamaServer Kind = "llamacpp"
	Ollama      Kind = "ollama"
	VLLM        Kind = "vllm"
	SGLang      Kind = "sglang"
	LMStudio    Kind = "lmstudio"
	LiteLLM     Kind = "litellm"
	Codex       Kind = "codex"
)

// ListsLimits is false for the providers that are known to state none, so that asking is of no use.
func (k Kind) ListsLimits() bool {
	return !slices.Contains([]Kind{"openai", "azure", "bedrock", "deepseek"}, k)
}

// A Server is what an upstream says of itself.
type Server struct {
	Kind    Kind
	Version string // only Ollama's is asked for
	// Models are those that the credential may use. Ask [Client.Limits] for the limits of one: a list may lack them.
	Models []Model

	servesAnyName bool // with its only model
}

// Server asks what the upstream is, and for its models. Pass the kind if it is known, such as a
// profile's name. An error means that an answer is missing: the Server then holds what the others showed.
func (c Client) Server(ctx context.Context, known Kind) (Server, error) {
	list, err := c.get(ctx, c.listURL(known))
	s := Server{Kind: cmp.Or(known, kindOfList(list)), Models: modelsOf(list.Result)}
	switch s.Kind {
	case LlamaServer:
		isRouter := list.Get("data.0.status").Exists()
		s.servesAnyName = len(s.Models) == 1 && !isRouter
	case Ollama:
		found, failed := c.askIfOllama(ctx)
		s.Version = found.Version
		err = errors.Join(err, failed)
	case "":
		if err == nil {
			return c.probe(ctx, s)
		}
	}
	return s, err
}

func (c Client) listURL(known Kind) url.URL {
	list := c.underBase("/models")
	if known != Codex {
		return list
	}
	// The list leaves out the models that are too new for the client.
	return withQuery(list, url.Values{"client_version": {cmp.Or(c.header.Get("Version"), "99.0.0")}})
}

// kindOfList takes an owner for a sign only if all models have it, since a gateway may list several servers'.
func kindOfList(list answer) Kind {
	if list.software == "llama.cpp" {
		return LlamaServer
	}
	entries := list.Get("data").Array()
	for _, kind := range []Kind{LlamaServer, VLLM, SGLang} {
		isOthers := func(entry gjson.Result) bool { return entry.Get("owned_by").Str != string(kind) }
		if len(entries) > 0 && !slices.ContainsFunc(entries, isOthers) {
			return kind
		}
	}
	return ""
}

// probe tries the routes that only one kind of server has, all at once.
func (c Client) probe(ctx context.Context, listed Server) (Server, error) {
	probes := []func(context.Context) (Server, error){c.askIfOllama, c.askIfLMStudio, c.askIfLiteLLM}
	found := make([]Server, len(probes))
	errs := make([]error, len(probes))
	var asking sync.WaitGroup
	for at, ask := range probes {
		asking.Go(func() { found[at], errs[at] = ask(ctx) })
	}
	asking.Wait()
	for _, s := range found {
		if s.Kind != "" {
			s.Models = merged(listed.Models, s.Models)
			return s, nil
		}
	}
	return listed, errors.Join(errs...)
}

// askIfLiteLLM returns one model for each deployment, so a name may come several times.
func (c Client) askIfLiteLLM(ctx context.Context) (Server, error) {
	info, err := c.get(ctx, c.underRoot("/model/info"))
	if !info.Get("data.0.litellm_params").Exists() {
		return Server{}, err
	}
	s := Server{Kind: LiteLLM}
	for _, deployment := range info.Get("data").Array() {
		s.Models = appendModel(s.Models, deployment.Get("model_name").Str, limitsOf(deployment.Get("model_info")))
	}
	return s, nil
}

// askIfLMStudio returns the models that are loaded, since only those have a window.
func (c Client) askIfLMStudio(ctx context.Context) (Server, error) {
	list, err := c.get(ctx, c.underRoot("/api/v1/models"))
	if !list.Get("models.0.loaded_instances").Exists() {
		return Server{}, err
	}
	s := Server{Kind: LMStudio}
	for _, model := range list.Get("models").Array() {
		for _, instance := range model.Get("loaded_instances").Array() {
			limits := Limits{Window: tokens(instance.Get("config.context_length"))}
			s.Models = appendModel(s.Models, instance.Get("id").Str, limits)
			s.Models = appendModel(s.Models, model.Get("key").Str, limits)
		}
	}
	s.Models = merged(s.Models)
	return s, nil
}

// listed returns the limits that the list has for a model.
func (s Server) listed(model string) Limits {
	if s.servesAnyName {
		return s.Models[0].Limits
	}
	// OpenRouter takes a suffix such as :nitro, which only chooses among a model's endpoints.
	plain, _, _ := strings.Cut(model, ":")
	var ofPlain Limits
	for _, m := range s.Models {
		if m.ID == model {
			return m.Limits
		}
		if m.ID == plain && s.Kind == "openrouter" {
			ofPlain = m.Limits
		}
	}
	return ofPlain
}
