package simulator

import (
	"crypto/sha256"
	"slices"
)

// The counts are estimates, not a tokenizer's.
const (
	bytesPerToken    = 3.8
	itemTokens       = 4   // the framing of each item
	attachmentTokens = 765 // an image or file, whatever its size
	blobOverhead     = 870 // the characters of a blob that hold no reasoning
)

var (
	unread = map[string]bool{
		"type": true, "role": true, "id": true, "call_id": true, "status": true, "phase": true, "detail": true, "encrypted_content": true,
	}
	attachment = map[string]bool{"image_url": true, "file_data": true, "file_id": true, "file_url": true}
)

// Tokens returns what the provider counts for an item.
func Tokens(item Item) int {
	if item.Type() == "image_generation_call" {
		return itemTokens + attachmentTokens
	}
	tokens := itemTokens
	size := 0
	walk("", map[string]any(item), func(field, s string) {
		switch {
		case field == "encrypted_content":
			size += max(0, len(s)-blobOverhead) * 3 / 4
		case attachment[field]:
			tokens += attachmentTokens
		case !unread[field]:
			size += len(s)
		}
	})
	return tokens + int(float64(size)/bytesPerToken)
}

func sumTokens(items []Item) (sum int) {
	for _, item := range items {
		sum += Tokens(item)
	}
	return sum
}

// headTokens counts the instructions and the tools.
func headTokens(r *Request) int {
	size := len(r.Instructions)
	for _, tool := range r.Fields.List("tools") {
		size += len(tool.JSON())
	}
	return int(float64(size) / bytesPerToken)
}

// sinceCompaction drops what the last compaction item stands for: all before it
// but the client's messages.
func sinceCompaction(history []Item) []Item {
	for i, item := range slices.Backward(history) {
		if item.Type() == "compaction" {
			kept := slices.DeleteFunc(slices.Clone(history[:i]), func(old Item) bool { return old.Type() != "message" || old.FromModel() })
			return append(kept, history[i:]...)
		}
	}
	return history
}

// cache returns the tokens of the longest prefix of r that was sent before, and
// remembers every prefix.
func (m *memory) cache(r *Request) (cached int) {
	f := r.Fields
	head := Object{
		"model": r.Model, "instructions": r.Instructions, "tools": f["tools"], "key": f["prompt_cache_key"],
		"effort": f.Child("reasoning")["effort"], "format": f.Child("text")["format"],
	}
	var chain [sha256.Size]byte
	tokens := 0
	extend := func(o Object, size int) {
		chain = sha256.Sum256(append(chain[:], o.JSON()...))
		tokens += size
		if _, hit := m.prefixes.get(chain); hit {
			cached = tokens
		}
		m.prefixes.put(chain, struct{}{}, 1)
	}
	extend(head, headTokens(r))
	for _, item := range r.History {
		extend(item, Tokens(item))
	}
	return cached
}
