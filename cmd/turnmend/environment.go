package main

import (
	"fmt"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/turnmend/turnmend/cmd/turnmend/internal/config"
)

const variablePrefix = "TURNMEND_"

func variableOf(flag *kong.Flag) string {
	return variablePrefix + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
}

// fromEnvironment gives a flag that was not given the value of its variable.
// Kong's own way takes an empty variable for a value, and quotes a bad one,
// which may be a secret.
func fromEnvironment(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
	value := strings.TrimSpace(os.Getenv(variableOf(flag)))
	if value == "" || flag.Name == "help" || flag.Name == "version" {
		return nil, nil
	}
	// A trial, so that the error can name the variable.
	trial := *flag.Value
	if err := trial.Parse(kong.ScanFromTokens(kong.Token{Type: kong.FlagValueToken, Value: value}), reflect.New(flag.Target.Type()).Elem()); err != nil {
		return nil, fmt.Errorf("from %s%s", variableOf(flag), strings.TrimPrefix(err.Error(), flag.ShortSummary()))
	}
	return value, nil
}

// Kubernetes gives each pod variables for every Service, such as one called turnmend or turnmend-admin.
var (
	serviceVariable = regexp.MustCompile(`_SERVICE_(?:HOST|PORT(?:_\w+)?)$|_PORT_\d+_(?:TCP|UDP|SCTP)(?:_PROTO|_PORT|_ADDR)?$`)
	serviceAddress  = regexp.MustCompile(`^(?:tcp|udp|sctp)://`)
)

func isFromKubernetes(name, value string) bool {
	return serviceVariable.MatchString(name) || strings.HasSuffix(name, "_PORT") && serviceAddress.MatchString(value)
}

// An unknownVariable has our prefix, but no command reads it.
type unknownVariable struct{ name, nearest string }

func unknownVariables(app *kong.Application) []unknownVariable {
	known := []string{keysVariable, keysFileVariable}
	for _, command := range app.Children {
		for _, flag := range command.Flags {
			known = append(known, variableOf(flag))
		}
	}
	var endings []string
	for _, name := range known {
		endings = append(endings, strings.ToLower(strings.TrimPrefix(name, variablePrefix)))
	}
	var unknown []unknownVariable
	for _, variable := range slices.Sorted(slices.Values(os.Environ())) {
		name, value, _ := strings.Cut(variable, "=")
		ending, ours := strings.CutPrefix(strings.ToUpper(name), variablePrefix)
		if ours && !slices.Contains(known, name) && !isFromKubernetes(name, value) {
			unknown = append(unknown, unknownVariable{name, variablePrefix + strings.ToUpper(config.Nearest(ending, endings))})
		}
	}
	return unknown
}
