package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/turnmend/turnmend/cmd/turnmend/internal/launch"
	"github.com/turnmend/turnmend/internal/discovery"
	"github.com/turnmend/turnmend/proxy"
)

const (
	quietWait   = time.Second // a longer look-up is explained
	modelsShown = 5
)

// findTarget asks the upstream only for what the agent can be told. An upstream
// that does not answer is no error, since it may start later.
func findTarget(ctx context.Context, agent *launch.Agent, model string, s *server, messages io.Writer) launch.Target {
	// The shortest prefix is that of the upstream which takes the rest.
	upstream := slices.MinFunc(s.settings.Load().Proxy.Upstreams, func(a, b proxy.Upstream) int { return len(a.Prefix) - len(b.Prefix) })
	t := launch.Target{BaseURL: s.baseURL(upstream)}
	if !agent.UsesModel() {
		if model != "" {
			say(messages, "warning: only codex, opencode and pi are told of --model")
		}
		return t
	}
	t.ChatGPT = upstream.URL.Hostname() == "chatgpt.com"
	t.OpenAI = t.ChatGPT || upstream.URL.Hostname() == "api.openai.com"
	t.Model = cmp.Or(agent.OwnModel(), model)
	if t.OpenAI { // agents know its models
		return t
	}

	slow := time.AfterFunc(quietWait, func() { say(messages, "waiting for the server, which may be loading its model") })
	defer slow.Stop()
	client := discoveryClient(upstream)
	found, err := client.Server(ctx, knownKind(upstream))
	for _, m := range found.Models {
		t.Models = append(t.Models, m.ID)
	}
	if t.Model == "" && len(t.Models) == 1 {
		t.Model = t.Models[0]
	}
	switch {
	case ctx.Err() != nil:
	case t.Model != "" && agent.UsesWindow():
		t.Window = upstream.WindowOf(t.Model)
		if t.Window == 0 {
			t.Window = client.Limits(ctx, found, t.Model).Window
		}
	case t.Model != "":
	case len(t.Models) > 0:
		say(messages, "warning: the agent uses its usual model; choose one of the server's with --model: %s", firstOf(t.Models))
	case err != nil:
		say(messages, "warning: the agent uses its usual model, since the server did not list its own (%v); name one with --model", err)
	default:
		say(messages, "warning: the agent uses its usual model, since the server lists none; name one with --model")
	}
	return t
}

// knownKind returns what the settings say that the server is, or "" if it must be asked.
func knownKind(upstream proxy.Upstream) discovery.Kind {
	if upstream.Discovery != nil && !upstream.Discovery.KeepProfile {
		return ""
	}
	return discovery.Kind(upstream.Profile.Name)
}

// baseURL returns what a client of an upstream must be given, on this machine.
func (s *server) baseURL(upstream proxy.Upstream) string {
	scheme := "http://"
	if s.fixed.TLS {
		scheme = "https://"
	}
	return scheme + reachable(s.address) + strings.TrimRight(upstream.Prefix, "/") + clientPath(upstream)
}

// clientPath returns what a client's base URL must end in. The proxy puts the
// upstream's path in place of /v1, and passes paths as they are if it has none.
func clientPath(upstream proxy.Upstream) string {
	if strings.Trim(upstream.URL.Path, "/") != "" {
		return "/v1"
	}
	switch upstream.Profile.Name {
	case "copilot", "deepseek":
		return ""
	case "azure":
		return "/openai/v1"
	}
	return "/v1"
}

func discoveryClient(upstream proxy.Upstream) discovery.Client {
	base := upstream.URL
	if strings.Trim(base.Path, "/") == "" {
		base = base.JoinPath("/", clientPath(upstream))
	}
	header := http.Header{}
	if key := os.Getenv(launch.KeyVariable); key != "" {
		header.Set("Authorization", "Bearer "+key)
	}
	return discovery.NewClient(base, header, &http.Transport{
		Proxy: http.ProxyFromEnvironment, TLSClientConfig: &tls.Config{RootCAs: upstream.RootCAs}, DisableKeepAlives: true,
	})
}

// reachable returns where this machine reaches a listener.
func reachable(address net.Addr) string {
	if tcp, ok := address.(*net.TCPAddr); ok && tcp.IP.IsUnspecified() {
		return net.JoinHostPort("127.0.0.1", strconv.Itoa(tcp.Port))
	}
	return address.String()
}

func firstOf(models []string) string {
	if len(models) <= modelsShown {
		return strings.Join(models, ", ")
	}
	return strings.Join(models[:modelsShown], ", ") + " and " + strconv.Itoa(len(models)-modelsShown) + " more"
}

func describe(t launch.Target) (facts []string) {
	if t.Model != "" {
		facts = append(facts, "model "+t.Model)
	}
	if t.Window > 0 {
		facts = append(facts, "window "+humanize.Comma(int64(t.Window)))
	}
	return facts
}
