package pipeline

import (
	"errors"
	"fmt"
	"os"

	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/database/connect"
	"github.com/tsute-search/tsute/internal/ingest/database/sourcefile"
)

// CheckSourceLocation refuses any locations but the one database that a source is read from.
func CheckSourceLocation(locations []string) error {
	if len(locations) != 1 || !database.Is(locations[0]) {
		return errors.New("the option Source needs the URL of one database in the option Docs")
	}
	return nil
}

// ResolveSource replaces the option Source, if it is set, with the options that read what its file names.
func (o *Options) ResolveSource() error {
	if o.Source == "" {
		return nil
	}
	if err := CheckSourceLocation(o.Docs); err != nil {
		return err
	}
	hasLocations := len(o.Edges)+len(o.Blocks) > 0
	hasQueries := o.DocsQuery+o.EdgesQuery+o.BlocksQuery != ""
	hasColumns := len(o.Columns)+len(o.EdgeColumns)+len(o.BlockColumns) > 0 || o.EdgeWeight != ""
	if hasLocations || hasQueries || hasColumns {
		return errors.New("the option Source says all that is read, so leave out the edges, the blocks, the queries and the columns")
	}
	file, _ := os.Stat(o.Source)
	if rejects, _ := os.Stat(o.Rejects); os.SameFile(file, rejects) {
		return overwriteError(o.Rejects)
	}
	s, err := sourcefile.Load(o.Source)
	if err != nil {
		return err
	}
	o.ReadFrom(o.Docs[0], s)
	return nil
}

// ReadFrom sets the options that read a source from the database at a URL.
func (o *Options) ReadFrom(location string, s sourcefile.Source) {
	locationsOf := func(query string) []string {
		if query == "" {
			return nil
		}
		return []string{location}
	}
	o.Source = ""
	o.DocsQuery, o.EdgesQuery, o.BlocksQuery = connect.Queries(location, s)
	o.Docs = locationsOf(o.DocsQuery)
	o.Edges = locationsOf(o.EdgesQuery)
	o.Blocks = locationsOf(o.BlocksQuery)
	o.EdgeColumns = s.Edges.Columns
	o.EdgeWeight = s.Edges.Weight
	o.BlockColumns = s.Blocks.Columns
}

func overwriteError(rejects string) error {
	return fmt.Errorf("the rejects would overwrite %s, which is an input; name another file", rejects)
}
