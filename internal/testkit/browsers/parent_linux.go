package browsers

import "syscall"

// endWithParent keeps a browser from outliving a test that crashes.
func endWithParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
