package lessons

import (
	"slices"
	"time"

	"github.com/zeebo/xxh3"
)

// A crash is an edited request that got a 5xx. It is kept only in this process, and briefly.
type crash struct {
	request xxh3.Uint128
	at      time.Time
}

const (
	crashLifetime = 10 * time.Minute
	maxCrashes    = 64 // that a scope remembers
)

// Crashes returns the hash of each edited request that has lately got a 5xx, once for each time.
func (b *Book) Crashes(scope Scope) []xxh3.Uint128 {
	crashes, _ := b.crashes.GetIfPresent(scope.Name)
	var requests []xxh3.Uint128
	for _, c := range crashes {
		if time.Since(c.at) < crashLifetime {
			requests = append(requests, c.request)
		}
	}
	return requests
}

func (b *Book) noteCrash(name string, update Update) {
	if update.Crashed == (xxh3.Uint128{}) && update.Retried == (xxh3.Uint128{}) {
		return
	}
	crashes, _ := b.crashes.GetIfPresent(name)
	crashes = slices.DeleteFunc(slices.Clone(crashes), func(c crash) bool { return c.request == update.Retried })
	if update.Crashed != (xxh3.Uint128{}) {
		crashes = append(crashes[max(len(crashes)-maxCrashes+1, 0):], crash{update.Crashed, time.Now()})
	}
	b.crashes.Set(name, crashes)
}
