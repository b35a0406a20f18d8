package admin

import (
	"bytes"
	"context"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/turnmend/turnmend/internal/testenv"
)

// browse opens a page in headless Chromium, which can resolve no name.
func browse(t *testing.T, url string, flags ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	flags = append(flags, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--hide-scrollbars", "--no-proxy-server",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--user-data-dir="+t.TempDir())
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox") // it does not start as root otherwise
	}
	cmd := exec.CommandContext(ctx, testenv.Program(t, "chromium"), append(flags, url)...)
	var log strings.Builder
	cmd.Stderr = &log
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("chromium: %v\n%s", err, &log)
	}
	return string(out)
}

func screenshot(t *testing.T, url string, flags ...string) image.Image {
	t.Helper()
	path := filepath.Join(t.TempDir(), "page.png")
	browse(t, url, append(flags, "--window-size=1240,1450", "--disable-lcd-text", "--screenshot="+path)...)
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	picture, err := png.Decode(file)
	if err != nil {
		t.Fatal(err)
	}
	return picture
}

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

	light := screenshot(t, server.URL, "--blink-settings=preferredColorScheme=1")
	dark := screenshot(t, server.URL, "--blink-settings=preferredColorScheme=0")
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
	dom := browse(t, base+query, "--dump-dom")
	if !strings.Contains(dom, `id="matches"`) || strings.Contains(dom, `id="injected"`) {
		t.Errorf("the document is:\n%s", dom)
	}
}
