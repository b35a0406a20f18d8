package simulator

import (
	"crypto/sha256"
	"encoding/base64"
	"math/rand/v2"
	"strings"
)

// A blob of ours is blobMark, a digest of its owner, a digest of its item's id
// and filler. It describes itself, so checking it takes no memory.
const (
	blobMark   = "gAAAAABsim"
	digestSize = 12
	fillerSize = 1200
)

func newBlob(owner, id string) string {
	filler := strings.Repeat(digest(owner+id), fillerSize/digestSize)
	return blobMark + digest(owner) + digest(id) + filler
}

// readBlob returns the digests in a blob, if it is one of ours.
func readBlob(blob string) (owner, id string, ours bool) {
	rest, ours := strings.CutPrefix(blob, blobMark)
	if !ours || len(rest) != 2*digestSize+fillerSize {
		return "", "", false
	}
	return rest[:digestSize], rest[digestSize : 2*digestSize], true
}

func digest(s string) string {
	sum := sha256.Sum256([]byte(s))
	return base64.URLEncoding.EncodeToString(sum[:])[:digestSize]
}

// newID returns a prefix, an underscore and n random hex digits.
func newID(prefix string, n int) string {
	digits := make([]byte, n)
	for i := range digits {
		digits[i] = "0123456789abcdef"[rand.IntN(16)]
	}
	return prefix + "_" + string(digits)
}
