package main

import (
	"fmt"
	"runtime"
	"runtime/debug"
)

// release is set by the release script, with -ldflags "-X main.release=...".
var release string

type versionCommand struct{}

func (versionCommand) Help() string { return "Examples:\n\n\tturnmend version" }

func (versionCommand) Run(term terminal) error {
	_, err := fmt.Fprintln(term.out, versionLine())
	return err
}

func versionLine() string {
	return fmt.Sprintf("turnmend %s (%s, %s/%s)", version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
