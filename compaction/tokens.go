package compaction

import "github.com/turnmend/turnmend/responses"

// What a history costs before a provider has told us.
const (
	bytesPerToken   = 4
	itemTokens      = 4
	imageTokens     = 1000
	fileTokens      = 3000
	referenceTokens = 200
	blobOverhead    = 650 // bytes of a blob that are not reasoning
)

// tokens guesses an item's size from the text that a model would read in it.
func tokens(it *responses.Item) int {
	if it.Type == responses.ItemReference {
		return referenceTokens
	}
	if it.Type == responses.ImageCall {
		return imageTokens
	}
	return itemTokens + textBytes(it.Value)/bytesPerToken
}

func textBytes(v responses.Value) int {
	size := v.TextSize()
	for member := range v.All() {
		switch member.Key() {
		case "type", "role", "id", "call_id", "status", "phase":
		case "encrypted_content":
			size += max(len(member.Raw())*3/4-blobOverhead, 0)
		case "image_url", "file_id":
			size += fixedBytes(member, imageTokens)
		case "file_data", "file_url":
			size += fixedBytes(member, fileTokens)
		default:
			size += textBytes(member)
		}
	}
	return size
}

func fixedBytes(attachment responses.Value, tokens int) int {
	if attachment.IsEmpty() {
		return 0
	}
	return tokens * bytesPerToken
}

// schemaBytes counts keys too, since a model reads those of a tool's schema.
func schemaBytes(v responses.Value) int {
	size := v.TextSize()
	for member := range v.All() {
		size += len(member.Key()) + 2 + schemaBytes(member)
	}
	return size
}

// fixedTokens guesses the size of what compaction cannot touch.
func fixedTokens(request *responses.Request, lead []*responses.Item) int {
	total := (textBytes(request.Get("instructions")) + schemaBytes(request.Get("tools"))) / bytesPerToken
	for _, it := range lead {
		total += tokens(it)
	}
	return total
}

// An anchor ties a guess to the provider's count of the same history.
type anchor struct {
	base           string // the key of the checkpoint that was in use
	guess, counted int
}

// modelFacts are what a scope's accepted requests have shown of a model.
type modelFacts struct {
	density  float64 // counted tokens for each guessed one
	accepted int     // the largest input
}

// density returns the tokens counted for each one guessed, or false if the
// two say nothing about text: the history is too short, or the count includes
// what is not in the request.
func (a anchor) density() (float64, bool) {
	density := float64(a.counted) / float64(a.guess)
	return density, a.guess >= 200 && density >= 0.4 && density <= 6
}
