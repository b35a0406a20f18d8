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
	if err != nil {
		return "", CannotRead(path, err)
	}
	return text, nil
}

// CannotRead returns an error that names its source once.
func CannotRead(name string, err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return fmt.Errorf("cannot read %s: %w", name, err)
}
