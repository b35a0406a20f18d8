// Package demo shows the real proxy at work in front of simulated providers,
// on loopback. It needs no key and writes no file.
package demo

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/turnmend/turnmend/cmd/turnmend/internal/admin"
	"github.com/turnmend/turnmend/internal/keyring"
	"github.com/turnmend/turnmend/internal/simulator"
	"github.com/turnmend/turnmend/internal/store"
	"github.com/turnmend/turnmend/proxy"
	"github.com/turnmend/turnmend/responses"
)

const (
	window       = 32_000 // tokens; small, so that a conversation outgrows it within a second
	closeTimeout = 2 * time.Second
)

// An upstream is a simulated provider. Its name is also its dialect and its profile.
type upstream struct{ name, prefix string }

var (
	openAI = upstream{name: "openai"}
	azure  = upstream{name: "azure", prefix: "/azure"}
	llama  = upstream{name: "llamacpp", prefix: "/llamacpp"}
)

// prices are made up.
var prices = map[string]proxy.Price{
	"gpt-sim*": {Input: 1.25, Cached: 0.125, Output: 10},
	modelSlow:  {Input: 5, Cached: 0.5, Output: 30},
}

// A Stage is a running proxy, its admin listener and the providers behind it.
type Stage struct {
	// ProxyURL and AdminURL have no path.
	ProxyURL, AdminURL string

	providerURLs map[upstream]string
	sends        atomic.Int64 // requests that reached a provider
	rounds       atomic.Uint64
	client       *http.Client

	proxy   *proxy.Proxy
	store   *store.Store
	servers []*http.Server
	serving sync.WaitGroup
}

// Options configure a Stage.
type Options struct {
	// Proxy and Admin are closed with the Stage. Nil is a free loopback port.
	Proxy, Admin net.Listener
	Version      string

	report bool // lets a test see that the tour notices a proxy which mends nothing
}

// Start returns a Stage that takes requests.
func Start(o Options) (_ *Stage, err error) {
	// A zero Transport ignores HTTP_PROXY.
	s := &Stage{providerURLs: map[upstream]string{}, client: &http.Client{Transport: &http.Transport{}}}
	defer func() {
		if err != nil {
			err = errors.Join(err, s.Close())
		}
	}()
	var config proxy.Config
	for _, u := range []upstream{openAI, azure, llama} {
		listener, err := orFreePort(nil)
		if err != nil {
			return nil, err
		}
		s.providerURLs[u] = s.serve(listener, s.provider(u))
		profile, _ := responses.ProfileNamed(u.name)
		config.Upstreams = append(config.Upstreams, proxy.Upstream{
			Name: u.name, Prefix: u.prefix, Profile: profile, Window: window, Report: o.report,
			URL:          &url.URL{Scheme: "http", Host: listener.Addr().String()},
			ClientHeader: clientHeader, Clients: []string{clientCoder, clientSupport, clientResearch}, Prices: prices,
		})
	}
	s.store, err = store.Open("memory:", store.Options{})
	if err != nil {
		return nil, err
	}
	monitor := proxy.NewMonitor(o.Version)
	s.proxy, err = proxy.New(config, proxy.Options{Store: s.store, Keys: [][]byte{keyring.Generate()}, Monitor: monitor})
	if err != nil {
		return nil, err
	}
	o.Proxy, err = orFreePort(o.Proxy)
	if err != nil {
		return nil, err
	}
	o.Admin, err = orFreePort(o.Admin)
	if err != nil {
		return nil, err
	}
	s.AdminURL = s.serve(o.Admin, admin.Handler(admin.Options{
		Address: o.Admin.Addr().String(), Facts: s.proxy.Facts,
		BaseURL: func(u proxy.Upstream) string { return urlOf(o.Proxy) + u.Prefix + "/v1" },
		Monitor: monitor, Ready: s.proxy.Ready, Version: o.Version, Lessons: s.proxy, Config: func() proxy.Config { return config },
	}))
	s.ProxyURL = urlOf(o.Proxy)
	s.serving.Go(func() { _ = s.proxy.Serve(o.Proxy) }) // a listener that fails shows in the next request
	return s, nil
}

// ProviderURL returns where the simulated OpenAI is reached without the proxy.
func (s *Stage) ProviderURL() string { return s.providerURLs[openAI] }

// Close stops everything. Requests that are still open get two seconds.
func (s *Stage) Close() error {
	s.client.CloseIdleConnections()
	if s.proxy != nil {
		ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
		defer cancel()
		_ = s.proxy.Shutdown(ctx) // a simulated turn is no loss
	}
	var errs []error
	for _, server := range s.servers {
		errs = append(errs, server.Close())
	}
	s.serving.Wait()
	if s.store != nil {
		errs = append(errs, s.store.Close())
	}
	return errors.Join(errs...)
}

func (s *Stage) provider(u upstream) http.Handler {
	provider := simulator.New(simulator.Options{Dialect: u.name, Window: window, Model: answer})
	provider.Know(providerKnowledge())
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.sends.Add(1)
		provider.ServeHTTP(w, r)
	})
}

func (s *Stage) serve(listener net.Listener, handler http.Handler) string {
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
	s.servers = append(s.servers, server)
	s.serving.Go(func() { _ = server.Serve(listener) })
	return urlOf(listener)
}

func orFreePort(listener net.Listener) (net.Listener, error) {
	if listener != nil {
		return listener, nil
	}
	return net.Listen("tcp", "127.0.0.1:0")
}

// urlOf returns where this machine reaches a listener.
func urlOf(listener net.Listener) string {
	host, port, _ := net.SplitHostPort(listener.Addr().String())
	if net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, port)
}
