package admin

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/turnmend/turnmend/internal/testenv"
)

// saveSmall writes a picture in its 256 commonest colours.
func saveSmall(t *testing.T, picture image.Image, path string) {
	t.Helper()
	bounds := picture.Bounds()
	pixels := map[color.Color]int{}
	for i := range bounds.Dx() * bounds.Dy() {
		pixels[picture.At(i%bounds.Dx(), i/bounds.Dx())]++
	}
	commonest := slices.SortedFunc(maps.Keys(pixels), func(a, b color.Color) int { return pixels[b] - pixels[a] })
	small := image.NewPaletted(bounds, first(commonest, 256))
	draw.Draw(small, bounds, picture, bounds.Min, draw.Src)
	var file bytes.Buffer
	if err := (&png.Encoder{CompressionLevel: png.BestCompression}).Encode(&file, small); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, file.Bytes(), 0o644); err != nil {
		t.Fatal(err)
	}
}

func rgb(picture image.Image, x, y int) uint32 {
	r, g, b, _ := picture.At(x, y).RGBA()
	return r>>8<<16 | g>>8<<8 | b>>8
}

// The colours show only if the policy lets the style sheet in. With UPDATE=1
// the light picture becomes docs/status.png.
func TestBrowserDrawsTheChartInLightAndDark(t *testing.T) {
	page := busyHour(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/" {
			t.Errorf("the page loaded %s", r.URL)
		}
		maps.Copy(w.Header(), page.Header())
		_, _ = w.Write(page.Body.Bytes())
	}))
	defer server.Close()

	b := newTab(t).open(server.URL)
	light := b.picture()
	b.prefer("dark")
	dark := b.picture()
	b.fitsAPhone()
	if os.Getenv("UPDATE") == "1" {
		saveSmall(t, light, filepath.Join(testenv.Root(t), "docs", "status.png"))
	}
	for background, picture := range map[uint32]image.Image{0xf4f5f7: light, 0x0f1218: dark} {
		if got := rgb(picture, 2, 2); got != background {
			t.Errorf("the background is #%06x, want #%06x", got, background)
		}
		var rising [2]int // pixels in the first colour, on the left and on the right
		size := picture.Bounds().Size()
		for i := range size.X * size.Y {
			if x, y := i%size.X, i/size.X; rgb(picture, x, y) == 0xd55e00 {
				rising[2*x/size.X]++
			}
		}
		if rising[1] < 5000 || rising[0] > 500 {
			t.Errorf("the rising reason covers %v pixels of the two halves", rising)
		}
	}
}

func TestBrowserTakesNoMarkupFromOutside(t *testing.T) {
	base, query := markupEverywhere(t)
	b := newTab(t)
	for _, target := range []string{"/", query, "/?client=" + url.QueryEscape(markup), "/?" + url.QueryEscape(markup), "/?deleted=" + url.QueryEscape(markup)} {
		b.open(base+target).shows("body", "<img src=x")
		if b.eval(`document.querySelectorAll("#injected, script").length`) != "0" {
			t.Errorf("%s has markup from outside", target)
		}
		b.fitsAPhone()
	}
}
