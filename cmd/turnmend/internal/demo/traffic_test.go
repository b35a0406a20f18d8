package demo

import (
	"context"
	"io"
	"strings"
	"testing"
	"time"
)

// What a round shows is tested in deploy, against the dashboard's queries.
func TestTrafficRunsUntilItIsStopped(t *testing.T) {
	s := start(t, Options{})
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	done := make(chan error, 1)
	go func() { done <- s.Traffic(ctx) }()
	for s.sends.Load() < 3 {
		select {
		case err := <-done:
			t.Fatalf("the traffic ended by itself: %v", err)
		case <-time.After(10 * time.Millisecond):
		}
	}
	stop()
	if err := <-done; err != nil {
		t.Errorf("being stopped is an error: %v", err)
	}
}

func TestARoundFillsTheStatusPage(t *testing.T) {
	s := start(t, Options{})
	if err := s.Round(t.Context(), 0); err != nil {
		t.Fatal(err)
	}
	response, err := s.client.Get(s.AdminURL)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{clientCoder, clientSupport, clientResearch, clientUnlisted, `id="unknown"`, ">Delete</button>", ">gpt-sim* <div", "enforce mode"} {
		if !strings.Contains(string(page), want) {
			t.Errorf("the page lacks %s", want)
		}
	}
}

func TestTrafficFailsWhenTheProxyIsGone(t *testing.T) {
	s, err := Start(Options{})
	if err != nil {
		t.Fatal(err)
	}
	if err := s.Close(); err != nil {
		t.Fatal(err)
	}
	if err := s.Traffic(t.Context()); err == nil {
		t.Error("no error")
	}
}
