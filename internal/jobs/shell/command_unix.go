//go:build unix

package shell

import (
	"context"
	"os/exec"
	"syscall"
)

// command runs the line in a process group of its own, so that ending it ends
// whatever the shell has started too.
func command(ctx context.Context, line string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "sh", "-c", line)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}
