package kept_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/turnmend/turnmend/internal/store"
	"github.com/turnmend/turnmend/proxy/internal/kept"
)

// BenchmarkTurn looks up and keeps the next turn of a 1 MB history of 200 turns.
func BenchmarkTurn(b *testing.B) {
	for _, client := range []string{"chained", "resent"} {
		for _, place := range []string{"memory", "auto", "store"} {
			b.Run(client+"/"+place, func(b *testing.B) {
				k := keeperIn(b, place)
				var history []string
				parent := ""
				for n := range 200 {
					question := user(fmt.Sprint(n, strings.Repeat(" word", 1000)))
					history = append(history, question)
					if client == "chained" {
						answer(b, k, request(b, parent, question), fmt.Sprint(n))
					} else {
						answer(b, k, request(b, "", history...), fmt.Sprint(n))
					}
					parent = fmt.Sprint(n)
					history = append(history, said(parent))
				}
				next := request(b, parent, user("Next."))
				if client == "resent" {
					next = request(b, "", append(history, user("Next."))...)
				}
				for n := 0; b.Loop(); n++ {
					answer(b, k, next, fmt.Sprint("next", n))
				}
			})
		}
	}
}

func keeperIn(b *testing.B, place string) kept.Keeper {
	memory := newShelf(b).MemoryShelf
	k := kept.Keeper{Cache: kept.NewCache(1 << 26), Charge: free, Lasting: memory}
	if place == "memory" {
		return k
	}
	s, err := store.Open(b.TempDir(), store.Options{})
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { s.Close() })
	if k.Lasting, err = s.Shelf(1 << 30); err != nil {
		b.Fatal(err)
	}
	if place == "auto" {
		k.Interim = memory
	}
	return k
}
