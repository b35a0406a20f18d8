//go:build !amd64 || purego

package responses

func nextBlock(text string, carry uint64, b *block) { firstBlock(text, carry, b) }
