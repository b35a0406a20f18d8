package sanitize_test

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/turnmend/turnmend/internal/simulator/workload"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

// BenchmarkMend indexes, sanitizes and splices a history that needs repairs.
// It times json.Valid on the same bytes in the same run, and reports how many
// times as fast it was.
func BenchmarkMend(b *testing.B) {
	for _, megabytes := range []int{1, 10} {
		b.Run(fmt.Sprintf("%dMB", megabytes), func(b *testing.B) {
			raw := workload.Body(1, megabytes<<20, workload.Options{Repair: true})
			body := string(raw)
			var validating time.Duration
			b.SetBytes(int64(len(raw)))
			b.ReportAllocs()
			for b.Loop() {
				request, err := responses.Parse(body)
				if err != nil {
					b.Fatal(err)
				}
				if mended, _ := sanitize.Mend(request, sanitize.Options{}); len(mended.Pieces()) == 1 {
					b.Fatal("nothing was repaired")
				}
				b.StopTimer()
				began := time.Now()
				json.Valid(raw)
				validating += time.Since(began)
				b.StartTimer()
			}
			b.ReportMetric(float64(validating)/float64(b.Elapsed()), "x-json.Valid")
		})
	}
}
