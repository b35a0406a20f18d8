package store

import (
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"hash"
	"sync"

	"github.com/turnmend/turnmend/internal/keyring"
)

// The reasons why a store's secret does not open.
var (
	errWrongKeys = errors.New("written with other keys")
	errNewer     = errors.New("written by a newer version of turnmend")
	errDamaged   = errors.New("damaged")
)

// A tag is the keyed hash that stands for a group.
type tag [16]byte

// A secret turns groups into tags. It is kept in the store, sealed, and not
// derived afresh from the keys, so that tags survive their rotation.
type secret struct {
	key     []byte
	hashers sync.Pool // of *hasher: every turn needs a tag
}

type hasher struct {
	mac     hash.Hash
	scratch []byte
}

func (s *secret) tag(group string) tag {
	h, ok := s.hashers.Get().(*hasher)
	if !ok {
		h = &hasher{mac: hmac.New(sha256.New, s.key)}
	}
	defer s.hashers.Put(h)
	h.mac.Reset()
	h.scratch = append(h.scratch[:0], group...)
	h.mac.Write(h.scratch)
	h.scratch = h.mac.Sum(h.scratch[:0])
	return tag(h.scratch)
}

// openSecret opens a stored secret. If an older key sealed it, resealed is
// what should take its place.
func openSecret(ring *keyring.Ring, stored []byte) (s *secret, resealed []byte, err error) {
	key, err := unseal(ring, stored, secretContext)
	switch {
	case errors.Is(err, keyring.ErrUnknownKey):
		return nil, nil, errWrongKeys
	case errors.Is(err, keyring.ErrNewerVersion):
		return nil, nil, errNewer
	case err != nil:
		return nil, nil, errDamaged
	case !ring.Current(stored[1:]):
		resealed = seal(ring, key, secretContext)
	}
	return &secret{key: key}, resealed, nil
}
