package keyring

import (
	"encoding/base64"
	"reflect"
	"strings"
	"testing"
)

func TestParseAcceptsEverySpelling(t *testing.T) {
	want := [][]byte{testKey(0xfb), testKey(0xff)}
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.RawStdEncoding, base64.URLEncoding, base64.RawURLEncoding} {
		for _, layout := range []string{"<1>,<2>", "\ufeff <1> ,\t<2>,", "\r\n<1>\r\n\r\n  <2>\r\n"} {
			text := strings.NewReplacer("<1>", encoding.EncodeToString(want[0]), "<2>", encoding.EncodeToString(want[1])).Replace(layout)
			if got, err := Parse(text); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%q: got %x, %v", text, got, err)
			}
		}
	}
	if got, err := Parse(" \n"); got != nil || err != nil {
		t.Errorf("blank text: got %x, %v", got, err)
	}
}

func TestParseNamesABadKeyWithoutQuotingIt(t *testing.T) {
	good := base64.StdEncoding.EncodeToString(testKey(1))
	for bad, want := range map[string]string{"hunter2!": "key 2 is not base64", "aHVudGVyMg==": "key 2 has 7 bytes"} {
		_, err := Parse(good + "," + bad)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), bad) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("turnmend-keys 1\n" + base64.StdEncoding.EncodeToString(testKey(1)))
	f.Fuzz(func(t *testing.T, text string) {
		if keys, err := parseFile(text); err == nil {
			newRing(t, keys...)
		}
	})
}
