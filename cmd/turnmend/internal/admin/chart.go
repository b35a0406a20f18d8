package admin

import (
	"fmt"
	"hash/crc32"
	"slices"
	"time"
)

// The commonest causes have a colour each, in the order of page.css. The rest share sharedColours more.
var ownColours = []string{
	"invalid_encrypted_content", "item_not_found", "context_length_exceeded", "rate_limit", "unknown", "unsupported_parameter",
	"upstream_unreachable", "upstream_dropped", "upstream_timeout", "stream_cut", "overloaded", "provider_error",
	"authentication", "missing_required_reasoning_item",
}

const sharedColours = 8

// colourOf depends on the name alone, so a cause looks the same on every load and every replica.
func colourOf(cause string) int {
	if at := slices.Index(ownColours, cause); at >= 0 {
		return at
	}
	return len(ownColours) + int(crc32.ChecksumIEEE([]byte(cause))%sharedColours)
}

// A chart is the last hour as stacked bars. Its geometry is in percent of the
// plot, so that it fits any width while its text keeps its size.
type chart struct {
	Bars   []bar
	Levels []tick // along the left
	Times  []tick // along the bottom
}

// A band is one cause's failures, or its heals, on all upstreams.
type band struct {
	cause  string
	healed bool
	counts perMinute
}

type bar struct {
	X, Y, Width, Height percentage
	Colour              int
	Healed              bool
	Title               string
}

type tick struct {
	At    percentage
	Label string
}

type percentage float64

func (p percentage) String() string { return fmt.Sprintf("%.2f%%", float64(p)) }

func share(part, whole int) percentage { return 100 * percentage(part) / percentage(whole) }

// bandsOf puts failures on the baseline, where their shape is easiest to read.
func bandsOf(rows []*causeRow) []band {
	var bands []band
	add := func(cause string, healed bool, counts *perMinute) {
		at := slices.IndexFunc(bands, func(b band) bool { return b.cause == cause && b.healed == healed })
		if at < 0 {
			at = len(bands)
			bands = append(bands, band{cause: cause, healed: healed})
		}
		for minute, n := range counts {
			bands[at].counts[minute] += n
		}
	}
	for _, r := range rows {
		add(r.Name, false, &r.Failed)
	}
	for _, r := range rows {
		add(r.Name, true, &r.Healed)
	}
	return bands
}

func (b *band) title(at time.Time, n int) string {
	fate := "failed"
	if b.healed {
		fate = "healed"
	}
	return fmt.Sprintf("%s %s: %d %s", at.Format("15:04"), b.cause, n, fate)
}

func newChart(rows []*causeRow, now time.Time) chart {
	bands := bandsOf(rows)
	var totals perMinute
	for _, b := range bands {
		for minute, n := range b.counts {
			totals[minute] += n
		}
	}

	var c chart
	peak := slices.Max(totals[:])
	step := roundStep(peak)
	top := max(1, (peak+step-1)/step) * step
	for level := 0; level <= top; level += step {
		c.Levels = append(c.Levels, tick{100 - share(level, top), roughly(float64(level))})
	}

	slot := share(1, len(totals))
	for minute := range totals {
		at := now.UTC().Add(time.Duration(minute+1-len(totals)) * time.Minute)
		x := share(minute, len(totals))
		if at.Minute()%10 == 0 {
			c.Times = append(c.Times, tick{x + slot/2, at.Format("15:04")})
		}
		stacked := 0
		for _, b := range bands {
			if n := b.counts[minute]; n > 0 {
				stacked += n
				c.Bars = append(c.Bars, bar{
					X: x + slot/10, Y: 100 - share(stacked, top), Width: slot * 0.8, Height: share(n, top),
					Colour: colourOf(b.cause), Healed: b.healed, Title: b.title(at, n),
				})
			}
		}
	}
	return c
}

// roundStep returns the least of 1, 2, 5, 10, 20 and so on that reaches peak in five steps.
func roundStep(peak int) int {
	for scale := 1; ; scale *= 10 {
		for _, step := range []int{scale, 2 * scale, 5 * scale} {
			if 5*step >= peak {
				return step
			}
		}
	}
}
