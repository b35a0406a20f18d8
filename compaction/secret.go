package compaction

import (
	"bytes"
	"crypto/sha256"

	"github.com/turnmend/turnmend/internal/keyring"
)

const (
	// lockedMark starts a locked value. Earlier releases stored JSON or deflated text, and neither starts so.
	lockedMark    = "\xff"
	lockedContext = "turnmend locked 1"
)

// A secret is the second half of the hash of a history, whose first half is the
// key in the store. It is never stored, so what it locks opens only for someone
// who has that history, whatever keys they hold.
type secret [sha256.Size - keySize]byte

func (s secret) ring() *keyring.Ring {
	key := sha256.Sum256(append([]byte(lockedContext), s[:]...))
	ring, _ := keyring.New(key[:]) // the size is right
	return ring
}

// lock encrypts a value. The sealed message has the format's version.
func (s secret) lock(value []byte) []byte {
	return append([]byte(lockedMark), s.ring().Seal(value, lockedContext)...)
}

// unlock reverses lock, and returns a value that was never locked as it is.
func (s secret) unlock(value []byte) ([]byte, error) {
	sealed, locked := bytes.CutPrefix(value, []byte(lockedMark))
	if !locked {
		return value, nil
	}
	return s.ring().Open(sealed, lockedContext)
}
