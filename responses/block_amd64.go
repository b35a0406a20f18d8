//go:build !purego

package responses

import "golang.org/x/sys/cpu"

// classify returns a bit for each byte in the first block of text that is a
// stop (a quote or a control byte), a backslash, or common in valid escapes.
func classify(text string) (stops, backslashes, common uint64) {
	if len(text) < blockSize || !cpu.X86.HasAVX2 {
		return classifyWords(text)
	}
	return classifyAVX2(text)
}

//go:noescape
func classifyAVX2(block string) (stops, backslashes, common uint64)
