package diagnostics

import (
	"container/list"
	"iter"
)

// smallGroup is the size up to which a group is not taken for a flood.
const smallGroup = 32

// A fair holds a limited number of values in nested groups, such as by client
// and then by cause. When it is full, the largest group loses its oldest value,
// so a flood pushes out only itself. If all groups are small, the one that has
// been quiet for longest loses it. The zero value is empty.
type fair[T any] struct {
	root  group[T]
	added uint64
}

// A group has either values or groups of its own.
type group[T any] struct {
	size     int
	lastUsed uint64
	groups   map[string]*group[T]
	values   list.List // of T, oldest first
}

// add keeps a value in the group that a path names. All paths must be of one length.
func (f *fair[T]) add(limit int, value T, path ...string) {
	f.added++
	g := &f.root
	g.size++
	for _, name := range path {
		g = g.named(name)
		g.size++
		g.lastUsed = f.added
	}
	g.values.PushBack(value)
	if f.root.size > limit {
		f.root.dropOne()
	}
}

// all yields every value. Those of one group come oldest first.
func (f *fair[T]) all() iter.Seq[T] {
	return func(yield func(T) bool) { f.root.each(yield) }
}

func (g *group[T]) named(name string) *group[T] {
	if g.groups == nil {
		g.groups = map[string]*group[T]{}
	}
	if g.groups[name] == nil {
		g.groups[name] = &group[T]{}
	}
	return g.groups[name]
}

func (g *group[T]) dropOne() {
	g.size--
	if g.groups == nil {
		g.values.Remove(g.values.Front())
		return
	}
	var loser *group[T]
	var loserName string
	for name, candidate := range g.groups {
		if loser == nil || candidate.losesBefore(loser) {
			loser = candidate
			loserName = name
		}
	}
	loser.dropOne()
	if loser.size == 0 {
		delete(g.groups, loserName)
	}
}

func (g *group[T]) losesBefore(other *group[T]) bool {
	if g.size != other.size && max(g.size, other.size) > smallGroup {
		return g.size > other.size
	}
	return g.lastUsed < other.lastUsed
}

func (g *group[T]) each(yield func(T) bool) bool {
	for e := g.values.Front(); e != nil; e = e.Next() {
		if !yield(e.Value.(T)) {
			return false
		}
	}
	for _, inner := range g.groups {
		if !inner.each(yield) {
			return false
		}
	}
	return true
}
