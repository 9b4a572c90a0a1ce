package main

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tsute-search/tsute/internal/server/api"
	"github.com/tsute-search/tsute/internal/testkit/manual"
)

// manualCode returns each page's spans of code and the lines of its commands, run in CI or not.
func manualCode(t *testing.T) map[string][]string {
	t.Helper()
	pages, err := manual.Read("../..")
	if err != nil {
		t.Fatal(err)
	}
	code := map[string][]string{}
	for _, page := range pages {
		code[page.Path] = page.Spans
		for _, b := range page.Blocks {
			for _, c := range b.Commands() {
				code[page.Path] = append(code[page.Path], strings.Split(strings.ReplaceAll(c.Text, "\\\n", ""), "\n")...)
			}
		}
	}
	return code
}

func TestTheManualNamesOnlyFlagsThatExist(t *testing.T) {
	// A user or a service of the same name may come first, as in `sudo -u tsute tsute build`.
	all, invocation := everyCommand(), regexp.MustCompile(`(?:^|[ (])(?:tsute )+([a-z][^|#)]*)`)
	notOurs := []string{"help", "data-binary", "a"} // cobra's, curl's, and a word in a query
	const cssProperty = "--tsute-"
	for page, lines := range manualCode(t) {
		for _, line := range lines {
			candidates := all
			if typed := invocation.FindStringSubmatch(line); typed != nil && !strings.HasPrefix(typed[1], "completion") {
				cmd, _, err := all[0].Find(strings.Fields(typed[1]))
				if err != nil {
					t.Errorf("%s: %v", page, err)
				}
				candidates, line = []*cobra.Command{cmd}, typed[1]
			} else if !strings.HasPrefix(line, "--") || strings.HasPrefix(line, cssProperty) {
				continue
			}
			for _, named := range flagInText.FindAllStringSubmatch(line, -1) {
				has := func(cmd *cobra.Command) bool { return cmd.Flag(named[1]) != nil }
				if !slices.ContainsFunc(candidates, has) && !slices.Contains(notOurs, named[1]) {
					t.Errorf("%s: there is no --%s for %q", page, named[1], line)
				}
			}
		}
	}
}

func TestTheManualNamesEveryCommandAndFlag(t *testing.T) {
	var text string
	for _, lines := range manualCode(t) {
		text += strings.Join(lines, " ") + " "
	}
	named := map[string]bool{}
	for _, flag := range flagInText.FindAllStringSubmatch(text, -1) {
		named[flag[1]] = true
	}
	for _, p := range api.SearchParams { // TestEveryParameterIsDocumented has these
		named[strings.ReplaceAll(p.Name, "_", "-")] = true
	}
	for _, cmd := range everyCommand() {
		if !strings.Contains(text, cmd.CommandPath()+" ") {
			t.Errorf("the manual lacks %s", cmd.CommandPath())
		}
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
			if !named[f.Name] {
				t.Errorf("the manual lacks %s --%s", cmd.CommandPath(), f.Name)
			}
		})
	}
}
