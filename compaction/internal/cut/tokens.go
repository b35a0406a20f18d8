package cut

import (
	"strings"

	"github.com/turnmend/turnmend/internal/chat/thought"
	"github.com/turnmend/turnmend/responses"
)

// Tokens are a size that we estimate from bytes. A provider's count of the same
// text can differ severalfold.
type Tokens int

// A Window is a context window in estimated tokens. It is not rounded until a
// share of it is taken.
type Window float64

// Share returns a part of the window.
func (w Window) Share(of float64) Tokens { return Tokens(float64(w) * of) }

// The rates from which sizes are estimated.
const (
	bytesPerToken = 4
	blobOverhead  = 650 // bytes of a blob that are not reasoning

	itemTokens      Tokens = 4
	imageTokens     Tokens = 1000 // and a clip of audio or video
	hiddenTokens    Tokens = 100  // the small picture that stands for a screenshot
	fileTokens      Tokens = 3000
	referenceTokens Tokens = 200
)

// bytes returns how much text is estimated at this size.
func (n Tokens) bytes() int { return int(n) * bytesPerToken }

// EstimateBytes returns the size of a text of so many bytes.
func EstimateBytes(size int) Tokens { return Tokens(size / bytesPerToken) }

// A Content says what an item holds beside text.
type Content uint8

// The kinds of content. They combine as a set.
const (
	HasImage Content = 1 << iota
	// HasUnseen is a file, a clip or a reference, which may be of any size for all that we can tell.
	HasUnseen
)

// EstimateItem works out an item's size from the text that a model would read in it.
func EstimateItem(it *responses.Item) Tokens {
	size, _ := measureItem(it)
	return size
}

func measureItem(it *responses.Item) (Tokens, Content) {
	size := it.Measured(sizeOf)
	return Tokens(size.Tokens), Content(size.Flags)
}

func sizeOf(it *responses.Item) responses.Size {
	if it.Type == responses.ItemReference {
		return responses.Size{Tokens: int(referenceTokens), Flags: uint8(HasUnseen)}
	}
	if it.Type == responses.ImageCall {
		return responses.Size{Tokens: int(imageSize(it.Get("result"))), Flags: uint8(HasImage)}
	}
	if size := thought.TextSize(it.Get("encrypted_content")); size > 0 { // the item's summary only repeats it
		return responses.Size{Tokens: int(itemTokens + EstimateBytes(size))}
	}
	var m measure
	for member := range it.All() {
		if it.Kind.DefinesTools && member.Key() == "tools" {
			m.bytes += schemaBytes(member)
		} else {
			m.addMember(it.Value, member)
		}
	}
	m.bytes += it.TextSize()
	return responses.Size{Tokens: int(itemTokens + EstimateBytes(m.bytes)), Flags: uint8(m.content)}
}

type measure struct {
	bytes   int
	content Content
}

func (m *measure) add(v responses.Value) {
	m.bytes += v.TextSize()
	for member := range v.All() {
		m.addMember(v, member)
	}
}

func (m *measure) addMember(parent, member responses.Value) {
	switch member.Key() {
	case "type", "role", "id", "call_id", "status", "phase", "signature":
		return
	case "encrypted_content":
		m.bytes += max(len(member.Raw())*3/4-blobOverhead, 0)
	case "image_url":
		m.addAttachment(member, imageSize(member), HasImage)
	case "file_id":
		m.addFileID(parent, member)
	case "file_data", "file_url":
		m.addAttachment(member, fileTokens, HasUnseen)
	case "input_audio", "audio", "audio_url", "video_url":
		m.addAttachment(member, imageTokens, HasUnseen)
	default:
		m.add(member)
	}
}

// addFileID leaves out the ids in citations and search results, which are only names.
func (m *measure) addFileID(part, id responses.Value) {
	switch partType := part.Get("type").Str(); {
	case partType == "input_file":
		m.addAttachment(id, fileTokens, HasUnseen)
	case partType == "input_image" || partType == "computer_screenshot":
		m.addAttachment(id, imageTokens, HasImage)
	case strings.HasPrefix(partType, "input_"): // a clip of audio or video
		m.addAttachment(id, imageTokens, HasUnseen)
	}
}

// addAttachment counts an attachment at a flat rate, whatever its length.
func (m *measure) addAttachment(attachment responses.Value, rate Tokens, kind Content) {
	if !attachment.IsEmpty() {
		m.bytes += rate.bytes()
		m.content |= kind
	}
}

// imageSize tells our own small picture from the client's.
func imageSize(image responses.Value) Tokens {
	if image.HasPrefix(hiddenScreenshot) || image.HasPrefix(hiddenPicture) {
		return hiddenTokens
	}
	return imageTokens
}

// schemaBytes counts keys too, since a model reads those of a tool's schema.
func schemaBytes(v responses.Value) int {
	size := v.TextSize()
	for member := range v.All() {
		size += len(member.Key()) + 2 + schemaBytes(member)
	}
	return size
}

// MeasureFixed works out the size of what compaction cannot touch.
func MeasureFixed(request *responses.Request, lead []*responses.Item) (Tokens, Content) {
	var m measure
	m.add(request.Get("instructions"))
	size := EstimateBytes(m.bytes + schemaBytes(request.Get("tools")))
	for _, it := range lead {
		tokens, holds := measureItem(it)
		size += tokens
		m.content |= holds
	}
	return size, m.content
}
