package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/signal"
	"syscall"

	"github.com/turnmend/turnmend/cmd/turnmend/internal/demo"
)

const (
	demoNextSteps = `
Next:
  turnmend demo --stay                                 the status page and metrics, with traffic
  turnmend check request.json                          what would be mended in a request of yours
  turnmend serve --upstream https://api.openai.com/v1  then use http://127.0.0.1:8080/v1 as base URL
`
	demoAddresses = `
Live traffic is running. Press Ctrl-C to stop.
  Status page  %[1]s/
  Metrics      %[1]s/metrics
  Simulator    %[3]s/v1 (without turnmend)
  Try a turn   curl -i %[2]s/v1/responses -d '{"model":"gpt-sim","input":"Hello"}'
`
)

type demoCommand struct {
	Stay        bool   `help:"Keep running with live traffic, for the status page and the metrics."`
	Listen      string `help:"With --stay, where clients connect (default: 127.0.0.1:8080, or a free port)." placeholder:"ADDRESS"`
	AdminListen string `help:"With --stay, where the status page is (default: 127.0.0.1:9464, or a free port)." placeholder:"ADDRESS"`
}

func (*demoCommand) Help() string { return "Examples:\n\n\tturnmend demo\n\tturnmend demo --stay" }

func (c *demoCommand) Run(term terminal) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return c.play(ctx, term)
}

func (c *demoCommand) play(ctx context.Context, term terminal) error {
	options := demo.Options{Version: version()}
	if c.Stay {
		var err error
		options.Proxy, err = demoListener("--listen", c.Listen, "127.0.0.1:8080")
		if err != nil {
			return err
		}
		defer options.Proxy.Close()
		options.Admin, err = demoListener("--admin-listen", c.AdminListen, "127.0.0.1:9464")
		if err != nil {
			return err
		}
		defer options.Admin.Close()
	}
	stage, err := demo.Start(options)
	if err != nil {
		return err
	}
	defer stage.Close()
	if err := stage.Tour(ctx, term.out); ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err != nil {
		return fmt.Errorf("the demo did not go as it should:\n%w", err)
	}
	if !c.Stay {
		_, err := fmt.Fprint(term.out, demoNextSteps)
		return err
	}
	fmt.Fprintf(term.out, demoAddresses, stage.AdminURL, stage.ProxyURL, stage.ProviderURL())
	return stage.Traffic(ctx)
}

// demoListener listens on the address that was asked for. With none, it tries
// the usual one and then any free port.
func demoListener(flag, asked, usual string) (net.Listener, error) {
	if asked == "" {
		if listener, err := net.Listen("tcp", usual); err == nil {
			return listener, nil
		}
		asked = "127.0.0.1:0"
	}
	listener, err := net.Listen("tcp", asked)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	return listener, nil
}
