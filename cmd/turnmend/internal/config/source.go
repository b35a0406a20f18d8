package config

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"slices"
	"sort"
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
	switch documents, err := documentsOf(lines); {
	case err != nil:
		return nil, s.syntaxError(err, lines)
	case len(documents) == 0: // a file is empty while it is being written, and a reload then must not drop the admin token
		return nil, s.at(1, "", errors.New("the file has no settings: add one such as `upstream: https://api.openai.com/v1`"))
	case len(documents) > 1:
		return nil, s.at(documents[1].Line, "", errors.New("a second YAML document starts here: remove the --- and keep one"))
	default:
		return s, (&decoder{source: s}).decode("", documents[0].Content[0], reflect.ValueOf(&s.file).Elem())
	}
}

// documentsOf returns the YAML documents that are not empty.
func documentsOf(lines []string) (documents []*yaml.Node, _ error) {
	for stream := yaml.NewDecoder(strings.NewReader(strings.Join(lines, "\n"))); ; {
		var document yaml.Node
		switch err := stream.Decode(&document); {
		case errors.Is(err, io.EOF):
			return documents, nil
		case err != nil:
			return nil, err
		case document.Content[0].ShortTag() != "!!null":
			documents = append(documents, &document)
		}
	}
}

var (
	libraryPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)
	tabIndent     = regexp.MustCompile(`^[ -]*\t`)
	oddSpace      = regexp.MustCompile(`^[ -]*(\w+:)?[^\PZ ]`)
	bareMemory    = regexp.MustCompile(`^\s*store:\s+memory:`)
)

// syntaxError finds the line at fault: the last line of the shortest prefix of the
// file that gives the same error. The library names only the line where the block began.
func (s *source) syntaxError(err error, lines []string) error {
	at := sort.Search(len(lines)-1, func(last int) bool {
		_, again := documentsOf(lines[:last+1])
		return again != nil && again.Error() == err.Error()
	})
	if odd := slices.IndexFunc(lines[:at+1], oddSpace.MatchString); odd >= 0 {
		return s.at(odd+1, "", errors.New("this line has a no-break or other special space, as pasted text can: type a plain one"))
	}
	switch problem := libraryPrefix.ReplaceAllString(err.Error(), ""); {
	case strings.HasPrefix(problem, "unknown anchor"):
		return s.at(at+1, "", errors.New("this alias has no anchor above it: add one, or quote a value that starts with *"))
	case bareMemory.MatchString(lines[at]):
		return s.at(at+1, "store", errors.New(`write "memory:" in quotes`))
	case tabIndent.MatchString(lines[at]):
		return s.at(at+1, "", errors.New("this line is indented with a tab: YAML takes only spaces"))
	default:
		return s.at(at+1, "", fmt.Errorf("not valid YAML (%s): check the indentation, colons and quotes of this line and the one above", problem))
	}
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
