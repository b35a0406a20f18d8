package chat

import (
	"cmp"
	"crypto/sha256"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

// An idForm is what a provider demands of a call's id.
type idForm uint8

const (
	anyID idForm = iota
	atMost40
	nineAlphanumerics
)

const alphanumerics = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

func idFormOf(dialect Dialect) idForm {
	switch {
	case dialect.Has(responses.CallIDsOf9):
		return nineAlphanumerics
	case dialect.Has(responses.CallIDsOf40):
		return atMost40
	}
	return anyID
}

// of returns the JSON of a call's or an output's id. One that does not fit is hashed, since ids that are cut collide.
func (f idForm) of(it *responses.Item) string {
	id := it.CallID
	switch {
	case f == atMost40 && len(id) > 40:
		return hashed(id, 24)
	case f == nineAlphanumerics && (len(id) != 9 || strings.Trim(id, alphanumerics) != ""):
		return hashed(id, 9)
	}
	return cmp.Or(it.Get("call_id").Raw(), `""`)
}

func hashed(id string, length int) string {
	sum := sha256.Sum256([]byte(id))
	for at, b := range sum {
		sum[at] = alphanumerics[int(b)%len(alphanumerics)]
	}
	return `"` + string(sum[:length]) + `"`
}
