//go:build linux && soak

package soak

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/turnmend/turnmend/proxy"
)

const (
	floodClients = 50
	// maxPeak allows the collector as much again as the budget, and 512 MiB for
	// indexes that are being built and for decoders.
	maxPeak = 2*proxy.DefaultBodyBudget + 512<<20
)

// A flood is one costly request, sent by many clients at once.
type flood struct {
	name, encoding string
	body           func(t *testing.T) []byte
	alone          int // its status when it has the proxy to itself
}

func floods() []flood {
	const message = `{"model":"m","input":[{"role":"user","content":"`
	large := func(*testing.T) []byte { return repeated(message, "a", 60<<20, `"}]}`) }
	values := func(n int) func(*testing.T) []byte {
		return func(*testing.T) []byte { return repeated(`{"model":"m","input":"Go","metadata":[`, "0,", n, "0]}") }
	}
	items := func(n int) func(*testing.T) []byte {
		return func(*testing.T) []byte { return repeated(`{"model":"m","input":[`, "{},", n, "{}]}") }
	}
	// A bomb is the start of a request, and then 4 GiB of one letter.
	bomb := func(compress func(*testing.T, []byte) []byte) func(*testing.T) []byte {
		return func(t *testing.T) []byte {
			return append(compress(t, repeated(message, "a", 16<<20, "")), bytes.Repeat(compress(t, repeated("", "a", 16<<20, "")), 255)...)
		}
	}
	return []flood{
		{"60 MiB", "identity", large, http.StatusOK},
		{"4 million values", "identity", values(4e6), http.StatusOK},
		{"5 million values", "identity", values(5e6), http.StatusRequestEntityTooLarge},
		{"500,000 items", "identity", items(5e5), http.StatusOK},
		{"a million items", "identity", items(1e6), http.StatusRequestEntityTooLarge},
		{"gzip bomb", "gzip", bomb(gzipped), http.StatusRequestEntityTooLarge},
		{"zstd bomb", "zstd", bomb(zstded), http.StatusRequestEntityTooLarge},
	}
}

func repeated(start, part string, n int, end string) []byte {
	return slices.Concat([]byte(start), bytes.Repeat([]byte(part), n), []byte(end))
}

func gzipped(t *testing.T, plain []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, err := w.Write(plain)
	must(t, err)
	must(t, w.Close())
	return out.Bytes()
}

func zstded(t *testing.T, plain []byte) []byte {
	w, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(16<<20))
	must(t, err)
	return w.EncodeAll(plain, nil)
}

func TestFloodsAreQueuedOrRefusedInBoundedMemory(t *testing.T) {
	t.Parallel()
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // the client sees what comes of a failure
		time.Sleep(200 * time.Millisecond) // so that requests overlap
		_, _ = io.WriteString(w, `{"status":"completed","output":[]}`)
	}))
	t.Cleanup(upstream.Close)
	for _, f := range floods() {
		t.Run(f.name, func(t *testing.T) { f.run(t, upstream.URL) })
	}
}

func (f flood) run(t *testing.T, upstream string) {
	r := startReplica(t, plainBinary, "upstreams: [{name: sink, url: "+upstream+"}]\n", "--store", "memory:")
	body := f.body(t)
	head := fmt.Appendf(nil, "POST %s HTTP/1.1\r\nHost: %s\r\nContent-Encoding: %s\r\nContent-Length: %d\r\n\r\n", turnPath, r.addr, f.encoding, len(body))
	send := func() result { return sendRaw(r.addr, 2*time.Minute, head, body) }

	l := newLedger(t)
	var clients sync.WaitGroup
	for range floodClients {
		clients.Go(func() {
			got := send()
			l.count(http.StatusText(got.status))
			refused := got.status == http.StatusServiceUnavailable && got.header.Get("Retry-After") != ""
			if got.err != nil || got.status != f.alone && !refused {
				l.violation("got %v; want %d, or 503 with Retry-After", got, f.alone)
			}
		})
	}
	clients.Wait()

	eventually(t, patience, func() string {
		if now := r.footprint(); now.bodies > 0 {
			return fmt.Sprintf("an idle replica has %v", now)
		}
		return ""
	})
	if got := send(); got.status != f.alone {
		t.Errorf("alone, after the flood: %v; want %d", got, f.alone)
	}
	peak, err := r.PeakMemory()
	must(t, err)
	if peak > maxPeak {
		t.Errorf("the peak was %d MiB, want at most %d", peak>>20, maxPeak>>20)
	}
	r.stop()
	t.Logf("%d KiB each, peak %d MiB: %s", len(body)>>10, peak>>20, strings.Join(strings.Fields(table(l.snapshot())), " "))
}
