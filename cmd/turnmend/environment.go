package main

import (
	"fmt"
	"os"
	"reflect"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/turnmend/turnmend/internal/keyring"
)

const keysVariable = "TURNMEND_KEYS"

func variableOf(flag *kong.Flag) string {
	return "TURNMEND_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
}

// fromEnvironment gives a flag that was not given the value of its variable.
// Kong's own way takes an empty variable for a value, and quotes a bad one,
// which may be a secret.
func fromEnvironment(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
	value := strings.TrimSpace(os.Getenv(variableOf(flag)))
	if value == "" || flag.Name == "help" {
		return nil, nil
	}
	// A trial, so that the error can name the variable.
	trial := *flag.Value
	if err := trial.Parse(kong.ScanFromTokens(kong.Token{Type: kong.FlagValueToken, Value: value}), reflect.New(flag.Target.Type()).Elem()); err != nil {
		return nil, fmt.Errorf("from %s%s", variableOf(flag), strings.TrimPrefix(err.Error(), flag.ShortSummary()))
	}
	return value, nil
}

// environmentKeys returns the sealing keys of TURNMEND_KEYS, or none.
func environmentKeys() ([][]byte, error) {
	keys, err := keyring.Parse(os.Getenv(keysVariable))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", keysVariable, err)
	}
	return keys, nil
}
