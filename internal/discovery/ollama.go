package discovery

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"regexp"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

var (
	ollamaVersion = regexp.MustCompile(`^\d{1,5}\.\d{1,5}\.\d{1,5}`)
	numPredict    = regexp.MustCompile(`(?m)^num_predict\s+(\d+)`)
)

// RunsWebSearch reports whether the server is an Ollama that runs the tool web_search itself.
func (s Server) RunsWebSearch() bool {
	var major, minor int
	_, _ = fmt.Sscanf(s.Version, "%d.%d", &major, &minor) // no version counts as an old one
	return s.Kind == Ollama && (major > 0 || minor >= 40)
}

// askIfOllama takes two signs, since other programs have /api/version too.
func (c Client) askIfOllama(ctx context.Context) (Server, error) {
	about, err := c.get(ctx, c.underRoot("/api/version"))
	if !about.Get("version").Exists() {
		return Server{}, err
	}
	running, err := c.get(ctx, c.underRoot("/api/ps"))
	if !running.Get("models").Exists() {
		return Server{}, err
	}
	return Server{Kind: Ollama, Version: strings.Clone(ollamaVersion.FindString(about.Get("version").Str))}, nil
}

// ollamaLimits loads the model even if it is loaded, since another client may have asked for another window.
func (c Client) ollamaLimits(ctx context.Context, model string) Limits {
	shown := c.postModel(ctx, "/api/show", model, maxWait)
	var limits Limits
	if match := numPredict.FindStringSubmatch(shown.Get("parameters").Str); match != nil {
		limits.Output = tokens(gjson.Parse(match[1]))
	}
	if shown.Get("remote_host").Exists() || c.base.Hostname() == "ollama.com" {
		limits.Window = tokens(shown.Get("model_info.*context_length")) // a hosted model runs at its full length
		return limits
	}
	if loaded := c.postModel(ctx, "/api/generate", model, maxLoadWait); !loaded.Get("done").Bool() {
		return limits
	}
	running, _ := c.get(ctx, c.underRoot("/api/ps")) // without an answer, the window is unknown
	for _, entry := range running.Get("models").Array() {
		if ollamaName(entry.Get("name").Str) == ollamaName(model) {
			limits.Window = tokens(entry.Get("context_length"))
		}
	}
	return limits
}

// postModel returns an empty answer if there is none.
func (c Client) postModel(ctx context.Context, route, model string, wait time.Duration) answer {
	body, _ := json.Marshal(map[string]string{"model": model}) // strings always encode
	got, _ := c.send(ctx, http.MethodPost, c.underRoot(route), body, wait)
	return got
}

// ollamaName returns one spelling for all of a model's names.
func ollamaName(model string) string {
	name := strings.TrimPrefix(strings.ToLower(model), "registry.ollama.ai/")
	name = strings.TrimPrefix(name, "library/")
	if !strings.Contains(path.Base(name), ":") {
		return name + ":latest"
	}
	return name
}
