//go:build !linux

package launch

import "os/exec"

// endWithUs does nothing: only Linux tells a process that its parent was killed.
func endWithUs(*exec.Cmd) {}
