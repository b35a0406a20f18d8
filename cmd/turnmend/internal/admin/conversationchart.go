package admin

import (
	"fmt"
	"strconv"
)

// A sizeChart has a column for each kept turn. Like a chart, it is measured in percent of the plot.
type sizeChart struct {
	Columns []column
	Levels  []tick // along the left
	Numbers []tick // along the bottom
}

type column struct {
	*turnRow
	X, Middle, Width percentage // of its slot
	BarX, BarWidth   percentage
	Whole, Short     extent // as sent, and as forwarded
	WindowY          percentage
	Title            string
}

type extent struct{ Y, Height percentage }

// newSizeChart takes turns oldest first. It has no columns if no size is known.
func newSizeChart(rows []*turnRow) sizeChart {
	const leastSlots, mostNumbers = 12, 8
	largest, window := 0, 0
	for _, r := range rows {
		largest = max(largest, r.Sent, r.Forwarded)
		window = max(window, r.Window)
	}
	var c sizeChart
	if largest == 0 {
		return c
	}
	peak := max(largest, min(window, 4*largest)) // a window far above would flatten the columns
	step := roundStep(peak)
	top := (peak + step - 1) / step * step
	for level := 0; level <= top; level += step {
		c.Levels = append(c.Levels, tick{100 - share(level, top), roughly(float64(level))})
	}
	extentOf := func(tokens int) extent { return extent{100 - share(tokens, top), share(tokens, top)} }
	slots := max(len(rows), leastSlots)
	slot := share(1, slots)
	every := (slots + mostNumbers - 1) / mostNumbers
	for at, r := range rows {
		x := share(at, slots)
		c.Columns = append(c.Columns, column{
			turnRow: r, X: x, Middle: x + slot/2, Width: slot, BarX: x + slot/10, BarWidth: slot * 0.8,
			Whole: extentOf(r.Sent), Short: extentOf(r.Forwarded), WindowY: extentOf(r.Window).Y,
			Title: fmt.Sprintf("Turn %d: %s tokens sent, %s forwarded", r.Number, count(r.Sent), count(r.Forwarded)),
		})
		if at%every == 0 {
			c.Numbers = append(c.Numbers, tick{x + slot/2, strconv.Itoa(r.Number)})
		}
	}
	return c
}

// ShowsWindow reports whether the turn's window is known, and inside the plot.
func (c column) ShowsWindow() bool { return c.Window > 0 && c.WindowY >= 0 }
