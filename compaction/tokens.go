package compaction

import "github.com/turnmend/turnmend/responses"

// The rates from which sizes are estimated.
const (
	bytesPerToken = 4
	blobOverhead  = 650 // bytes of a blob that are not reasoning

	itemTokens      estimatedTokens = 4
	imageTokens     estimatedTokens = 1000 // and a clip of audio or video
	hiddenTokens    estimatedTokens = 100  // the small picture that stands for a screenshot
	fileTokens      estimatedTokens = 3000
	referenceTokens estimatedTokens = 200
)

// bytes returns how much text is estimated at this size.
func (n estimatedTokens) bytes() int { return int(n) * bytesPerToken }

func estimateBytes(size int) estimatedTokens { return estimatedTokens(size / bytesPerToken) }

// A content says what an item holds beside text.
type content uint8

const (
	hasImage content = 1 << iota
	// hasUnseen is a file, a clip or a reference, which may be of any size for all that we can tell.
	hasUnseen
)

// estimateItem works out an item's size from the text that a model would read in it.
func estimateItem(it *responses.Item) estimatedTokens {
	size, _ := measureItem(it)
	return size
}

func measureItem(it *responses.Item) (estimatedTokens, content) {
	size := it.Measured(sizeOf)
	return estimatedTokens(size.Tokens), content(size.Flags)
}

func sizeOf(it *responses.Item) responses.Size {
	if it.Type == responses.ItemReference {
		return responses.Size{Tokens: int(referenceTokens), Flags: uint8(hasUnseen)}
	}
	if it.Type == responses.ImageCall {
		return responses.Size{Tokens: int(imageSize(it.Get("result"))), Flags: uint8(hasImage)}
	}
	var m measure
	m.add(it.Value)
	return responses.Size{Tokens: int(itemTokens + estimateBytes(m.bytes)), Flags: uint8(m.content)}
}

type measure struct {
	bytes   int
	content content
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
		m.addAttachment(member, imageSize(member), hasImage)
	case "file_id":
		m.addFileID(parent, member)
	case "file_data", "file_url":
		m.addAttachment(member, fileTokens, hasUnseen)
	case "input_audio", "audio", "audio_url", "video_url":
		m.addAttachment(member, imageTokens, hasUnseen)
	default:
		m.add(member)
	}
}

// addFileID leaves out the ids in citations and search results, which are only names.
func (m *measure) addFileID(part, id responses.Value) {
	switch part.Get("type").Str() {
	case "input_file":
		m.addAttachment(id, fileTokens, hasUnseen)
	case "input_image", "computer_screenshot":
		m.addAttachment(id, imageTokens, hasImage)
	}
}

// addAttachment counts an attachment at a flat rate, whatever its length.
func (m *measure) addAttachment(attachment responses.Value, rate estimatedTokens, kind content) {
	if !attachment.IsEmpty() {
		m.bytes += rate.bytes()
		m.content |= kind
	}
}

// imageSize tells our own small picture from the client's.
func imageSize(image responses.Value) estimatedTokens {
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

// measureFixed works out the size of what compaction cannot touch.
func measureFixed(request *responses.Request, lead []*responses.Item) (estimatedTokens, content) {
	var m measure
	m.add(request.Get("instructions"))
	size := estimateBytes(m.bytes + schemaBytes(request.Get("tools")))
	for _, it := range lead {
		tokens, holds := measureItem(it)
		size += tokens
		m.content |= holds
	}
	return size, m.content
}
