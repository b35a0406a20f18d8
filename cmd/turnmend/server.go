package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/turnmend/turnmend/cmd/turnmend/internal/admin"
	"github.com/turnmend/turnmend/cmd/turnmend/internal/config"
	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/internal/store"
	"github.com/turnmend/turnmend/internal/tracing"
	"github.com/turnmend/turnmend/proxy"
)

// A server is a running proxy with its store and its admin listener.
type server struct {
	fixed    config.Fixed // as they were at the start
	settings atomic.Pointer[config.Config]
	level    slog.LevelVar
	log      *slog.Logger // at that level
	events   *slog.Logger // starts, reloads and stops, which no level hides

	monitor *diagnostics.Monitor
	traces  *tracing.Exporter
	store   *store.Store
	proxy   *proxy.Proxy
	admin   *http.Server
	failed  chan error // a listener has stopped

	address, adminAddress net.Addr
}

// startServer opens everything or nothing. The ports come first, so that a
// start that cannot succeed leaves no store behind.
func startServer(settings *config.Config, storeOptions store.Options, monitor *diagnostics.Monitor, logs io.Writer) (_ *server, err error) {
	s := &server{fixed: settings.Fixed, monitor: monitor, failed: make(chan error, 2)}
	s.settings.Store(settings)
	s.level.Set(settings.LogLevel)
	buffer := &logBuffer{out: logs}
	s.log = buffer.logger(settings.LogFormat, &s.level)
	s.events = buffer.logger(settings.LogFormat, slog.LevelInfo)
	closeOnError := func(c io.Closer) {
		if err != nil {
			_ = c.Close()
		}
	}

	clients, err := listen("--listen", settings.Listen)
	if err != nil {
		return nil, err
	}
	defer closeOnError(clients)
	operators, err := listen("--admin-listen", settings.AdminListen)
	if err != nil {
		return nil, err
	}
	defer closeOnError(operators)
	s.address, s.adminAddress = clients.Addr(), operators.Addr()
	storeOptions.OnError = (&storeErrors{monitor: s.monitor, log: s.log}).report
	s.store, err = store.Open(string(settings.Store), storeOptions)
	if err != nil {
		return nil, err
	}
	defer closeOnError(s.store)
	s.traces, err = tracing.FromEnvironment(version(), s.log)
	if err != nil {
		return nil, err
	}
	s.proxy, err = proxy.New(settings.Proxy, proxy.Options{
		Store: s.store, Keys: s.store.Keys(), Monitor: s.monitor, Log: s.log, ClientTimeout: settings.ClientTimeout,
		ResponsesSize: int64(settings.ResponsesSize), Traces: s.traces.Provider(),
	})
	if err != nil {
		return nil, err
	}
	s.admin = s.newAdmin(operators.Addr())
	limitMemory(settings.Proxy, int64(s.fixed.ResponsesSize))

	s.events.Info("listening", "listen", clients.Addr().String(), "tls", settings.TLS, "admin_listen", operators.Addr().String(),
		settings.Upstreams(), "store", settings.Store.String(), "seals", len(s.store.Keys()) > 0, "version", version())
	go func() { s.failed <- listenerError("--listen", s.proxy.Serve(s.withTLS(clients))) }()
	go func() { s.failed <- listenerError("--admin-listen", s.admin.Serve(operators)) }()
	return s, nil
}

func listen(flag string, address config.Address) (net.Listener, error) {
	listener, err := net.Listen("tcp", string(address))
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		return nil, fmt.Errorf("%s is in use: stop what listens there, or give %s another port", address, flag)
	case err != nil:
		return nil, fmt.Errorf("%w: give %s another address", err, flag)
	}
	return listener, nil
}

func listenerError(flag string, cause error) error {
	return errors.Join(fmt.Errorf("the listener of %s has stopped", flag), cause)
}

func (s *server) withTLS(listener net.Listener) net.Listener {
	if !s.fixed.TLS {
		return listener
	}
	return tls.NewListener(listener, &tls.Config{
		NextProtos:     []string{"http/1.1"},
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return s.settings.Load().Certificate, nil },
	})
}

func (s *server) newAdmin(address net.Addr) *http.Server {
	return &http.Server{
		Handler: admin.Handler(admin.Options{
			Monitor: s.monitor, Ready: s.proxy.Ready, Version: version(), Lessons: s.proxy, Facts: s.proxy.Facts, Address: address.String(),
			BaseURL: s.baseURL,
			Token:   func() string { return string(s.settings.Load().AdminToken) },
			Config:  func() proxy.Config { return s.settings.Load().Proxy },
		}),
		ReadTimeout:    10 * time.Second,
		WriteTimeout:   30 * time.Second,
		IdleTimeout:    3 * time.Minute,
		MaxHeaderBytes: 64 << 10,
		ErrorLog:       slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
	}
}

// reload puts all of a new config in force, or none of it.
func (s *server) reload(load func() (*config.Config, error)) {
	next, err := load()
	if err == nil {
		err = s.proxy.Reload(next.Proxy)
	}
	s.monitor.ConfigLoaded(err == nil)
	if err != nil {
		s.events.Error("reload failed; the old config stays", "error", err.Error())
		return
	}
	if next.Certificate == nil { // a TLS listener stays one until a restart
		next.Certificate = s.settings.Load().Certificate
	}
	s.settings.Store(next)
	s.level.Set(next.LogLevel)
	limitMemory(next.Proxy, int64(s.fixed.ResponsesSize))
	if keys := s.fixed.Changes(next.Fixed); len(keys) > 0 {
		s.events.Warn("these changes need a restart", "keys", keys)
	}
	s.events.Info("reloaded", next.Upstreams())
}

// stop drains the proxy, for no longer than the drain timeout or until another
// signal. The admin listener goes last, so that the drain can be watched.
func (s *server) stop(signals <-chan os.Signal) error {
	timeout := s.settings.Load().DrainTimeout
	s.events.Info("draining", "timeout", timeout.String())
	drain, cut := context.WithCancelCause(context.Background())
	defer cut(nil)
	go func() {
		select {
		case <-signals:
			cut(errors.New("a second signal"))
		case <-time.After(timeout):
			cut(errors.New("the drain timeout"))
		case <-drain.Done():
		}
	}()
	if err := s.proxy.Shutdown(drain); drain.Err() != nil {
		s.events.Warn("open requests were broken off", "by", context.Cause(drain).Error())
	} else if err != nil {
		s.events.Warn("the listener did not close cleanly", "error", err.Error())
	}
	err := s.store.Close()
	s.sendLastSpans()

	lastScrape, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = s.admin.Shutdown(lastScrape) // the exit closes what is left
	s.events.Info("stopped")
	return err
}

func (s *server) sendLastSpans() {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	if err := s.traces.Close(ctx); err != nil {
		s.log.Warn("the last traces could not be exported", "error", err.Error())
	}
}
