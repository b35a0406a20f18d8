package websocket

import (
	"context"
	"errors"
	"math"
	"sync"

	"github.com/turnmend/turnmend/internal/store"
	"github.com/turnmend/turnmend/proxy/internal/transport"
)

var errNoRoom = errors.New("the sockets' share of the body budget is full")

// A Memory is the shelf of one socket's responses. What it holds is counted in the body budget.
type Memory struct {
	nodes  *store.MemoryShelf
	budget *transport.Budget

	mu      sync.Mutex
	counted int64
}

// NewMemory returns a shelf of at most limit bytes, whose nodes last until Clear.
func NewMemory(budget *transport.Budget, limit int64) *Memory {
	return &Memory{nodes: store.NewMemoryShelf(limit, math.MaxInt64), budget: budget}
}

// Read implements store.Shelf.
func (m *Memory) Read(ctx context.Context, owner string, wants []store.Want) ([]store.Found, error) {
	return m.nodes.Read(ctx, owner, wants)
}

// Write implements store.Shelf. If the budget has no room, the socket forgets
// all its responses, and its client is told so when it next names one.
func (m *Memory) Write(ctx context.Context, owner string, nodes []store.Node) error {
	err := m.nodes.Write(ctx, owner, nodes)
	if !m.recount() {
		m.Clear()
		return errNoRoom
	}
	return err
}

// Delete implements store.Shelf.
func (m *Memory) Delete(ctx context.Context, owner string, keys []string) error {
	defer m.recount()
	return m.nodes.Delete(ctx, owner, keys)
}

// Clear erases every node.
func (m *Memory) Clear() {
	m.nodes.Clear()
	m.recount()
}

// recount reports whether the budget has room for what the shelf holds now.
func (m *Memory) recount() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	size := m.nodes.Size()
	if !m.budget.Keep(size - m.counted) {
		return false
	}
	m.counted = size
	return true
}
