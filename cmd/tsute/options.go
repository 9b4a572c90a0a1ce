package main

import (
	"maps"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// The libraries know nothing of flags. Their messages say "the option AllowShrink",
// after the Go field, and this file turns that into --allow-shrink. It works on text,
// not on typed errors, because a job's failure is stored and read by another process.

var (
	optionInText = regexp.MustCompile(`\bthe option ([A-Z]\w*(?:\.[A-Z]\w*)?)`)
	wordBoundary = regexp.MustCompile(`([a-z])\.?([A-Z])`)
)

// irregularFlags has the options whose flags have other names.
var irregularFlags = map[string]string{
	"RollbackOptions.To": "generation",
	"RowsPerSecond":      "rate",
	"Tables.Blocks":      "blocks-table",
	"Tables.Docs":        "docs-table",
	"Tables.Edges":       "edges-table",
	"WithCache":          "cache-size",
}

// flagName returns the name that an option's flag would have.
func flagName(option string) string {
	if name, ok := irregularFlags[option]; ok {
		return name
	}
	return strings.ToLower(wordBoundary.ReplaceAllString(option, "$1-$2"))
}

// flagNames is a set of flags, without their dashes.
type flagNames map[string]bool

// flagsOf returns the flags of a command and of all those below it.
func flagsOf(cmd *cobra.Command) flagNames {
	names := flagNames{}
	add := func(f *pflag.Flag) { names[f.Name] = true }
	cmd.Flags().VisitAll(add)
	cmd.PersistentFlags().VisitAll(add)
	for _, below := range cmd.Commands() {
		maps.Copy(names, flagsOf(below))
	}
	return names
}

// spell names by its flag each option in a message that has one.
func (names flagNames) spell(message string) string {
	return optionInText.ReplaceAllStringFunc(message, func(phrase string) string {
		if name := flagName(strings.TrimPrefix(phrase, "the option ")); names[name] {
			return "--" + name
		}
		return phrase
	})
}
