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
	if output, err := s.unprivileged(ctx, name, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", name, err, output)
	}
	return nil
}
