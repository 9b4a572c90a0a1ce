package main

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tsute-search/tsute/builder/pipeline"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/inspect"
)

// The commands here look at input and build nothing: init, and build --check.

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
	sourceFlag(cmd, &o.Source)
	encodingFlag(flags, &o.Encoding)
	rateFlag(flags, &o.RowsPerSecond)
	flags.StringVar(&name, "index", "", "the index's `NAME` (default: from the file's)")
	flags.Var(atLeast(&rows, 1), "sample", "look at the first `N` rows")
	require(cmd, "docs")
	return cmd
}

// check is build --check.
func (a *app) check(ctx context.Context, o pipeline.Options) error {
	r, err := pipeline.Check(ctx, o)
	if r == nil || ctx.Err() != nil {
		return err
	}
	if len(o.Docs) > 0 {
		a.printRows("Documents", r.Documents, count(r.Repeated, "repeated id", "repeated ids"))
		a.printFields(r)
		a.printCauses(r.Documents)
	}
	if len(o.Edges) > 0 && (err == nil || r.Edges.Fit+r.Edges.Misfit > 0) {
		a.printRows("Edges", r.Edges, count(r.SelfLoops, "self-loop", "self-loops"))
		a.printCauses(r.Edges)
	}
	if len(o.Blocks) > 0 && (err == nil || r.Blocks.Fit+r.Blocks.Misfit > 0) {
		a.printRows("Blocks", r.Blocks)
		a.printCauses(r.Blocks)
	}
	switch misfits := r.Documents.Misfit + r.Edges.Misfit + r.Blocks.Misfit; {
	case err != nil:
		return fmt.Errorf("the check stopped early, as a build would: %w", err)
	case misfits > int64(o.MaxRejects):
		return fmt.Errorf("a build would fail: %s; correct the input, or set misfits aside with --max-rejects %d --rejects FILE",
			count(misfits, "row does not fit", "rows do not fit"), misfits)
	case misfits > 0:
		a.out.printf("A build would set %s aside\n", count(misfits, "row", "rows"))
	default:
		a.out.printf("Every row fits\n")
	}
	return nil
}

func (a *app) printRows(title string, r inspect.Rows, more ...string) {
	counts := append([]string{count(r.Fit+r.Misfit, "row", "rows"), count(r.Misfit, "misfit", "misfits")}, more...)
	a.out.printf("%s: %s\n\n", a.out.styled(bold, title), strings.Join(counts, ", "))
}

func (a *app) printFields(r *inspect.Report) {
	if r.Documents.Fit == 0 {
		return
	}
	columns := []*column{{title: "field"}, {title: "type"}, {title: "missing", right: true}, {title: "range"}}
	for _, f := range r.Fields {
		addRow(columns, f.Name, string(f.Type), percent(f.Missing, r.Documents.Fit), valueRange(f))
	}
	a.out.printTable(columns)
	a.out.printf("\n")
}

// percent writes 0% and 100% only where they are exact.
func percent(part, whole int64) string {
	share := 100 * float64(part) / float64(whole)
	switch {
	case part == 0 || part == whole:
		return fmt.Sprintf("%.0f%%", share)
	case share < 0.1:
		return "<0.1%"
	case share > 99.9:
		return ">99.9%"
	}
	return fmt.Sprintf("%.1f%%", share)
}

func valueRange(f inspect.FieldReport) string {
	switch {
	case f.Least == "":
		return ""
	case f.ByLength():
		return number(f.Least.Int()) + " to " + count(f.Most.Int(), "byte", "bytes")
	case f.Type == schema.Place:
		return fmt.Sprintf("latitude %v to %v, longitude %v to %v", f.Least.Float(), f.Most.Float(), f.Longitudes.Least.Float(), f.Longitudes.Most.Float())
	case f.Type == schema.Time:
		return f.Least.Time().Format(time.RFC3339) + " to " + f.Most.Time().Format(time.RFC3339)
	}
	return fmt.Sprint(f.Type.Decode(f.Least), " to ", f.Type.Decode(f.Most))
}

func (a *app) printCauses(r inspect.Rows) {
	for _, c := range r.Causes {
		var subject, value string
		if c.Field != "" {
			subject = fmt.Sprintf("field %.80q: ", c.Field)
			value = ": " + strconv.Quote(c.Value)
		}
		a.out.printf("%s%s\n  %s, first at %s:%d%s\n", subject, printable(c.Text), count(c.Count, "row", "rows"), printable(c.File), c.Line, value)
	}
	if r.Unlisted > 0 {
		a.out.printf("and %s of other causes\n", count(r.Unlisted, "fault", "faults"))
	}
	if r.Misfit > 0 {
		a.out.printf("\n")
	}
}
