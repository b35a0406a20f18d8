package config

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// A Size is a number of bytes: 64MiB, 64MB or 67108864.
type Size int64

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Size) UnmarshalText(text []byte) error {
	given := strings.TrimSpace(string(text))
	bytes, err := humanize.ParseBytes(strings.ReplaceAll(given, "_", ""))
	switch {
	case err != nil || strings.Contains(given, ","): // 1,5 would be read as 15
		return fmt.Errorf("%.64q is not a size: write a positive number and a unit, such as 64MiB", given)
	case bytes < humanize.KByte || bytes > humanize.TiByte:
		return fmt.Errorf("%.64q is not between 1KB and 1TiB: write a number and a unit, such as 64MiB", given)
	}
	*s = Size(bytes)
	return nil
}

// String is exact.
func (s Size) String() string {
	units := []string{"B", "KiB", "MiB", "GiB", "TiB"}
	for ; s%1024 == 0 && len(units) > 1; s /= 1024 {
		units = units[1:]
	}
	return strconv.FormatInt(int64(s), 10) + units[0]
}

// Tokens are a context window: 128000, 128_000, 128k or 1M. Zero is unknown.
type Tokens int

var tokensSyntax = regexp.MustCompile(`^(\d+(?:_\d+)*|\d{1,3}(?:,\d{3})+)(?:(\.\d+)? ?([km]))?$`)

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *Tokens) UnmarshalText(text []byte) error {
	given := strings.TrimSpace(string(text))
	parts := tokensSyntax.FindStringSubmatch(strings.ToLower(given))
	if parts == nil {
		return fmt.Errorf("%.64q is not a number of tokens: write one such as 128000 or 128k", given)
	}
	tokens, _ := strconv.ParseFloat(strings.NewReplacer("_", "", ",", "").Replace(parts[1])+parts[2], 64) // too large gives infinity
	switch parts[3] {
	case "k":
		tokens *= 1e3
	case "m":
		tokens *= 1e6
	}
	if tokens != 0 && (tokens < 1e3 || tokens > 100e6) {
		return fmt.Errorf("%.64q is not between 1k and 100M tokens: write the whole window, such as 128000 or 128k", given)
	}
	*t = Tokens(math.Round(tokens))
	return nil
}

// A Duration is a time limit: 90s, 15m or 1h30m.
type Duration time.Duration

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	duration, err := parseTime(text)
	if err != nil {
		return err
	}
	if duration < time.Millisecond || duration > 24*time.Hour {
		return fmt.Errorf("%.64q is not between 1ms and 24h: a time limit cannot be switched off", text)
	}
	*d = Duration(duration)
	return nil
}

func (d Duration) String() string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(time.Duration(d).String())
}

// A Wait is a Duration that may be zero, for no waiting.
type Wait time.Duration

// UnmarshalText implements encoding.TextUnmarshaler.
func (w *Wait) UnmarshalText(text []byte) error {
	wait, err := parseTime(text)
	if err != nil {
		return err
	}
	if wait < 0 || wait > 24*time.Hour {
		return fmt.Errorf("%.64q is not between 0s and 24h", text)
	}
	*w = Wait(wait)
	return nil
}

func (w Wait) String() string { return Duration(w).String() }

// orNever returns the wait as package proxy takes it, where zero means the default.
func (w Wait) orNever() time.Duration { return cmp.Or(time.Duration(w), -1) }

func parseTime(text []byte) (time.Duration, error) {
	given := strings.TrimSpace(string(text))
	duration, err := time.ParseDuration(strings.ReplaceAll(given, " ", ""))
	if err != nil {
		return 0, fmt.Errorf("%.64q is not a time: write a number and a unit, such as 30s, 15m or 1h", given)
	}
	return duration, nil
}

// A Share is a part of the context window: 0.6 or 60%.
type Share float64

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Share) UnmarshalText(text []byte) error {
	number, percent := strings.CutSuffix(strings.TrimSpace(string(text)), "%")
	share, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if percent {
		share /= 100
	}
	if inRange := share > 0 && share < 1; err != nil || !inRange {
		return fmt.Errorf("%.64q is not a share of the window between 0 and 1: write one such as 0.6 or 60%%", text)
	}
	*s = Share(share)
	return nil
}
