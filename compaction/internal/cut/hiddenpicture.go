package cut

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/color"
	"image/png"
)

var (
	// hiddenPicture is a PNG, in base64, that reads "HIDDEN". A blank one would mislead the model.
	hiddenPicture = drawHiddenPicture()
	// hiddenScreenshot is the same picture as a data URL.
	hiddenScreenshot = "data:image/png;base64," + hiddenPicture
)

func drawHiddenPicture() string {
	rows := [...]string{
		"#   # ### ####  ####  ##### #   #",
		"#   #  #  #   # #   # #     ##  #",
		"#   #  #  #   # #   # #     ##  #",
		"#####  #  #   # #   # ####  # # #",
		"#   #  #  #   # #   # #     #  ##",
		"#   #  #  #   # #   # #     #  ##",
		"#   # ### ####  ####  ##### #   #",
	}
	const scale, margin = 4, 16 // in pixels
	width := len(rows[0]) * scale
	height := len(rows) * scale
	picture := image.NewPaletted(image.Rect(0, 0, width+2*margin, height+2*margin), color.Palette{color.White, color.Black})
	for y := range height {
		for x := range width {
			if rows[y/scale][x/scale] == '#' {
				picture.SetColorIndex(margin+x, margin+y, 1)
			}
		}
	}
	var encoded bytes.Buffer
	err := png.Encode(&encoded, picture)
	if err != nil {
		panic(err) // the picture is fixed, and a buffer takes every write
	}
	return base64.StdEncoding.EncodeToString(encoded.Bytes())
}
