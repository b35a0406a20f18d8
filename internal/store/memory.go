package store

import (
	"sync"

	"github.com/turnmend/turnmend/internal/keyring"
)

// memory is the storage of a store that ends with its process. It keeps only
// values: expiry and claims are in memory already.
type memory struct {
	mu     sync.RWMutex
	values map[slot][]byte
}

func newMemory() *memory { return &memory{values: map[slot][]byte{}} }

func openMemory(maxBytes int64) *local {
	l := newLocal(newMemory(), maxBytes)
	l.secret = &secret{key: keyring.Generate()}
	return l
}

func (m *memory) read(at slot) ([]byte, error) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.values[at], nil
}

func (m *memory) commit(changes ...change) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, c := range changes {
		if c.table != valuesTable {
			continue
		}
		if c.data == nil {
			delete(m.values, c.at)
		} else {
			m.values[c.at] = c.data
		}
	}
	return nil
}

func (*memory) checkRoom() error { return nil }
func (*memory) close() error     { return nil }
