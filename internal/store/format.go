package store

import (
	"slices"

	"github.com/turnmend/turnmend/internal/keyring"
)

// A stored value, like the store's secret, is the format's version and then a
// sealed message. The secret's version is that of the store as a whole.
const (
	formatVersion = 1
	versionBytes  = 2 // ours, and the sealed message's own
	valueContext  = "turnmend store 1 value "
	secretContext = "turnmend store 1 secret"
)

func seal(ring *keyring.Ring, plain []byte, context string) []byte {
	return slices.Concat([]byte{formatVersion}, ring.Seal(plain, context))
}

func unseal(ring *keyring.Ring, stored []byte, context string) ([]byte, error) {
	switch {
	case len(stored) == 0 || stored[0] < formatVersion:
		return nil, keyring.ErrChanged
	case stored[0] > formatVersion:
		return nil, keyring.ErrNewerVersion
	}
	return ring.Open(stored[1:], context)
}

// identity returns a prefix that holds a value's salt, and so tells it from
// any other.
func identity(stored []byte) []byte { return stored[:min(len(stored), 64)] }

// footprint is what a value counts towards the cap, its bookkeeping included.
func footprint(at slot, size int) int64 { return int64(size + len(at.key) + 256) }
