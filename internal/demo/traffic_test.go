package demo

import (
	"context"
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
