package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tsute-search/tsute/builder/pipeline"
	"github.com/tsute-search/tsute/internal/engine/schema"
)

func (a *app) initCommand() *cobra.Command {
	var o pipeline.Options
	var name string
	rows := 50_000
	cmd := &cobra.Command{
		Use:   "init --docs FROM",
		Short: "Print a schema guessed from documents",
		Long: `Print a schema guessed from the first rows of the documents, with comments on what to review.
Columns that look like secrets or contact details are left commented out.`,
		Example: "  tsute init --docs members.csv > schema.yaml",
		Args:    onlyFlags,
		RunE: action(func(ctx context.Context, _ []string) error {
			if err := schema.CheckName(name); err != nil && name != "" {
				return misusef("--index: %w", err)
			}
			o.Notice = a.status.say
			text, err := pipeline.GuessSchema(ctx, o, name, rows)
			heading, rest, _ := strings.Cut(string(text), "\n")
			if err == nil {
				a.out.printf("%s `tsute build --check` tries it on the whole input.\n%s", heading, rest)
			}
			return err
		}),
	}
	flags := cmd.Flags()
	docsFlags(flags, &o.Docs, &o.DocsQuery, &o.Columns)
	encodingFlag(flags, &o.Encoding)
	rateFlag(flags, &o.RowsPerSecond)
	flags.StringVar(&name, "index", "", "the index's `NAME` (default: from the file's)")
	flags.Var(atLeast(&rows, 1), "sample", "look at the first `N` rows")
	require(cmd, "docs")
	return cmd
}
