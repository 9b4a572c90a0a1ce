package servers

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// nobody runs the servers in place of root, whom PostgreSQL and MariaDB refuse.
const nobody = 65534

// program finds a server where Debian keeps it, if it is not on the PATH.
func program(name string) string {
	if _, err := exec.LookPath(name); err == nil {
		return name
	}
	for _, pattern := range []string{"/usr/sbin", "/usr/lib/postgresql/*/bin"} {
		if found, _ := filepath.Glob(filepath.Join(pattern, name)); len(found) > 0 {
			return found[len(found)-1]
		}
	}
	return name
}

// unprivileged returns a command that does not run as root.
func (s *Server) unprivileged(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program(name), args...)
	cmd.Dir = s.dir
	cmd.SysProcAttr = attributes(os.Geteuid() == 0)
	cmd.Env = append(os.Environ(), "TMPDIR="+s.dir)
	return cmd
}

// setUp runs a command that creates the data, and may write to the server's folder.
func (s *Server) setUp(ctx context.Context, name string, args ...string) error {
	if os.Geteuid() == 0 {
		if err := os.Chown(s.dir, nobody, nobody); err != nil {
			return err
		}
	}
	return runToEnd(s.unprivileged(ctx, name, args...))
}

// runToEnd runs a command, and puts its output into any error.
func runToEnd(cmd *exec.Cmd) error {
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd.Path, err, output)
	}
	return nil
}
