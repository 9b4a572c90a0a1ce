package main

import (
	"os"

	"golang.org/x/sys/windows"
)

// A Windows console obeys escape sequences only once it is asked to.
func init() {
	enableEscapes = func(console *os.File) bool {
		handle := windows.Handle(console.Fd())
		var mode uint32
		return windows.GetConsoleMode(handle, &mode) == nil &&
			windows.SetConsoleMode(handle, mode|windows.ENABLE_PROCESSED_OUTPUT|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
	}
}
