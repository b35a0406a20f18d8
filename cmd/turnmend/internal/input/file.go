package input

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// ReadFile is Read for a file. Its error names the file once.
func ReadFile(path string, limit int64) (string, error) {
	var text string
	file, err := os.Open(path)
	if err == nil {
		defer file.Close()
		text, err = Read(file, limit)
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	if err != nil {
		return "", fmt.Errorf("cannot read %s: %w", path, err)
	}
	return text, nil
}
