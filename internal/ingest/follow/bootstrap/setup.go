package bootstrap

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/tsute-search/tsute/builder/writer"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/database/connect"
	"github.com/tsute-search/tsute/internal/ingest/database/sourcefile"
	"github.com/tsute-search/tsute/internal/ingest/source"
	"github.com/tsute-search/tsute/shardfmt"
)

// An edit is a difference from what the follower was last given, and not from what the index has.
// Otherwise an old file in a service's command line would undo a rebuild or a rollback.

// checkSetup compares the schema and the source with those of the last run. It names an edit that
// a snapshot is to apply, and refuses one that nothing will.
func (f *Follower) checkSetup() (edit string, err error) {
	last := f.lastSetup()
	f.setup = shardfmt.Setup{Schema: last.Schema}
	if f.given != nil {
		f.setup.Schema = f.given.Digest()
	}
	if database.Is(f.Changes) {
		f.setup.Source = f.source.Digest()
		f.setup.Parts = partsOf(f.source)
	}
	if f.head == nil {
		f.appliesSchema = true
		return "", nil
	}
	if err := f.checkSchema(last.Schema); err != nil {
		return "", err
	}
	// To begin anew without a snapshot is to vouch for what the index has.
	isSourceEdited := last.Source != "" && last.Source != f.setup.Source && !f.beginsAnew()
	edited := cmp.Or(f.Source, "the choice of columns")
	switch {
	case isSourceEdited && !f.Snapshot:
		return "", fmt.Errorf("%s has changed since the last run, and the index has the rows of before; run again with the option Snapshot or, "+
			"if the index has been built that way since, once with the option StartOver and the option FromNow", edited)
	case isSourceEdited:
		f.noticeDroppedParts(last)
		return edited + " has changed", nil
	case f.appliesSchema && !f.beginsAnew():
		return f.Schema + " has changed", nil
	}
	return "", nil
}

// checkSchema settles whether the given schema is to replace that of an index. last is the digest
// of the one that was given before, if that is known.
func (f *Follower) checkSchema(last string) error {
	if f.given == nil {
		return nil
	}
	isKnown := last != ""
	isEdited := isKnown && last != f.setup.Schema
	isFirstSnapshot := f.beginsAnew() && !isKnown
	f.appliesSchema = f.Snapshot && (isEdited || isFirstSnapshot || f.StartOver)
	if f.appliesSchema || schema.Equal(f.given, f.head.Schema) {
		return nil
	}
	apply := fmt.Sprintf("run `tsute rebuild` with the option Schema set to %s, and then this command again", f.Schema)
	switch {
	case f.Snapshot:
		apply = "run once with the option StartOver"
	case database.Is(f.Changes):
		apply = "run again with the option Snapshot"
	}
	switch {
	case isEdited:
		return fmt.Errorf("%s has changed since the last run, and the index has another schema; %s", f.Schema, apply)
	case !isKnown:
		return fmt.Errorf("the index has another schema than %s, and nothing says which is the newer; to apply the file, %s; "+
			"to keep the index's, leave out the option Schema", f.Schema, apply)
	}
	f.Notice(fmt.Sprintf("the index has had another schema since %s was last edited, and keeps it", f.Schema))
	return nil
}

// lastSetup returns what the index has stored of the last run. A follower that takes the place of
// another inherits its schema.
func (f *Follower) lastSetup() shardfmt.Setup {
	if f.head == nil {
		return shardfmt.Setup{}
	}
	last := f.head.Logs[f.log.Name()].Setup
	for _, name := range f.replacedLogs(f.head) {
		last.Schema = cmp.Or(last.Schema, f.head.Logs[name].Setup.Schema)
	}
	return last
}

func (f *Follower) noticeDroppedParts(last shardfmt.Setup) {
	for _, part := range last.Parts {
		if !slices.Contains(f.setup.Parts, part) {
			f.Notice(fmt.Sprintf("warning: %s no longer has %s, so the index keeps those that it has, and they will not be followed", f.Source, part))
		}
	}
}

// partsOf names the kinds of rows that a source has.
func partsOf(s sourcefile.Source) (parts []string) {
	has := map[source.Kind]bool{source.Documents: s.Docs.Given(), source.Edges: s.Edges.Given(), source.Blocks: s.Blocks.Given()}
	for _, kind := range source.Kinds {
		if has[kind] {
			parts = append(parts, kind.String())
		}
	}
	return parts
}

// feeds returns the parts of the index that the log keeps up.
func (f *Follower) feeds() []string {
	switch {
	case !database.Is(f.Changes):
		return []string{source.Documents.String(), source.Edges.String(), source.Blocks.String()}
	case f.source.Docs.Given():
		return append(partsOf(f.source), shardfmt.NewFields)
	}
	return partsOf(f.source)
}

// replacedLogs lists the index's other logs that bring the same rows from the same database, as
// when a source file has taken the place of whole tables. Each would overwrite this one's work.
func (f *Follower) replacedLogs(head *shardfmt.Manifest) []string {
	address, _, isDatabase := connect.ParseLogName(f.log.Name())
	if !isDatabase {
		return nil
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(head.Positions)), func(name string) bool {
		otherAddress, other, _ := connect.ParseLogName(name)
		return name == f.log.Name() || otherAddress != address || !f.overlaps(other, head.Logs[name].Setup)
	})
}

// overlaps reports whether another log of the database brings some of the same rows. What a source
// file has is known only from its setup. Different whole tables may well feed one index.
func (f *Follower) overlaps(other sourcefile.Source, setup shardfmt.Setup) bool {
	if f.source.WholeTables && other.WholeTables {
		same := func(a, b string) bool { return a != "" && a == b }
		return same(f.source.Docs.Table, other.Docs.Table) || same(f.source.Edges.Table, other.Edges.Table) || same(f.source.Blocks.Table, other.Blocks.Table)
	}
	parts := append(partsOf(other), setup.Parts...)
	return slices.ContainsFunc(partsOf(f.source), func(part string) bool { return slices.Contains(parts, part) })
}

// forgetReplacedLogs removes the positions of the logs that this one replaces. That also stops any
// follower of theirs, at its next commit.
func (f *Follower) forgetReplacedLogs(ctx context.Context, w *writer.Writer) error {
	head, err := w.Head(ctx)
	if err != nil {
		return err
	}
	for _, name := range f.replacedLogs(head) {
		// The warning comes first, so that a kill cannot leave a slot unmentioned.
		f.Notice(fmt.Sprintf("warning: this log takes the place of %s, whose position is dropped; on PostgreSQL, drop its replication slot too", name))
		forget := writer.Batch{Schema: head.Schema, Source: name, From: head.Positions[name], Setup: &shardfmt.Setup{}}
		if _, err := w.Commit(ctx, forget); err != nil {
			return fmt.Errorf("dropping the position of %s, whose follower must be stopped first: %w", name, err)
		}
	}
	return nil
}
