//go:build !purego

package responses

import "golang.org/x/sys/cpu"

// nextBlock passes over the blocks of a string that need no closer look, and
// describes the first that may. Carry is 1 if text starts in the middle of an escape.
func nextBlock(text string, carry uint64, b *block) {
	if len(text) < blockSize || !cpu.X86.HasAVX2 {
		firstBlock(text, carry, b)
		return
	}
	nextBlockAVX2(text, carry, b)
}

// nextBlockAVX2 goes no further than the last whole block. There must be one.
//
//go:noescape
func nextBlockAVX2(text string, carry uint64, b *block)
