package heal

import (
	"bytes"
	"encoding/base64"
	"image"
	_ "image/gif" // the formats that are checked
	_ "image/jpeg"
	_ "image/png"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/internal/complaint"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

var (
	aboutImages = regexp.MustCompile(`(?i)image|vision|multi-?modal|picture|\b(?:png|jpe?g)\b`)
	// lacksKind matches a complaint that a model takes no images or files at all.
	lacksKind = regexp.MustCompile(`(?i)(?:not|n't|no endpoints found that) (?:\w+ )?(?:supports?|accepts?) (?:the )?\W?(?:input_)?(?:images?|vision|files?|pdfs?|multi-?modal)(?:_url)?\W?(?: inputs?| content| attachments?)?(?:$|[.,;:]| (?:for|with|in|on|yet)\b)|` +
		`(?:^|[.:] |['"\x60])(?:input_)?(?:images?|vision|files?)(?:_url)?\W?(?: inputs?| content| attachments?)? (?:is |are )?(?:not|only) (?:\w+ )?(?:supported|enabled|allowed)|` +
		`not (?:a )?(?:multi-?modal|vision|vlm)|text-only|unknown variant \W(?:input_image|image_url|input_file)`)
	aboutPixels = regexp.MustCompile(`(?i)pixel|dimension|width|height|resolution`)
	aboutSize   = regexp.MustCompile(`(?i)resize|patches|too (?:large|big)`)
	aboutRole   = regexp.MustCompile(`(?i)\brole\b|tool (?:message|result|output|call)`)
)

// maxCheckedPixels bounds the memory that checking one picture takes.
const maxCheckedPixels = 16 << 20

// evictRemedies returns the ways to put a note in the place of attachments, the narrowest first.
func (f fault) evictRemedies() []sanitize.Remedy {
	images := aboutImages.MatchString(f.Message)
	limit := 0
	if f.Max != nil {
		limit = int(*f.Max)
	}
	switch {
	case f.Kind == complaint.TooMany && images && limit > 0:
		return []sanitize.Remedy{{MaxImages: limit}}
	case f.Reason == rejection.RequestTooLarge:
		return f.shrinkRemedies(limit)
	case images && aboutRole.MatchString(f.Message) && f.Reason != rejection.Unknown:
		return quirks(responses.OnlyTextOutputs)
	case images && (lacksKind.MatchString(f.Message) || f.Kind == complaint.TooMany && f.Max != nil):
		return quirks(responses.NoImages)
	case lacksKind.MatchString(f.Message):
		return quirks(responses.NoFiles)
	case f.Reason != rejection.InvalidAttachment:
		return nil
	}
	return f.unreadableAttachments()
}

// shrinkRemedies guesses a limit where the provider states none.
func (f fault) shrinkRemedies(limit int) []sanitize.Remedy {
	size := len(f.sent.String())
	if f.Kind != complaint.TooMany && limit > size/20 && limit < 2*size {
		return []sanitize.Remedy{{MaxBytes: limit}}
	}
	return []sanitize.Remedy{{MaxBytes: size * 2 / 3, Guess: true}}
}

// unreadableAttachments suspects, in this order: those that the message quotes,
// those that are broken or over its bound, the largest if it asks for a smaller one, and those of the blamed or the newest item.
func (f fault) unreadableAttachments() []sanitize.Remedy {
	items := f.sent.Items()
	if blamed := Blamed(f.Rejection, f.sent); blamed != nil {
		items = []*responses.Item{blamed}
	}
	var all, quoted, broken, newest []string
	for _, it := range items {
		found := attachmentsOf(it)
		all = append(all, found...)
		for _, attachment := range found {
			if len(attachment) < 2048 && strings.Contains(f.Message, attachment) {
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
	if !aboutSize.MatchString(f.Message) {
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
	if f.Kind == complaint.TooLong && f.Max != nil && !aboutPixels.MatchString(f.Message) {
		return float64(len(encoded)) > *f.Max
	}
	if http.DetectContentType(data) == "image/webp" {
		return false
	}
	size, _, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return true
	}
	if aboutPixels.MatchString(f.Message) {
		return f.Max != nil && float64(max(size.Width, size.Height)) > *f.Max || f.Min != nil && float64(min(size.Width, size.Height)) < *f.Min
	}
	if size.Width*size.Height > maxCheckedPixels {
		return false
	}
	_, _, err = image.Decode(bytes.NewReader(data))
	return err != nil
}
