package launch

import (
	"os/exec"
	"syscall"
)

// endWithUs has the agent told to end if this process is killed, and its proxy with it.
func endWithUs(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM} }
