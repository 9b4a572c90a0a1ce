package shell

import (
	"context"
	"os/exec"
	"syscall"
)

// command passes the line as it is, since cmd would not undo Go's quoting.
func command(ctx context.Context, line string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "cmd")
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd /D /S /C "` + line + `"`}
	return cmd
}
