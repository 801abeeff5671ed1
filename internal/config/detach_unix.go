//go:build unix

package config

import (
	"os/exec"
	"syscall"
)

// detach keeps a Ctrl-C, which ends one turn of a chat, from ending a server too.
func detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }
