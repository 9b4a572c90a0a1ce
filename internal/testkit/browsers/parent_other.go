//go:build !linux

package browsers

import "syscall"

func endWithParent() *syscall.SysProcAttr { return nil }
