package cut

import (
	"iter"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

const maxPathLength = 256

// extensions tell a file's name from code such as fmt.Println.
var extensions = wordSet(`
	go mod sum py pyi ipynb rs js mjs cjs jsx ts mts cts tsx vue svelte astro java kt kts scala groovy gradle swift m mm
	c h cc cpp cxx hpp hh cs csproj sln fs rb erb rake php pl pm lua r jl dart ex exs erl hs ml clj elm zig nim sol asm
	sh bash zsh fish ps1 bat sql prisma proto graphql gql thrift html htm css scss sass less tmpl tpl j2 hbs
	json jsonc jsonl yaml yml toml ini cfg conf properties env lock xml plist tf tfvars hcl nix cmake mk bzl bazel dockerfile
	md mdx rst txt adoc tex bib csv tsv parquet log diff patch snap golden
	pdf doc docx xls xlsx ppt pptx png jpg jpeg gif svg webp ico mp3 mp4 wav zip tar gz tgz whl jar wasm db sqlite pem crt`)

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

func isWordByte(c byte) bool {
	isLetter := c|0x20 >= 'a' && c|0x20 <= 'z'
	isDigit := c >= '0' && c <= '9'
	return isLetter || isDigit || c == '_'
}

func isPathByte(c byte) bool { return isWordByte(c) || strings.IndexByte("-./~@+", c) >= 0 }

// paths yields what looks like a file's path in a text, in order and with repeats.
func paths(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for at := 0; at < len(text); at++ {
			start := at
			for at < len(text) && isPathByte(text[at]) {
				at++
			}
			path := filePath(text[start:at])
			if path == "" {
				continue
			}
			if !yield(path) {
				return
			}
		}
	}
}

// eachPath passes visit the paths in every string of a value, until it returns
// false. It reports whether it reached the end.
func eachPath(v responses.Value, visit func(path string) bool) bool {
	for path := range paths(v.Str()) {
		if !visit(path) {
			return false
		}
	}
	for member := range v.All() {
		isAttachment := member.Key() == "image_url" || member.Key() == "file_data"
		if !isAttachment && !eachPath(member, visit) {
			return false
		}
	}
	return true
}

// filePath returns a word up to the end of the last file name in it, or "".
func filePath(word string) string {
	for _, bare := range [...]string{"Makefile", "Dockerfile"} {
		if strings.HasSuffix(word, bare) && len(word) <= maxPathLength {
			return word
		}
	}
	for dot := strings.LastIndexByte(word, '.'); dot > 0; dot = strings.LastIndexByte(word[:dot], '.') {
		end := dot + 1
		for end < len(word) && isWordByte(word[end]) {
			end++
		}
		// One letter before the dot is far more often a variable, as in r.db.
		hasStem := dot > 1 && word[dot-1] != '/' && word[dot-1] != '.'
		if hasStem && end <= maxPathLength && extensions[word[dot+1:end]] {
			return strings.TrimLeft(word[:end], "-+")
		}
	}
	return ""
}

func baseName(path string) string { return path[strings.LastIndexByte(path, '/')+1:] }
