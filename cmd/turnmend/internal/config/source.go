package config

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/turnmend/turnmend/cmd/turnmend/internal/input"
)

const maxFileSize = 1 << 20

// A source is a config file that has been read. The zero source is no file.
type source struct {
	file
	path  string
	lines map[any]int // by the pointer to a setting
}

func read(path string) (*source, error) {
	if path == "" {
		return &source{}, nil
	}
	text, err := input.ReadFile(path, maxFileSize)
	if err != nil {
		return nil, err
	}
	return parse(path, text)
}

func parse(path, text string) (*source, error) {
	s := &source{path: path, lines: map[any]int{}}
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n")
	for at, line := range lines {
		if !utf8.ValidString(line) || strings.ContainsFunc(line, func(r rune) bool { return unicode.IsControl(r) && r != '\t' }) {
			return nil, s.at(at+1, "", errors.New("this line is not plain text in UTF-8: save the file as UTF-8"))
		}
	}
	var root *yaml.Node
	for documents := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		switch err := documents.Decode(&document); {
		case errors.Is(err, io.EOF) && root == nil:
			// A file is empty while it is being written, and a reload then must not drop its token.
			return nil, s.at(1, "", errors.New("the file has no settings: add one such as `upstream: https://api.openai.com/v1`"))
		case errors.Is(err, io.EOF):
			return s, (&decoder{source: s}).decode("", root, reflect.ValueOf(&s.file).Elem())
		case err != nil:
			return nil, s.syntaxError(err, lines)
		case document.Content[0].ShortTag() == "!!null":
		case root != nil:
			return nil, s.at(document.Line, "", errors.New("a second YAML document starts here: remove the --- and keep one"))
		default:
			root = document.Content[0]
		}
	}
}

var (
	syntaxMessage = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)
	unknownAnchor = regexp.MustCompile(`^unknown anchor '(.*)' referenced`)
	tabIndent     = regexp.MustCompile(`^[ -]*\t\s*[^\s#]`)
	bareMemory    = regexp.MustCompile(`^\s*store:\s+memory:`)
)

// syntaxError rewords the library's error. That gives the line where the broken
// block began, so the usual causes are looked for from there on.
func (s *source) syntaxError(err error, lines []string) error {
	parts := syntaxMessage.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1])
	line = min(max(line, 1), len(lines))
	if anchor := unknownAnchor.FindStringSubmatch(parts[2]); anchor != nil {
		at := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, "*"+anchor[1]) })
		return s.at(at+1, "", errors.New("this alias has no anchor above it: add one, or quote a value that starts with *"))
	}
	if bareMemory.MatchString(lines[line-1]) {
		return s.at(line, "store", errors.New(`write "memory:" in quotes`))
	}
	if at := slices.IndexFunc(lines[line-1:], tabIndent.MatchString); at >= 0 {
		return s.at(line+at, "", errors.New("this line is indented with a tab: YAML takes only spaces"))
	}
	return s.at(line, "", fmt.Errorf("not valid YAML, here or just below (%s): check indentation and quotes", parts[2]))
}

// at places an error, if there is one, on a line of the file.
func (s *source) at(line int, key string, err error) error {
	switch {
	case err == nil:
		return nil
	case key == "":
		return fmt.Errorf("%s:%d: %w", s.path, line, err)
	}
	return fmt.Errorf("%s:%d: %s: %w", s.path, line, key, err)
}

// blame places an error, if there is one, on the line of the first of the
// settings that came from the file, or else on the key's flag.
func (s *source) blame(key string, err error, settings ...any) error {
	for _, setting := range settings {
		if line, inFile := s.lines[setting]; inFile {
			return s.at(line, key, err)
		}
	}
	if err == nil {
		return nil
	}
	return fmt.Errorf("--%s: %w", strings.ReplaceAll(key, "_", "-"), err)
}
