package keyring

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// FileName is the name of the key file in a store's directory.
const FileName = "turnmend.keys"

// The file's first line is fileMagic and the version; the keys follow.
const (
	fileMagic   = "turnmend-keys "
	fileVersion = 1
)

// Load reads the key file in dir. Without one, the error wraps fs.ErrNotExist.
func Load(dir string) ([][]byte, error) {
	path := filepath.Join(dir, FileName)
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("reading the key file: %w", err)
	}
	keys, err := parseFile(string(text))
	switch {
	case errors.Is(err, ErrNewerVersion):
		return nil, fmt.Errorf("key file %s was written by a newer version of turnmend: upgrade", path)
	case err != nil:
		return nil, fmt.Errorf("key file %s is damaged (%w): restore it from a backup, since nothing sealed with it opens without it", path, err)
	}
	return keys, nil
}

// ParseList reads the text of an operator's file: one or more keys as Parse
// takes them, or a copy of a store's key file.
func ParseList(text string) ([][]byte, error) {
	if strings.Contains(text, fileMagic) {
		return parseFile(text)
	}
	return parseSome(text)
}

func parseFile(text string) ([][]byte, error) {
	first, rest, _ := strings.Cut(strings.TrimSpace(strings.TrimPrefix(text, byteOrderMark)), "\n")
	number, marked := strings.CutPrefix(strings.TrimSpace(first), fileMagic)
	n, err := strconv.Atoi(number)
	if !marked || err != nil || n < 1 {
		return nil, fmt.Errorf("its first line is not \"%s%d\"", fileMagic, fileVersion)
	}
	if n > fileVersion {
		return nil, ErrNewerVersion
	}
	return parseSome(rest)
}

func parseSome(text string) ([][]byte, error) {
	keys, err := Parse(text)
	if err == nil && len(keys) == 0 {
		return nil, errors.New("it holds no key")
	}
	return keys, err
}

// LoadOrCreate is Load, but first makes the directory and a file with one new
// key if there is none. Processes that race all get the same key. A file that
// exists is never written to.
func LoadOrCreate(dir string) ([][]byte, error) {
	keys, err := Load(dir)
	if !errors.Is(err, fs.ErrNotExist) {
		return keys, err
	}
	if err := create(dir); err != nil {
		return nil, fmt.Errorf("creating the key file: %w", err)
	}
	return Load(dir)
}

// create links a finished file into place: unlike a rename, a link fails when
// another process came first.
func create(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(dir, FileName+".new-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = fmt.Fprintf(draft, "%s%d\n%s\n", fileMagic, fileVersion, base64.StdEncoding.EncodeToString(Generate()))
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Link(draft.Name(), filepath.Join(dir, FileName)); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	parent, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(parent.Sync(), parent.Close())
}
