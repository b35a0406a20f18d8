package admin

import (
	"fmt"
	"slices"
	"time"

	"github.com/turnmend/turnmend/diagnostics"
)

// colours is how many reasons get a colour of their own. The rest share one more.
const colours = 6

type perMinute = [len(diagnostics.Trend{}.PerMinute)]int

// A chart is the last hour as stacked bars. Its geometry is in percent of the
// plot, so that it fits any width while its text keeps its size.
type chart struct {
	Legend []band
	Bars   []bar
	Levels []tick // along the left
	Times  []tick // along the bottom
}

// A band is one colour of the chart. The last may be for "all others", with no Reason.
type band struct {
	Reason diagnostics.Reason
	counts perMinute
}

// Name labels the band.
func (b band) Name() string {
	if b.Reason == "" {
		return "all others"
	}
	return string(b.Reason)
}

type bar struct {
	X, Y, Width, Height percentage
	Colour              int
	Title               string
}

type tick struct {
	At    percentage
	Label string
}

type percentage float64

func (p percentage) String() string { return fmt.Sprintf("%.2f%%", float64(p)) }

func share(part, whole int) percentage { return 100 * percentage(part) / percentage(whole) }

// newChart gives colours in the order of the rows, so that the most urgent
// reason lies on the baseline, where its shape is easiest to read.
func newChart(rows []row, now time.Time) chart {
	var c chart
	var totals perMinute
	for _, r := range rows {
		colour := c.colourOf(r.Reason)
		if colour == len(c.Legend) {
			c.Legend = append(c.Legend, band{})
			if colour < colours {
				c.Legend[colour].Reason = r.Reason
			}
		}
		for minute, n := range r.PerMinute {
			c.Legend[colour].counts[minute] += n
			totals[minute] += n
		}
	}

	peak := slices.Max(totals[:])
	step := roundStep(peak)
	top := max(1, (peak+step-1)/step) * step
	for level := 0; level <= top; level += step {
		c.Levels = append(c.Levels, tick{100 - share(level, top), roughly(int64(level))})
	}

	slot := share(1, len(totals))
	for minute := range totals {
		at := now.UTC().Add(time.Duration(minute+1-len(totals)) * time.Minute)
		x := share(minute, len(totals))
		if at.Minute()%10 == 0 {
			c.Times = append(c.Times, tick{x + slot/2, at.Format("15:04")})
		}
		stacked := 0
		for colour, b := range c.Legend {
			if n := b.counts[minute]; n > 0 {
				stacked += n
				c.Bars = append(c.Bars, bar{
					X: x + slot/10, Y: 100 - share(stacked, top), Width: slot * 0.8, Height: share(n, top),
					Colour: colour, Title: fmt.Sprintf("%s %s: %d", at.Format("15:04"), b.Name(), n),
				})
			}
		}
	}
	return c
}

// colourOf returns the band that a reason has, or would get.
func (c chart) colourOf(reason diagnostics.Reason) int {
	if i := slices.IndexFunc(c.Legend, func(b band) bool { return b.Reason == reason }); i >= 0 {
		return i
	}
	return min(len(c.Legend), colours)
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
