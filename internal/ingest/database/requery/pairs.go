package requery

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
	"github.com/tsute-search/tsute/internal/ingest/rowfmt"
	"github.com/tsute-search/tsute/shardfmt"
)

// pairChanges bring some edges or blocks up to date.
type pairChanges struct {
	// clearing comes first, and takes away all that the id of each cascade had.
	clearing []shardfmt.Change
	// The lines are sorted by whether they can show someone.
	hiding, showing [][]byte
}

// pairSet works out what some edges or blocks have come to. As in a build, one lasts while
// any row has it, and an edge has the heaviest weight of its rows.
type pairSet struct {
	// eitherWay is set if the rows (a, b) and (b, a) are one edge.
	eitherWay bool
	// weights has 0 for a pair that no row has. order lists its keys.
	weights map[[2]string]uint16
	order   [][2]string
	// misfits are the lines of rows whose weights do not fit. They become dead letters, and
	// otherwise count for nothing, as in a snapshot.
	misfits map[string]bool
}

// readPairs reads the edges or the blocks that some rows touch, and all those of the ids in cascades.
func (f *refresher) readPairs(ctx context.Context, part cdc.Part, rows, cascades [][]cdc.Value) (pairChanges, error) {
	set := pairSet{eitherWay: part == cdc.Edges && !f.plan.Directed, weights: map[[2]string]uint16{}, misfits: map[string]bool{}}
	var wanted [][2]cdc.Value
	for _, row := range rows {
		from, to := row[0], row[1]
		set.note([2]string{from.Text, to.Text}, 0)
		if from.IsNull() || to.IsNull() {
			continue
		}
		wanted = append(wanted, [2]cdc.Value{from, to})
		if set.eitherWay {
			wanted = append(wanted, [2]cdc.Value{to, from})
		}
	}
	var anyone cdc.Value
	for _, row := range cascades {
		wanted = append(wanted, [2]cdc.Value{row[0], anyone}, [2]cdc.Value{anyone, row[0]})
	}
	for some := range slices.Chunk(wanted, batchSize) {
		if err := f.view.Pairs(ctx, part, some, set.addRow); err != nil {
			return pairChanges{}, fmt.Errorf("reading %s: %w", f.plan.Pairs(part).Table, err)
		}
	}
	if part == cdc.Blocks {
		return set.blocks(clearingOf(shardfmt.UnblockAll, cascades)), nil
	}
	return set.edges(clearingOf(shardfmt.UnlinkAll, cascades)), nil
}

func clearingOf(op shardfmt.Op, cascades [][]cdc.Value) (changes []shardfmt.Change) {
	for _, row := range cascades {
		if id := row[0].Text; isID(id) {
			changes = append(changes, shardfmt.Change{Op: op, ID: id})
		}
	}
	return changes
}

// note records that a pair has at least some weight.
func (s *pairSet) note(ends [2]string, weight uint16) {
	if !isID(ends[0]) || !isID(ends[1]) {
		return
	}
	if s.eitherWay {
		slices.Sort(ends[:])
	}
	known, isKnown := s.weights[ends]
	if !isKnown {
		s.order = append(s.order, ends)
	}
	s.weights[ends] = max(known, weight)
}

func (s *pairSet) addRow(row cdc.Pair) {
	cell := rowfmt.Cell{Text: []byte(cdc.TextOf([]byte(row.Weight)))}
	weight, err := cell.Weight(nil)
	if err == nil {
		s.note(row.Ends, weight)
		return
	}
	// A row may have been asked for from both of its ends.
	line := pairLine(shardfmt.Link, row.Ends, row.Weight)
	s.misfits[string(line)] = true
}

func (s *pairSet) edges(clearing []shardfmt.Change) pairChanges {
	changes := pairChanges{clearing: clearing}
	for _, ends := range s.order {
		switch weight := s.weights[ends]; weight {
		case 0:
			changes.hiding = append(changes.hiding, pairLine(shardfmt.Unlink, ends, ""))
		case 1:
			changes.showing = append(changes.showing, pairLine(shardfmt.Link, ends, ""))
		default:
			changes.showing = append(changes.showing, pairLine(shardfmt.Link, ends, fmt.Sprint(weight)))
		}
	}
	for _, line := range slices.Sorted(maps.Keys(s.misfits)) {
		changes.showing = append(changes.showing, []byte(line))
	}
	return changes
}

func (s *pairSet) blocks(clearing []shardfmt.Change) pairChanges {
	changes := pairChanges{clearing: clearing}
	for _, ends := range s.order {
		if s.weights[ends] > 0 {
			changes.hiding = append(changes.hiding, pairLine(shardfmt.Block, ends, ""))
		} else {
			changes.showing = append(changes.showing, pairLine(shardfmt.Unblock, ends, ""))
		}
	}
	return changes
}

// pairLine takes the weight as JSON, or "" for none.
func pairLine(op shardfmt.Op, ends [2]string, weight string) []byte {
	if weight != "" {
		weight = `,"weight":` + weight
	}
	return lineOf(op, idMember("from", ends[0]), idMember("to", ends[1]), []byte(weight))
}
