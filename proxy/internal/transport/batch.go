package transport

import "sync"

const (
	// fullBatch is how many bytes are worth writing without waiting for the end of a burst.
	fullBatch = 128 << 10
	// maxGathered bounds what is copied to save a system call, and the memory that is used again.
	maxGathered = 4 * fullBatch
)

var batchMemory = sync.Pool{New: func() any { return new([]byte) }}

// A Batch is bytes that are to be written together. An empty one holds no
// memory, so a stream that waits does not pay for its largest burst.
type Batch struct{ memory *[]byte }

// Add extends the batch with a function that appends to a buffer.
func (b *Batch) Add(appendTo func([]byte) []byte) {
	if b.memory == nil {
		b.memory = batchMemory.Get().(*[]byte)
	}
	*b.memory = appendTo(*b.memory)
}

func (b *Batch) addBytes(p []byte) {
	b.Add(func(out []byte) []byte { return append(out, p...) })
}

// Bytes returns what was added. It is valid until the batch changes.
func (b *Batch) Bytes() []byte {
	if b.memory == nil {
		return nil
	}
	return *b.memory
}

// IsFull reports whether the batch should be written before more is added.
func (b *Batch) IsFull() bool { return len(b.Bytes()) >= fullBatch }

// Reset empties the batch.
func (b *Batch) Reset() {
	if b.memory != nil && cap(*b.memory) <= maxGathered {
		*b.memory = (*b.memory)[:0]
		batchMemory.Put(b.memory)
	}
	b.memory = nil
}
