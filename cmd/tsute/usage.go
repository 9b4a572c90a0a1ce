package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tsute-search/tsute/builder/pipeline"
	"github.com/tsute-search/tsute/internal/base/suggest"
	"github.com/tsute-search/tsute/internal/ingest/source"
)

// misuse marks a mistake in the command line that a command found itself.
type misuse struct{ error }

func (m misuse) Unwrap() error { return m.error }

func misusef(format string, args ...any) error { return misuse{fmt.Errorf(format, args...)} }

// addGroup lists commands under a title in the help.
func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
	for _, cmd := range commands {
		cmd.GroupID = title
	}
	root.AddCommand(commands...)
}

// parentCommand makes a command that only has others below it.
func parentCommand(name, short string, commands ...*cobra.Command) *cobra.Command {
	var names []string
	for _, cmd := range commands {
		names = append(names, cmd.Name())
	}
	parent := &cobra.Command{
		Use:                name + " COMMAND",
		Short:              short,
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true}, // they are those of the missing command
		RunE: func(*cobra.Command, []string) error {
			return misusef("%s needs one of these after it: %s", name, strings.Join(names, ", "))
		},
	}
	parent.AddCommand(commands...)
	return parent
}

// tidyHelp keeps flags in the order of their declaration, and writes every default as
// "(default: x)", the form that flags with a computed default use in their own text.
func tidyHelp(cmd *cobra.Command) {
	tidy := func(f *pflag.Flag) {
		if !slices.Contains([]string{"", "0", "[]", "false"}, f.DefValue) {
			f.Usage += " (default: " + strings.Trim(f.DefValue, "[]") + ")"
			f.DefValue = "" // pflag adds its own wording unless this is the type's zero value
			if f.Value.Type() == "stringSlice" {
				f.DefValue = "[]"
			}
		}
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().VisitAll(tidy)
	cmd.PersistentFlags().VisitAll(tidy)
	for _, below := range cmd.Commands() {
		tidyHelp(below)
	}
}

// These annotations of a flag are rules that checkFlags enforces.
const notEmpty, notWith, onlyWith = "not empty", "not with", "only with"

func require(cmd *cobra.Command, names ...string) {
	for _, name := range names {
		must(cmd.MarkFlagRequired(name))
	}
	refuseEmpty(cmd, names...)
}

// refuseEmpty makes an empty value an error. Otherwise --where "$UNSET" in a script
// would be taken for a flag that was left out.
func refuseEmpty(cmd *cobra.Command, names ...string) {
	for _, name := range names {
		must(cmd.Flags().SetAnnotation(name, notEmpty, []string{"true"}))
	}
}

// apart refuses a flag beside any of the others.
func apart(cmd *cobra.Command, name string, others ...string) {
	must(cmd.Flags().SetAnnotation(name, notWith, others))
}

// needs refuses a flag without another.
func needs(cmd *cobra.Command, name, other string) {
	must(cmd.Flags().SetAnnotation(name, onlyWith, []string{other}))
}

// checkFlags runs before every command. It enforces require, refuseEmpty, apart and needs, and that
// databases and their queries come in pairs. Cobra's own checks would let an empty value pass.
func (a *app) checkFlags(cmd *cobra.Command, _ []string) (err error) {
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		placeholder, _ := pflag.UnquoteUsage(f)
		clash := slices.IndexFunc(f.Annotations[notWith], cmd.Flags().Changed)
		switch {
		case err != nil:
		case !f.Changed && f.Annotations[cobra.BashCompOneRequiredFlag] != nil:
			err = fmt.Errorf("--%s %s is required", f.Name, placeholder)
		case f.Changed && f.Value.String() == "" && f.Annotations[notEmpty] != nil:
			err = fmt.Errorf("--%s is empty", f.Name)
		case f.Changed && clash >= 0:
			err = fmt.Errorf("--%s and --%s cannot go together", f.Name, f.Annotations[notWith][clash])
		case f.Changed && f.Annotations[onlyWith] != nil && !cmd.Flags().Changed(f.Annotations[onlyWith][0]):
			err = fmt.Errorf("--%s needs --%s", f.Name, f.Annotations[onlyWith][0])
		}
	})
	if err == nil {
		err = checkQueries(cmd)
	}
	a.parsed = err == nil
	return err
}

func checkQueries(cmd *cobra.Command) error {
	for _, kind := range source.Kinds {
		name := flagName(kind.Option())
		query := cmd.Flag(name + "-query")
		if query == nil {
			continue
		}
		locations := cmd.Flag(name).Value.(pflag.SliceValue).GetSlice()
		if cmd.Flags().Changed("source") { // it has the queries of every kind
			return pipeline.CheckSourceLocation(locations)
		}
		if err := pipeline.CheckQuery(kind, locations, query.Value.String()); err != nil {
			return err
		}
	}
	return nil
}

func onlyFlags(_ *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("unexpected argument %q: every value needs a flag of its own", args[0])
	}
	return nil
}

// oneID accepts one argument: an id, as the sibling command `list` shows them.
func oneID(thing string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("name one %s by its id, which `%s list` shows", thing, cmd.Parent().CommandPath())
		}
		return nil
	}
}

// expectedFlags has advice for flags that people expect but that do not exist, where
// suggesting the nearest in spelling would mislead.
var expectedFlags = map[string]string{
	"tsute build --index":           "the index is the one that the schema names",
	"tsute serve --until-caught-up": "a server follows for as long as it runs; tsute follow can stop",
	"tsute serve --host":            "give the host and the port together, as in --listen 127.0.0.1:8210",
	"tsute serve --port":            "give the host and the port together, as in --listen 127.0.0.1:8210",
}

// explainFlagError says what a value should have been, or what an unknown flag was probably meant to be.
func explainFlagError(cmd *cobra.Command, err error) error {
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok && errors.As(err, new(wanted)) {
		return fmt.Errorf("--%s must be %w, not %.60q", invalid.GetFlag().Name, invalid.Unwrap(), invalid.GetValue())
	}
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	switch {
	case !ok:
		return err
	case unknown.GetSpecifiedShortnames() != "" && cmd.Name() == "search":
		return fmt.Errorf("%w; flags begin with two dashes, and a word to exclude comes after --, as in: -- cats -dogs", err)
	case unknown.GetSpecifiedShortnames() != "":
		return fmt.Errorf("%w; flags begin with two dashes", err)
	}
	if advice, ok := expectedFlags[cmd.CommandPath()+" --"+unknown.GetSpecifiedName()]; ok {
		return fmt.Errorf("%w; %s", err, advice)
	}
	var known []string
	cmd.Flags().VisitAll(func(f *pflag.Flag) { known = append(known, f.Name) })
	return fmt.Errorf("%w; the nearest is --%s", err, suggest.Nearest(unknown.GetSpecifiedName(), known))
}

// must is for errors that only a mistake in a command's definition can cause.
func must(err error) {
	if err != nil {
		panic(err)
	}
}
