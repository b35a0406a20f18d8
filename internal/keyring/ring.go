// Package keyring encrypts and authenticates what turnmend stores or hands to
// clients, under keys that can be rotated.
package keyring

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
)

// KeySize is the length of a key in bytes.
const KeySize = 32

// A sealed message is: version, key id, salt, GCM nonce, ciphertext, GCM tag.
// The salt gives each message an AES key of its own, which lifts GCM's limit
// of 2^32 random nonces for one key.
const (
	version    = 1
	idSize     = 8
	saltSize   = 16
	headerSize = 1 + idSize + saltSize
	overhead   = headerSize + 12 + 16
)

// The reasons why a message does not open.
var (
	ErrUnknownKey   = errors.New("sealed with a key that is not in the key list")
	ErrNewerVersion = errors.New("sealed by a newer version of turnmend")
	ErrChanged      = errors.New("changed or cut short since it was sealed")
)

// A Ring seals with its first key and opens with any. It is safe for
// concurrent use.
type Ring struct{ keys []key }

type key struct{ id, secret []byte }

// New returns a ring of one or more keys, each of KeySize bytes.
func New(keys ...[]byte) (*Ring, error) {
	if len(keys) == 0 {
		return nil, errors.New("no key given")
	}
	r := &Ring{}
	for i, k := range keys {
		if len(k) != KeySize {
			return nil, fmt.Errorf("key %d has %d bytes, not %d", i+1, len(k), KeySize)
		}
		r.keys = append(r.keys, key{
			id:     derive(k, []byte("turnmend key id"))[:idSize],
			secret: derive(k, []byte("turnmend seal")),
		})
	}
	return r, nil
}

// Bound returns a ring whose messages open only with one of r's keys and the same secret.
func (r *Ring) Bound(secret []byte) *Ring {
	label := append([]byte("turnmend bound to "), secret...)
	bound := &Ring{keys: make([]key, len(r.keys))}
	for i, k := range r.keys {
		bound.keys[i] = key{id: k.id, secret: derive(k.secret, label)}
	}
	return bound
}

// Generate returns a new random key.
func Generate() []byte {
	k := make([]byte, KeySize)
	rand.Read(k)
	return k
}

// Seal encrypts plain under the first key. The result opens only with the
// same context, which is authenticated but not included.
func (r *Ring) Seal(plain []byte, context string) []byte {
	k := r.keys[0]
	header := make([]byte, headerSize, overhead+len(plain))
	header[0] = version
	copy(header[1:], k.id)
	rand.Read(header[1+idSize:])
	return k.cipher(header).Seal(header, nil, plain, []byte(context))
}

// Open reverses Seal. Its error is ErrUnknownKey, ErrNewerVersion or
// ErrChanged; a wrong context counts as a change.
func (r *Ring) Open(sealed []byte, context string) ([]byte, error) {
	if len(sealed) > 0 && sealed[0] > version {
		return nil, ErrNewerVersion
	}
	if len(sealed) < overhead || sealed[0] != version {
		return nil, ErrChanged
	}
	i := r.find(sealed)
	if i < 0 {
		return nil, ErrUnknownKey
	}
	plain, err := r.keys[i].cipher(sealed[:headerSize]).Open(nil, nil, sealed[headerSize:], []byte(context))
	if err != nil {
		return nil, ErrChanged
	}
	return plain, nil
}

// Current reports whether sealed names the key that Seal uses.
func (r *Ring) Current(sealed []byte) bool { return r.Position(sealed) == 1 }

// Position returns the place of the key that sealed names, counted from 1, or 0
// if the ring lacks it.
func (r *Ring) Position(sealed []byte) int {
	if len(sealed) < overhead {
		return 0
	}
	return r.find(sealed) + 1
}

func (r *Ring) find(sealed []byte) int {
	return slices.IndexFunc(r.keys, func(k key) bool { return bytes.HasPrefix(sealed[1:], k.id) })
}

// cipher derives a message's key from its whole header, which authenticates
// the header too.
func (k key) cipher(header []byte) cipher.AEAD {
	block, err := aes.NewCipher(derive(k.secret, header))
	if err != nil {
		panic(err) // only for a wrong key size
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		panic(err) // only for a block cipher other than AES
	}
	return aead
}

func derive(secret, label []byte) []byte {
	mac := hmac.New(sha256.New, secret)
	mac.Write(label)
	return mac.Sum(nil)
}
