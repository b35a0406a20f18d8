package main

import (
	"errors"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/turnmend/turnmend/proxy"
)

func TestStoreErrorsAreAllCountedAndSeldomLogged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		e := &storeErrors{monitor: proxy.NewMonitor(""), log: newLogger(&log, "text", slog.LevelInfo)}
		for range 101 {
			e.report("read", errors.New("the store is unavailable"))
			time.Sleep(storeErrorInterval / 100)
		}
		if counted := e.monitor.Snapshot().StoreErrors; counted != 101 || strings.Count(log.String(), "\n") != 2 || !strings.HasSuffix(log.String(), "unlogged=99\n") {
			t.Errorf("counted %d, and logged\n%s", counted, log.String())
		}
	})
}
