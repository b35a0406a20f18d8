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
	_, err := fmt.Fprintf(term.out, "turnmend %s (%s, %s/%s)\n", version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return err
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
