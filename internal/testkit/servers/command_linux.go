package servers

import "syscall"

// attributes keep a server from outliving a test that crashes.
func attributes(dropRoot bool) *syscall.SysProcAttr {
	a := &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if dropRoot {
		a.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return a
}
