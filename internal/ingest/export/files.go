package export

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tsute-search/tsute/internal/ingest/export/manifest"
	"github.com/tsute-search/tsute/internal/ingest/rowfmt"
	"github.com/tsute-search/tsute/internal/ingest/source"
)

// fileTable returns the rows of files. Edges go through the reader of edges,
// since a list of them need not have a header.
func (x *exporter) fileTable(ctx context.Context, snapshot *source.Snapshot, kind string, in Input) (table, error) {
	if in.Query != "" || in.Key != "" {
		return nil, fmt.Errorf("the option %s.Query and the option %[1]s.Key are for a database, and the option %[1]s names none", optionName(kind))
	}
	if i := slices.IndexFunc(in.Locations, x.liesIn); i >= 0 {
		return nil, fmt.Errorf("the destination is inside %s, so the export would read itself", in.Locations[i])
	}
	o := x.Files
	o.Snapshot, o.Notice, o.Origin = snapshot, x.Notice, x.ledger.origins[kind]
	if kind == edges {
		o.Kind = source.Edges
	}
	// A missing file of edges should not wait until the documents are copied.
	if _, err := snapshot.Size(ctx, o.Kind, in.Locations); err != nil {
		return nil, err
	}
	if kind == docs {
		return x.recent(stream{each: func(ctx context.Context, use func([]byte) error) error {
			return o.EachObject(ctx, in.Locations, func(object []byte, _ *rowfmt.Layout) error { return use(object) })
		}}), nil
	}
	return stream{each: func(ctx context.Context, use func([]byte) error) error {
		noDocument := func(string) (bool, error) { return false, nil }
		return source.ReadEdges(ctx, in.Locations, o, noDocument, edgeObjects(edgeKeysOf(&o), o.EdgeWeight != "", o.Origin, use))
	}}, nil
}

// liesIn reports whether the destination is at or below a location.
func (x *exporter) liesIn(location string) bool {
	if abs, err := filepath.Abs(location); err == nil && !strings.Contains(location, "://") {
		location = abs
	}
	asFolder := func(name string) string { return strings.TrimSuffix(filepath.ToSlash(name), "/") + "/" }
	return strings.HasPrefix(asFolder(x.ledger.store.String()), asFolder(location))
}

// edgeKeys are those of an edge's ends and of its weight.
type edgeKeys struct{ from, to, weight string }

var usualEdgeKeys = edgeKeys{"from", "to", "weight"}

// edgeKeysOf keeps the names that the options give to an edge's ends.
func edgeKeysOf(o *source.Options) edgeKeys {
	if len(o.EdgeColumns) != 2 {
		return usualEdgeKeys
	}
	return edgeKeys{o.EdgeColumns[0], o.EdgeColumns[1], cmp.Or(o.EdgeWeight, usualEdgeKeys.weight)}
}

// edgeObjects adapts use to edges. If they are weighted, each has its weight, and otherwise those
// from the first that weighs more than 1, as when an export is copied. It notes the key in origin.
func edgeObjects(keys edgeKeys, weighted bool, origin *manifest.Origin, use func(object []byte) error) source.EmitEdge {
	var object []byte
	return func(from, to []byte, weight uint16) (err error) {
		object = object[:0]
		// Each of the four strings follows its own punctuation: {"from":"1","to":"2"}.
		for i, text := range [...][]byte{[]byte(keys.from), from, []byte(keys.to), to} {
			if object, err = jsontext.AppendQuote(append(object, "{:,:"[i]), text); err != nil {
				return err
			}
		}
		if weighted = weighted || weight > 1; weighted {
			origin.Weight = keys.weight
			if object, err = jsontext.AppendQuote(append(object, ','), keys.weight); err != nil {
				return err
			}
			object = strconv.AppendUint(append(object, ':'), uint64(weight), 10)
		}
		object = append(object, '}')
		return use(object)
	}
}
