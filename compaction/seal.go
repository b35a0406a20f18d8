package compaction

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/turnmend/turnmend/internal/keyring"
	"github.com/turnmend/turnmend/responses"
)

// A sealed item's encrypted_content is sealPrefix, the format's version, a
// dot, and the sealed, deflated JSON in URL-safe base64. Its id starts with
// sealedID, so that we recognise it even if its content was changed.
const (
	sealPrefix  = "turnmend."
	sealVersion = 1
	sealedID    = "cmp_turnmend"
)

var sealEncoding = base64.RawURLEncoding.Strict()

// Why a sealed item does not open.
var (
	ErrChanged      = keyring.ErrChanged
	ErrUnknownKey   = keyring.ErrUnknownKey
	ErrNewerVersion = keyring.ErrNewerVersion
)

// A Sealer makes and opens compaction items. Each is self-contained: it opens
// wherever its key is known, with no store. A nil Sealer has no keys.
type Sealer struct {
	ring *keyring.Ring
}

// NewSealer takes keys of 32 bytes. The first seals, and all open.
func NewSealer(keys ...[]byte) (*Sealer, error) {
	ring, err := keyring.New(keys...)
	if err != nil {
		return nil, err
	}
	return &Sealer{ring}, nil
}

// Seal returns the JSON of a compaction item that holds a short history in
// place of a whole one.
func (s *Sealer) Seal(short, whole []*responses.Item) string {
	held := make([]string, len(short))
	for at, it := range short {
		held[at] = it.Raw()
	}
	// Some clients resend the whole history before the item. These hashes let
	// Unseal drop the items that it replaces.
	var hasher responses.Hasher
	var covered []byte
	for _, it := range whole {
		if !it.IsTask() && !it.IsInstruction() {
			covered = binary.BigEndian.AppendUint64(covered, identity(&hasher, it))
		}
	}
	header := sealPrefix + strconv.Itoa(sealVersion) + "."
	contents := responses.NewObject().Raw("items", responses.Array(held...)).Str("covers", sealEncoding.EncodeToString(covered))
	blob := header + sealEncoding.EncodeToString(s.ring.Seal(pack(contents.String()), header))
	return responses.NewObject().Str("type", responses.Compaction).Str("id", sealedID+rand.Text()).Str("encrypted_content", blob).String()
}

func isSealed(it *responses.Item) bool {
	return it.Type == responses.Compaction && (strings.HasPrefix(it.ID, sealedID) || nearlyPrefixed(it.Blob()))
}

// nearlyPrefixed allows one wrong letter, so that a changed item with no id is
// still refused here and does not reach a provider.
func nearlyPrefixed(blob string) bool {
	if len(blob) < len(sealPrefix) {
		return false
	}
	wrong := 0
	for at := range len(sealPrefix) {
		if blob[at] != sealPrefix[at] {
			wrong++
		}
	}
	return wrong <= 1
}

func (s *Sealer) open(it *responses.Item, onOpen func(key int)) (responses.Value, error) {
	blob := it.Blob()
	rest, prefixed := strings.CutPrefix(blob, sealPrefix)
	number, encoded, _ := strings.Cut(rest, ".")
	version, badVersion := strconv.Atoi(number)
	versioned := prefixed && badVersion == nil
	if versioned && version > sealVersion {
		return responses.Value{}, ErrNewerVersion
	}
	sealed, err := sealEncoding.DecodeString(encoded)
	if err != nil || !versioned || version != sealVersion {
		return responses.Value{}, ErrChanged
	}
	if s == nil {
		return responses.Value{}, ErrUnknownKey
	}
	packed, err := s.ring.Open(sealed, blob[:len(blob)-len(encoded)])
	if err != nil {
		return responses.Value{}, err
	}
	if onOpen != nil {
		onOpen(s.ring.Position(sealed))
	}
	return unpack(packed)
}

// Unseal returns the request with each of our compaction items replaced by the
// history that it holds, or the request itself if it has none. A provider's
// own compaction items are left as they are.
//
// If onOpen is not nil, it is called for each item with the position of the key
// that opened it. The first key is 1.
func (s *Sealer) Unseal(request *responses.Request, onOpen func(key int)) (*responses.Request, error) {
	if !slices.ContainsFunc(request.Items(), isSealed) {
		return request, nil
	}
	const maxSealedItems = 256
	var items []*responses.Item
	var opened, size int
	for at, it := range request.Items() {
		if !isSealed(it) {
			items = append(items, it)
			continue
		}
		contents, err := s.open(it, onOpen)
		opened++
		size += len(contents.Raw())
		if size > maxUnpacked || opened > maxSealedItems {
			err = errors.New("one too many: a request's may number 256 and hold 64 MiB")
		}
		if err != nil {
			return nil, fmt.Errorf("the compaction item at input[%d] cannot be opened: it was %w", at, err)
		}
		items = expand(items, contents, request.Items()[at+1:])
	}
	return request.WithItems(items), nil
}
