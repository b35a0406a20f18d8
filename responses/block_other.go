//go:build !amd64 || purego

package responses

func classify(text string) (stops, backslashes, common uint64) { return classifyWords(text) }
