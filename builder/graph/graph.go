// Package graph writes an index's two graphs: its friendships and its blocks.
//
// A stored graph numbers its nodes in order of id, and has each node's sorted list of
// friends. Changes are stored as layers on top of it, until it is flattened.
//
// A build turns edges into such a graph in five stages, which meet only through a
// shuffle. The ids are split into ranges, so that no task holds more than one batch of
// edges or one range of nodes:
//
//  1. A Batcher reads edges into batches. A batch has its distinct ids, and each edge as
//     two positions in that list, with its weight. A sample of the edges decides the Ranges.
//  2. ShuffleIDs sends each id of a batch to its range.
//  3. Number sorts the ids of a range, and tells each batch the rank of each of its ids.
//  4. ShuffleEdges turns a batch's edges into pairs of nodes, and sends each pair to
//     the range of the node in whose list it belongs.
//  5. Link sorts the pairs of some ranges into lists, and writes them as one piece.
package graph

import (
	"context"
	"io"

	"github.com/tsute-search/tsute/builder/workspace"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/shardfmt"
)

// Relation says which of an index's graphs is meant.
type Relation struct {
	// Label is part of the names of its blobs.
	Label string
	// A directed graph has a list of followers for each node, besides that of friends.
	Directed bool
}

// Blocks is the relation of who blocks whom.
var Blocks = Relation{"blocks", true}

// Friendships returns the relation of a schema's edges.
func Friendships(s *schema.Schema) Relation { return Relation{"graph", s.Graph.Directed} }

// A table is one list for every node: of its friends, or of its followers.
const (
	friendsTable = iota
	followersTable
)

// tables counts those that the relation stores.
func (rel Relation) tables() int {
	if rel.Directed {
		return 2
	}
	return 1
}

// readList returns a node's list in one of the tables.
func readList(r *shardfmt.Reader, g *shardfmt.Graph, table int, node uint32) shardfmt.Adjacency {
	if table == followersTable {
		return shardfmt.Adjacency{Nodes: g.Followers(r, node)}
	}
	return g.FriendList(r, node)
}

// put stores n nodes, whose ids ascend, as one piece of a graph. For each table in turn,
// writeTable passes every node's list to add. An edge is an entry in a list of each of
// its ends, and put returns the number of entries. weighted says whether any weighs more than 1.
func put(ctx context.Context, w *workspace.Workspace, rel Relation, weighted bool, n int, id func(node int) string,
	writeTable func(table int, add func(shardfmt.Adjacency)) error) (piece shardfmt.BlobRef, entries int64, err error) {
	piece, err = w.PutBlob(ctx, rel.Label, func(file io.Writer) (shardfmt.BlobRef, error) {
		out := shardfmt.NewGraphWriter(file, n, id)
		if weighted {
			out.KeepWeights()
		}
		for table := range rel.tables() {
			if table == followersTable {
				out.BeginFollowers()
			}
			err := writeTable(table, func(list shardfmt.Adjacency) {
				out.Add(list)
				entries += int64(len(list.Nodes))
			})
			if err != nil {
				return shardfmt.BlobRef{}, err
			}
		}
		return out.Close()
	})
	return piece, entries, err
}
