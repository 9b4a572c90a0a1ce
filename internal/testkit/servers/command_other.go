//go:build !linux

package servers

import "syscall"

func attributes(bool) *syscall.SysProcAttr { return nil }
