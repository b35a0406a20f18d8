package main

import (
	"fmt"
	"io"
	"log"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/turnmend/turnmend/cmd/turnmend/internal/config"
	"github.com/turnmend/turnmend/internal/store"
	"github.com/turnmend/turnmend/proxy"
)

type serveCommand struct {
	CheckConfig bool `help:"Check the settings, print those in force, and exit."`
	settingFlags
}

// settingFlags are the flags that serve and run share.
type settingFlags struct {
	Config config.Path `placeholder:"FILE" help:"A YAML file of settings. Flags and variables win over it."`
	config.Settings
}

func (*serveCommand) Help() string {
	return `SIGHUP reloads the file, the certificate and the admin token. SIGTERM lets open requests finish. Sealing keys come from TURNMEND_KEYS or the file that TURNMEND_KEYS_FILE names, or else from a file that is made in the store's directory.

Examples:

	turnmend serve --upstream https://api.openai.com/v1
	turnmend serve --upstream http://127.0.0.1:8000/v1 --mode report
	turnmend serve --config turnmend.yaml --check-config`
}

func (c *serveCommand) Run(term terminal, command *kong.Context) (err error) {
	unknown := unknownVariables(command.Model)
	settings, storeOptions, err := c.prepare()
	if err != nil || c.CheckConfig {
		warnOfVariables(term.err, unknown) // one of them may be why a setting is missing
	}
	if err != nil {
		return err
	}
	if c.CheckConfig {
		if err := store.Check(string(settings.Store), storeOptions); err != nil {
			return err
		}
		_, err := fmt.Fprint(term.out, "The configuration is valid.\n\n", printable(settings.String()))
		return err
	}

	// Signals are caught first, so that one sent during start-up is handled after it.
	reloads := make(chan os.Signal, 1)
	stops := make(chan os.Signal, 2)
	signal.Notify(reloads, syscall.SIGHUP)
	signal.Notify(stops, syscall.SIGTERM, os.Interrupt)
	signal.Ignore(syscall.SIGPIPE) // a log reader that dies must not take open streams with it

	monitor := proxy.NewMonitor(version())
	logs := newLogQueue(term.err, settings.LogFormat, monitor.LogLinesDropped)
	log.SetOutput(logs) // net/http reports a few things there
	defer func() {
		if flowing := logs.close(); !flowing && err != nil {
			err = errUnsaid
		}
	}()
	for _, v := range unknown {
		newLogger(logs, settings.LogFormat, slog.LevelWarn).Warn("unknown variable", "name", v.name, "nearest", v.nearest)
	}
	paceCollector()
	s, err := startServer(settings, storeOptions, monitor, logs)
	if err != nil {
		return err
	}
	for {
		select {
		case <-reloads:
			s.reload(c.load)
		case <-stops:
			return s.stop(stops)
		case err := <-s.failed:
			_ = s.stop(stops) // the listener's failure is the one to report
			return err
		}
	}
}

func warnOfVariables(w io.Writer, unknown []unknownVariable) {
	for _, v := range unknown {
		say(w, "warning: %s is not a setting, and is ignored; the nearest is %s", v.name, v.nearest)
	}
}

func (c *settingFlags) prepare() (*config.Config, store.Options, error) {
	settings, err := c.load()
	if err != nil {
		return nil, store.Options{}, err
	}
	keys, _, err := environmentKeys()
	return settings, store.Options{Keys: keys, MaxBytes: int64(settings.StoreSize)}, err
}

func (c *settingFlags) load() (*config.Config, error) {
	return config.Load(string(c.Config), c.Settings)
}
