package main

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// everyCommand returns the root and all that are below it, without cobra's own.
func everyCommand() []*cobra.Command {
	all := []*cobra.Command{(&app{status: new(status)}).rootCommand()}
	for i := 0; i < len(all); i++ {
		all = append(all, all[i].Commands()...)
	}
	return all
}

func commandLine(cmd *cobra.Command, more ...string) []string {
	return append(strings.Fields(cmd.CommandPath())[1:], more...)
}

var flagInText = regexp.MustCompile(`(?:^|[^\w-])--([a-z][a-z_-]*)`)

func TestCommandsAreDescribedAlike(t *testing.T) {
	summary := regexp.MustCompile(`^[A-Z].{10,75}[^.]$`)
	for _, cmd := range everyCommand()[1:] {
		if !summary.MatchString(cmd.Short) {
			t.Errorf("%s: %q is not one short line with a capital and no full stop", cmd.CommandPath(), cmd.Short)
		}
		if cmd.GroupID == "" && !cmd.Parent().HasParent() {
			t.Errorf("%s is in no group of the help", cmd.CommandPath())
		}
		for _, named := range flagInText.FindAllStringSubmatch(strings.Join([]string{cmd.Use, cmd.Long, cmd.Example}, "\n"), -1) {
			if cmd.Flag(named[1]) == nil {
				t.Errorf("the help of %s names --%s, which it lacks", cmd.CommandPath(), named[1])
			}
		}
		if help, _ := execute(t, 0, commandLine(cmd, "--help")...); strings.Contains(help, "(default ") {
			t.Errorf("%s words a default in another way:\n%s", cmd.CommandPath(), help)
		}
	}
}

func TestAFlagIsTheSameInEveryCommand(t *testing.T) {
	name, text := regexp.MustCompile(`^[a-z]+(-[a-z]+)*$`), regexp.MustCompile(`^[a-z].*[^.]$`)
	ofType := map[string][]string{"bool": {""}, "boolfunc": {""}, "int": {"N", "GENERATION"}, "float64": {"N"}, "duration": {"DURATION"}, "size": {"SIZE"}}
	placeholders := map[string]string{}
	for _, cmd := range everyCommand() {
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
			flag := cmd.CommandPath() + " --" + f.Name
			placeholder, usage := pflag.UnquoteUsage(f)
			if !name.MatchString(f.Name) || f.Shorthand != "" || !text.MatchString(usage) {
				t.Errorf("%s: %q: a flag has a long name only, and a phrase with no capital and no full stop", flag, usage)
			}
			if allowed, ok := ofType[f.Value.Type()]; placeholder != strings.ToUpper(placeholder) || ok && !slices.Contains(allowed, placeholder) {
				t.Errorf("%s calls its %s %q", flag, f.Value.Type(), placeholder)
			}
			if flag == "tsute path --to" { // it is named after the HTTP parameter, and export's is a folder
				return
			}
			if elsewhere, ok := placeholders[f.Name]; ok && elsewhere != placeholder {
				t.Errorf("%s takes %s, and elsewhere %s", flag, placeholder, elsewhere)
			}
			placeholders[f.Name] = placeholder
		})
	}
}

func TestEveryCommandRefusesMisuseAlike(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, cmd := range everyCommand()[1:] {
		refuses := func(message string, args ...string) {
			t.Helper()
			stdout, stderr := execute(t, exitMisuse, commandLine(cmd, args...)...)
			wantText(t, stderr, message, "\nRun '"+cmd.CommandPath()+" --help' for usage.\n")
			if !regexp.MustCompile(`^tsute: [^A-Z].*[^.]\n`).MatchString(stderr) || stdout != "" {
				t.Errorf("%s %q printed %q and %q", cmd.CommandPath(), args, stdout, stderr)
			}
		}
		refuses("", "--no-such-flag")
		if cmd.Flag("store") != nil {
			refuses("")
			refuses("", "--store=")
		}
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
			if slices.Contains([]string{"int", "float64", "duration", "size"}, f.Value.Type()) {
				refuses("--"+f.Name+" must be ", "--"+f.Name+"=-1")
			}
		})
	}
}
