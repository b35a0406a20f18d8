package responses

import (
	"crypto/rand"
	"slices"
	"sync"
	"unsafe"

	"github.com/minio/highwayhash"
)

// A Cache spares a resent history the work that was done for the same leading
// bytes before. It holds offsets, sizes and hashes, and no text. It is safe for
// concurrent use.
//
// The text of `input` is cut into sections at fixed offsets. A section's key is a
// keyed 256-bit hash of the tenant and of all the text up to its end, so a hit
// holds whatever else is in the request, and whatever follows.
type Cache struct {
	secret      sectionKey
	limit       int
	sectionSize int

	mu sync.Mutex
	// Sections that are used move to recent. When that has half of the limit, it
	// takes the place of older, so the least recently used are forgotten.
	recent, older map[sectionKey]*section
	recentSize    int
}

type sectionKey [highwayhash.Size]byte

// next returns the key of the text that follows the text of k.
func (k sectionKey) next(text string) sectionKey {
	return highwayhash.Sum(unsafe.Slice(unsafe.StringData(text), len(text)), k[:])
}

// A section is the index of the items that end in one stretch of `input`. There may be none.
type section struct {
	inputStart uint32 // the offset of `input` in the body that the others are of
	end        uint32 // of the last item
	nodes      []node
	optional   []uint32
	facts      []facts // one for each item
}

// sectionCost returns about how much memory a section takes, with its share of a map.
func sectionCost(nodes, optional, items int) int {
	return 256 + nodes*int(unsafe.Sizeof(node{})) + optional*4 + items*int(unsafe.Sizeof(facts{}))
}

func (s *section) cost() int { return sectionCost(len(s.nodes), len(s.optional), len(s.facts)) }

// NewCache returns a cache of at most limit bytes. One history takes up to a quarter of that.
func NewCache(limit int) *Cache {
	c := &Cache{limit: limit, sectionSize: 32 << 10, recent: map[sectionKey]*section{}}
	rand.Read(c.secret[:])
	return c
}

// Parse returns what the function [Parse] would. Tenants share no entry.
func (c *Cache) Parse(tenant, body string) (*Request, error) {
	if len(body) <= c.endOfSections(1) {
		return Parse(body)
	}
	known := &knownInput{cache: c, key: c.secret.next(tenant)}
	request, err := parse(body, known)
	if err != nil {
		return nil, err
	}
	known.extend(request)
	return request, nil
}

// endOfSections returns the offset in `input` at which so many sections end. The
// first few are small and make up one of full size, so that a short history gains too.
func (c *Cache) endOfSections(count int) int {
	const small = 8
	if count <= small {
		return count * max(c.sectionSize/small, 1)
	}
	return c.endOfSections(small) + (count-small)*c.sectionSize
}

func (c *Cache) get(key sectionKey) *section {
	c.mu.Lock()
	defer c.mu.Unlock()
	if s := c.recent[key]; s != nil {
		return s
	}
	s := c.older[key]
	if s != nil {
		c.putLocked(key, s)
	}
	return s
}

func (c *Cache) put(key sectionKey, s *section) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.putLocked(key, s)
}

func (c *Cache) putLocked(key sectionKey, s *section) {
	if c.recentSize+s.cost() > c.limit/2 {
		c.older = c.recent
		c.recent = map[sectionKey]*section{}
		c.recentSize = 0
	}
	c.recent[key] = s
	c.recentSize += s.cost()
}

// A knownInput is the leading sections of one request's input that a Cache has.
type knownInput struct {
	cache    *Cache
	key      sectionKey // of the last of sections, or of the tenant if there is none
	sections []*section
	cost     int // of all the sections
	items    int // in all the sections
}

// nextKey returns the key of the section after the known ones, or false if the input is too short for one.
func (k *knownInput) nextKey(input string) (sectionKey, bool) {
	from := k.cache.endOfSections(len(k.sections))
	to := k.cache.endOfSections(len(k.sections) + 1)
	if to > len(input) {
		return sectionKey{}, false
	}
	return k.key.next(input[from:to]), true
}

func (k *knownInput) add(key sectionKey, s *section) {
	k.key = key
	k.sections = append(k.sections, s)
	k.cost += s.cost()
	k.items += len(s.facts)
}

// restore indexes the known items of the input that opens at an offset. It
// returns the offset after the last of them, or 0 if there is none.
func (k *knownInput) restore(s *scanner, inputStart int) (end int) {
	nodes := 0
	for {
		key, ok := k.nextKey(s.text[inputStart:])
		if !ok {
			break
		}
		found := k.cache.get(key)
		if found == nil || len(s.nodes)+nodes+len(found.nodes) > s.maxValues {
			break
		}
		k.add(key, found)
		nodes += len(found.nodes)
	}
	if cap(s.nodes)-len(s.nodes) < nodes {
		s.nodes = slices.Grow(s.nodes, nodes+nodes/8)
	}
	for _, found := range k.sections {
		shift := uint32(inputStart) - found.inputStart // it wraps around if the input now opens sooner
		s.appendShifted(found, shift)
		if len(found.facts) > 0 {
			end = int(found.end + shift)
		}
	}
	return end
}

func (d *document) appendShifted(s *section, shift uint32) {
	for _, at := range s.optional {
		d.optional = append(d.optional, at+shift)
	}
	d.nodes = append(d.nodes, s.nodes...)
	if shift == 0 {
		return
	}
	added := d.nodes[len(d.nodes)-len(s.nodes):]
	for at := range added {
		n := &added[at]
		n.start += shift
		n.end += shift
		if n.keyEnd != 0 {
			n.key += shift
			n.keyEnd += shift
		}
	}
}

// extend stores the sections that follow the known ones. Of a history that is
// new, it stores only the start: many are never sent again, and should cost no more.
func (k *knownInput) extend(request *Request) {
	input := request.Get("input")
	if !input.IsArray() {
		return
	}
	isNew := len(k.sections) == 0
	for {
		key, ok := k.nextKey(input.Raw())
		if !ok {
			return
		}
		// A number at the very end of a section could go on in the next.
		limit := input.node().start + uint32(k.cache.endOfSections(len(k.sections)+1))
		end := k.items
		for end < len(request.items) && request.items[end].node().end < limit {
			end++
		}
		s := viewOfSection(input, request.items[k.items:end])
		if k.cost+sectionCost(len(s.nodes), len(s.optional), end-k.items) > k.cache.limit/4 {
			return
		}
		s.nodes = append([]node(nil), s.nodes...)
		s.optional = append([]uint32(nil), s.optional...)
		s.facts = make([]facts, end-k.items)
		for at, it := range request.items[k.items:end] {
			s.facts[at].shape = shapeOf(it.Value)
			it.facts = &s.facts[at]
		}
		k.cache.put(key, s)
		k.add(key, s)
		if isNew && k.cache.endOfSections(len(k.sections)) >= k.cache.sectionSize {
			return
		}
	}
}

// viewOfSection returns a section that has no facts, and shares the memory of the request's index.
func viewOfSection(input Value, items []*Item) *section {
	s := &section{inputStart: input.node().start}
	if len(items) == 0 {
		return s
	}
	first := items[0].Value
	last := items[len(items)-1].Value
	s.end = last.node().end
	s.nodes = input.doc.nodes[first.at : last.at+last.node().size]
	s.optional = input.doc.optionalBetween(first.node().start, s.end)
	return s
}
