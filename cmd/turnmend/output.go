package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

// printable escapes all that a terminal would act on or hide, but for line ends.
func printable(text string) string {
	var safe strings.Builder
	for _, r := range text {
		if r == '\n' || unicode.IsGraphic(r) {
			safe.WriteRune(r)
		} else {
			safe.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return safe.String()
}

// printableJSON is printable for valid JSON, and keeps its meaning: all but
// ASCII is inside strings, where ASCII's control characters are escaped already.
func printableJSON(text string) string {
	var safe strings.Builder
	for _, r := range text {
		if r < unicode.MaxASCII || unicode.IsGraphic(r) {
			safe.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&safe, `\u%04x`, unit)
		}
	}
	return safe.String()
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	null, _ := os.Stat(os.DevNull)
	return err == nil && info.Mode()&os.ModeCharDevice != 0 && !os.SameFile(info, null)
}

func writeJSON(w io.Writer, value any) error { return encodeJSON(w, value, "  ") }

func writeJSONLine(w io.Writer, value any) error { return encodeJSON(w, value, "") }

func encodeJSON(w io.Writer, value any, indent string) error {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := io.WriteString(w, printableJSON(text.String()))
	return err
}

// replaceFile leaves a file either as it was or with all that write gives.
// It keeps a link and the mode; a new file is private, as conversations are.
func replaceFile(path string, write func(io.Writer) error) error {
	mode := os.FileMode(0o600)
	if info, err := os.Stat(path); err == nil {
		if !info.Mode().IsRegular() {
			return errors.New("it is not a regular file")
		}
		mode = info.Mode().Perm()
		path, err = filepath.EvalSymlinks(path)
		if err != nil {
			return err
		}
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".turnmend-*")
	if err != nil {
		return errors.Unwrap(err) // leave out the temporary file's name, which the user never gave
	}
	defer os.Remove(draft.Name())
	err = write(draft)
	if err := cmp.Or(err, draft.Chmod(mode), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
