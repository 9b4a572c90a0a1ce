package promises

import (
	"slices"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func sure[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestOnlyAnUpgradeStepAllowsABreak(t *testing.T) {
	const (
		command = "tsute gc: requires {}"
		keep    = "tsute gc --keep: int 3"
		steps   = "# Changelog\n\n## Unreleased\n\n### Upgrade steps\n\n"
	)
	changed := []string{command, "tsute gc --keep: int 5"}
	for name, c := range map[string]struct {
		today     []string
		changelog string
		lost      []string
	}{
		"an addition":               {[]string{command, keep, "tsute gc --all: bool"}, steps, nil},
		"a removal":                 {[]string{command}, steps, []string{keep}},
		"a change":                  {changed, steps, []string{keep}},
		"a step":                    {changed, steps + "- Give `tsute gc\n  --keep` a value.", nil},
		"a step for another flag":   {changed, steps + "- `tsute gc --keep-days`", []string{keep}},
		"a command that remains":    {changed, steps + "- `tsute gc`", []string{keep}},
		"a command that is gone":    {nil, steps + "- `tsute gc`", nil},
		"a word that is no name":    {nil, steps + "- `tsute`", []string{command, keep}},
		"a mention among changes":   {changed, steps + "### Changes\n\n- `tsute gc --keep`", []string{keep}},
		"an earlier release's step": {changed, "\n## Unreleased\n\n## v1\n\n### Upgrade steps\n\n- `tsute gc --keep`", []string{keep}},
	} {
		lost := broken([]string{command, keep}, c.today, upgradeNames(c.changelog))
		if !slices.Equal(lost, c.lost) {
			t.Errorf("%s: lost %q, want %q", name, lost, c.lost)
		}
	}
}
