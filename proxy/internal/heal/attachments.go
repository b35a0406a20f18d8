package heal

import (
	"bytes"
	"encoding/base64"
	"image"
	_ "image/gif" // the formats that are checked
	_ "image/jpeg"
	_ "image/png"
	"net/http"
	"slices"
	"strings"

	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

// maxCheckedPixels bounds the memory that checking one picture takes.
const maxCheckedPixels = 16 << 20

// evictRemedies returns the ways to put a note in the place of attachments, the narrowest first.
func (f fault) evictRemedies() []sanitize.Remedy {
	images := f.About(rejection.Images)
	limit := 0
	if f.Max != nil {
		limit = int(*f.Max)
	}
	statesCount := f.Kind == rejection.TooMany && f.Max != nil
	switch {
	case images && statesCount && limit > 0:
		return []sanitize.Remedy{{MaxImages: limit}}
	case f.Reason == rejection.RequestTooLarge:
		return f.shrinkRemedies(limit)
	case images && f.About(rejection.Roles) && f.Reason != rejection.Unknown:
		return quirks(responses.OnlyTextOutputs)
	case images && (f.About(rejection.NoAttachments) || statesCount):
		return quirks(responses.NoImages)
	case f.About(rejection.NoAttachments):
		return quirks(responses.NoFiles)
	case f.Reason != rejection.InvalidAttachment:
		return nil
	}
	return f.unreadableAttachments()
}

// shrinkRemedies guesses a limit where the provider states none.
func (f fault) shrinkRemedies(limit int) []sanitize.Remedy {
	size := len(f.sent.String())
	plausible := limit > size/20 && limit < 2*size
	if f.Kind != rejection.TooMany && plausible {
		return []sanitize.Remedy{{MaxBytes: limit}}
	}
	return []sanitize.Remedy{{MaxBytes: size * 2 / 3, Guess: true}}
}

// unreadableAttachments suspects, in this order: those that the message quotes,
// those that are broken or over its bound, the largest if it asks for a smaller one, and those of the blamed or the newest item.
func (f fault) unreadableAttachments() []sanitize.Remedy {
	items := f.sent.Items()
	if blamed := f.Blamed(f.sent); blamed != nil {
		items = []*responses.Item{blamed}
	}
	var all, quoted, broken, newest []string
	for _, it := range items {
		found := attachmentsOf(it)
		all = append(all, found...)
		for _, attachment := range found {
			if len(attachment) < 2048 && f.Quotes(attachment) {
				quoted = append(quoted, attachment)
			}
			if f.isBroken(attachment) {
				broken = append(broken, attachment)
			}
		}
		if len(found) > 0 {
			newest = found
		}
	}
	// Only the first list that has any counts: if it is the user's newest message that is at fault, nothing else should go.
	for _, suspects := range [][]string{quoted, broken, f.largest(all), newest} {
		if len(suspects) > 0 {
			return []sanitize.Remedy{{Attachments: sanitize.NewMarks(suspects...)}}
		}
	}
	return nil
}

// largest returns the inline picture with the most pixels, if the rejection is about size.
func (f fault) largest(attachments []string) []string {
	if !f.About(rejection.Shrinking) {
		return nil
	}
	var largest []string
	most := 0
	for _, url := range attachments {
		_, encoded, _ := strings.Cut(url, ",")
		size, _, err := image.DecodeConfig(base64.NewDecoder(base64.StdEncoding, strings.NewReader(encoded)))
		if err == nil && size.Width*size.Height > most {
			largest = []string{url}
			most = size.Width * size.Height
		}
	}
	return largest
}

// attachmentsOf returns an item's inline data, and the URLs and ids of its other attachments.
func attachmentsOf(it *responses.Item) []string {
	var found []string
	for _, part := range slices.Concat(slices.Collect(it.Get("content").All()), slices.Collect(it.Get("output").All())) {
		for _, key := range [...]string{"image_url", "file_data", "file_url", "file_id"} {
			if source := part.Get(key).Str(); source != "" {
				found = append(found, source)
			}
		}
	}
	return found
}

// isBroken reports whether a data URL claims to be a picture, and is none that
// providers read, is damaged, or is outside the bounds that the rejection states.
func (f fault) isBroken(url string) bool {
	head, encoded, _ := strings.Cut(url, ",")
	if !strings.HasPrefix(head, "data:image/") {
		return false
	}
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return true
	}
	if f.Kind == rejection.TooLong && f.Max != nil && !f.About(rejection.Pixels) {
		return float64(len(encoded)) > *f.Max
	}
	if http.DetectContentType(data) == "image/webp" {
		return false
	}
	size, _, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return true
	}
	if f.About(rejection.Pixels) {
		tooLarge := f.Max != nil && float64(max(size.Width, size.Height)) > *f.Max
		tooSmall := f.Min != nil && float64(min(size.Width, size.Height)) < *f.Min
		return tooLarge || tooSmall
	}
	if size.Width*size.Height > maxCheckedPixels {
		return false
	}
	_, _, err = image.Decode(bytes.NewReader(data))
	return err != nil
}
