package config

import (
	"encoding"
	"fmt"
	"testing"
)

// reads checks that each text is read as what prints as its value, or is refused if that is "".
func reads[T any, P interface {
	*T
	encoding.TextUnmarshaler
}](t *testing.T, cases map[string]string) {
	t.Helper()
	for text, want := range cases {
		var value T
		var got string
		if P(&value).UnmarshalText([]byte(text)) == nil {
			got = fmt.Sprint(value)
		}
		equal(t, fmt.Sprintf("%T %q", value, text), got, want)
	}
}

func TestQuantities(t *testing.T) {
	reads[Size](t, map[string]string{
		"64MiB": "64MiB", "64 mib": "64MiB", "64Mi": "64MiB", "64MB": "62500KiB", "1.5GiB": "1536MiB", "67_108_864": "64MiB", "1001": "1001B",
		"": "", "0": "", "64": "", "-1MiB": "", "1,5GB": "", "9EB": "", "big": "",
	})
	reads[Tokens](t, map[string]string{
		"128000": "128000", "128_000": "128000", "128,000": "128000", "128k": "128000", "128 K": "128000", "1.05M": "1050000", "0": "0",
		"": "", "128": "", "128.000": "", "1,5k": "", "-8k": "", "128000k": "", "128kb": "", "0x8000": "",
	})
	reads[Duration](t, map[string]string{
		"90s": "1m30s", "10s": "10s", "10m": "10m", "1h 30m": "1h30m", "1h": "1h", "250ms": "250ms", "30": "", "0": "", "-1s": "", "1000h": "",
	})
	reads[Share](t, map[string]string{"0.6": "0.6", "60%": "0.6", "60 %": "0.6", "60": "", "0": "", "1": "", "NaN": "", "0,6": ""})
}
