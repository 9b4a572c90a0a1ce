package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tsute-search/tsute/internal/testkit/promises"
)

func TestSurfaceOfCommands(t *testing.T) {
	for _, setting := range os.Environ() {
		if name, _, _ := strings.Cut(setting, "="); strings.HasPrefix(name, "TSUTE_") {
			t.Setenv(name, "") // it would be a flag's default
		}
	}
	root := (&app{out: newScreen(io.Discard), status: newStatus(newScreen(io.Discard))}).rootCommand()
	root.InitDefaultCompletionCmd()
	root.InitDefaultVersionFlag()
	promises.Keep(t, "commands", commandLines(root))
}

// commandLines lists what --help shows of a command and of those below it.
func commandLines(cmd *cobra.Command) (lines []string) {
	if cmd.Hidden {
		return nil
	}
	var required []string
	path := cmd.CommandPath()
	add := func(f *pflag.Flag) {
		if f.Hidden {
			return
		}
		name := path + " --" + f.Name
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s: %s %s", name, f.Value.Type(), f.Value)))
		if f.Shorthand != "" {
			lines = append(lines, name+": is also -"+f.Shorthand)
		}
		if f.Annotations[cobra.BashCompOneRequiredFlag] != nil {
			required = append(required, "--"+f.Name)
		}
	}
	cmd.LocalFlags().VisitAll(add)
	cmd.InheritedFlags().VisitAll(add)
	for _, alias := range cmd.Aliases {
		lines = append(lines, path+": is also "+alias)
	}
	for _, sub := range cmd.Commands() {
		lines = append(lines, commandLines(sub)...)
	}
	return append(lines, path+": requires "+promises.Closed(required))
}
