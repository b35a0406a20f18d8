package compaction

import "github.com/turnmend/turnmend/responses"

// The rates from which sizes are estimated.
const (
	bytesPerToken = 4
	blobOverhead  = 650 // bytes of a blob that are not reasoning

	itemTokens      estimatedTokens = 4
	imageTokens     estimatedTokens = 1000
	fileTokens      estimatedTokens = 3000
	referenceTokens estimatedTokens = 200
)

// bytes returns how much text is estimated at this size.
func (n estimatedTokens) bytes() int { return int(n) * bytesPerToken }

func estimateBytes(size int) estimatedTokens { return estimatedTokens(size / bytesPerToken) }

// estimateItem works out an item's size from the text that a model would read in it.
func estimateItem(it *responses.Item) estimatedTokens {
	if it.Type == responses.ItemReference {
		return referenceTokens
	}
	if it.Type == responses.ImageCall {
		return imageTokens
	}
	return itemTokens + estimateBytes(textBytes(it.Value))
}

func textBytes(v responses.Value) int {
	size := v.TextSize()
	for member := range v.All() {
		size += memberBytes(member)
	}
	return size
}

func memberBytes(member responses.Value) int {
	switch member.Key() {
	case "type", "role", "id", "call_id", "status", "phase":
		return 0
	case "encrypted_content":
		return max(len(member.Raw())*3/4-blobOverhead, 0)
	case "image_url", "file_id":
		return attachmentBytes(member, imageTokens)
	case "file_data", "file_url":
		return attachmentBytes(member, fileTokens)
	}
	return textBytes(member)
}

// attachmentBytes counts an attachment at a flat rate, whatever its length.
func attachmentBytes(attachment responses.Value, rate estimatedTokens) int {
	if attachment.IsEmpty() {
		return 0
	}
	return rate.bytes()
}

// schemaBytes counts keys too, since a model reads those of a tool's schema.
func schemaBytes(v responses.Value) int {
	size := v.TextSize()
	for member := range v.All() {
		size += len(member.Key()) + 2 + schemaBytes(member)
	}
	return size
}

// estimateFixed works out the size of what compaction cannot touch.
func estimateFixed(request *responses.Request, lead []*responses.Item) estimatedTokens {
	size := estimateBytes(textBytes(request.Get("instructions")) + schemaBytes(request.Get("tools")))
	for _, it := range lead {
		size += estimateItem(it)
	}
	return size
}
