package proxy

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
)

// A tenantKey keys the hashes that stand for tenants in the log.
type tenantKey [sha256.Size]byte

// newTenantKey follows the first sealing key, so that replicas agree. With no key, it is the process's own.
func newTenantKey(keys [][]byte) tenantKey {
	secret := []byte(rand.Text())
	if len(keys) > 0 {
		secret = keys[0]
	}
	return sha256.Sum256(append([]byte("turnmend tenant id\x00"), secret...))
}

// tenantID returns a short name for the tenant of a caller's scope. It is the
// same for every upstream, and tells nothing without the key.
func (p *Proxy) tenantID(scope string) string {
	var keyed [2 * sha256.Size]byte
	copy(keyed[:], p.tenantKey[:])
	copy(keyed[sha256.Size:], scope) // its start is the tenant's hash
	sum := sha256.Sum256(keyed[:])
	return hex.EncodeToString(sum[:6])
}
