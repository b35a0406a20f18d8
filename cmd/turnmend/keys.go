package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/turnmend/turnmend/cmd/turnmend/internal/config"
	"github.com/turnmend/turnmend/cmd/turnmend/internal/input"
	"github.com/turnmend/turnmend/internal/keyring"
)

const (
	keysVariable     = "TURNMEND_KEYS"
	keysFileVariable = "TURNMEND_KEYS_FILE"
	maxKeysFile      = 64 << 10
)

// environmentKeys returns the sealing keys that the environment gives, or none,
// and the variable that they came by.
func environmentKeys() (keys [][]byte, variable string, err error) {
	keys, err = keyring.Parse(os.Getenv(keysVariable))
	if err != nil {
		return nil, "", fmt.Errorf("%s: %w", keysVariable, err)
	}
	path := strings.TrimSpace(os.Getenv(keysFileVariable))
	if path == "" {
		return keys, keysVariable, nil
	}
	if len(keys) > 0 {
		return nil, "", fmt.Errorf("%s and %s are both set: list every key in one of the two", keysVariable, keysFileVariable)
	}
	keys, err = readKeys(path)
	if err != nil {
		return nil, "", fmt.Errorf("%s: %w", keysFileVariable, err)
	}
	return keys, keysFileVariable, nil
}

func readKeys(name string) ([][]byte, error) {
	var path config.Path
	if err := path.UnmarshalText([]byte(name)); err != nil {
		return nil, err
	}
	text, err := input.ReadFile(string(path), maxKeysFile)
	if err == nil {
		return keyring.ParseList(text)
	}
	if _, notKeys := keyring.Parse(name); notKeys == nil { // the error would quote them
		return nil, fmt.Errorf("it holds keys, not a file's path: put them in %s", keysVariable)
	}
	return nil, err
}
