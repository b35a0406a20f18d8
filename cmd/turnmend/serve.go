package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/turnmend/turnmend/internal/admin"
	"github.com/turnmend/turnmend/internal/keyring"
	"github.com/turnmend/turnmend/internal/store"
	"github.com/turnmend/turnmend/proxy"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

type serveCommand struct {
	Upstream      *url.URL `help:"The provider's base URL." required:""`
	Profile       string   `help:"The provider's profile. By default it follows the host name."`
	Listen        string   `help:"Where clients connect." default:"127.0.0.1:8080"`
	AdminListen   string   `help:"Where metrics, health and diagnostics are served." default:"127.0.0.1:9464"`
	Store         string   `help:"A directory, memory: or a Redis URL."`
	ContextWindow int      `help:"The model's context window, in tokens."`
	IDs           string   `name:"ids" help:"When items lose their ids." enum:"auto,strip,keep" default:"auto"`
	Mode          string   `help:"Whether to edit requests, or only count." enum:"enforce,report" default:"enforce"`
}

func (c *serveCommand) Run(term terminal) error {
	profile, ok := responses.ProfileNamed(cmp.Or(c.Profile, responses.ProfileForHost(c.Upstream.Hostname()).Name))
	if !ok {
		return errors.New("there is no such profile")
	}
	keys, err := keyring.Parse(os.Getenv("TURNMEND_KEYS"))
	if err != nil {
		return err
	}
	monitor := proxy.NewMonitor(version())
	kept, err := store.Open(cmp.Or(c.Store, "memory:"), store.Options{Keys: keys, OnError: func(op string, _ error) { monitor.StoreError(op) }})
	if err != nil {
		return err
	}
	defer kept.Close()
	p, err := proxy.New(proxy.Config{Upstreams: []proxy.Upstream{{
		Name: "default", URL: c.Upstream, Profile: profile, Window: c.ContextWindow, IDs: sanitize.IDPolicy(c.IDs), Report: c.Mode == "report",
	}}}, proxy.Options{Store: kept, Keys: kept.Keys(), Monitor: monitor, Log: slog.New(slog.NewJSONHandler(term.err, nil))})
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", c.Listen)
	if err != nil {
		return err
	}
	adminListener, err := net.Listen("tcp", c.AdminListen)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	defer stop()
	go func() {
		_ = http.Serve(adminListener, admin.Handler(admin.Options{Monitor: monitor, Ready: p.Ready, Version: version()}))
	}()
	go func() { _ = p.Serve(listener) }()
	<-ctx.Done()
	drain, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	return p.Shutdown(drain)
}
