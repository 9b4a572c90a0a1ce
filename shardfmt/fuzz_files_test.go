package shardfmt

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/testkit/fuzztest"
)

func sampleManifest() *Manifest {
	s, blob := *sampleSchema, BlobRef{Name: "1-s0-index", Size: 90, Tail: 90, Sum: 7}
	s.Partition = &schema.Partition{By: "age"}
	segment := SegmentRef{Partition: "30", Count: 7, Deleted: 1, Index: blob, Attributes: blob, Scores: blob, Documents: blob, Deletions: blob}
	return &Manifest{
		Generation: 3, Created: time.Unix(1e9, 0).UTC(), CursorKey: []byte("key"), Schema: &s, Positions: map[string]string{"log": "1"},
		Upkeep: Upkeep{Spared: []uint64{1}, Leases: []Lease{{Name: "a", Work: "build"}}}, Journal: JournalMark{1, 2},
		Shards: []Shard{{}, {Segments: []SegmentRef{segment}}},
		Graph:  &GraphRef{Nodes: 2, Edges: 1, Pieces: []BlobRef{blob}, Layers: []BlobRef{blob}}, Scorer: &blob,
	}
}

// summed returns the file of a manifest or an alias, with the checksum of its body.
func summed(key string, body []byte) []byte {
	var compact bytes.Buffer
	_ = json.Compact(&compact, body) // what is not JSON is refused whatever its checksum
	return fmt.Appendf(nil, `{"version":%d,"checksum":%q,%q:%s}`, Version, manifestChecksum(compact.Bytes()), key, body)
}

// Each of these decodes a file, uses what it holds, and encodes that again.

func recodeManifest(file []byte) ([]byte, error) {
	m, err := DecodeManifest("the-blob", file)
	if err != nil {
		return nil, err
	}
	if m.Count() < 0 || m.Partitions() > m.Segments() || TotalSize(m.Blobs()) < 0 {
		return nil, fmt.Errorf("it has %d documents in %d bytes", m.Count(), TotalSize(m.Blobs()))
	}
	for name := range m.Shards[ShardOf("b", len(m.Shards))].Partitions() {
		_, _, _ = m.Schema.PartitionBounds(name)
	}
	return EncodeManifest(m)
}

func recodeAlias(file []byte) ([]byte, error) {
	a, err := DecodeAlias("the-blob", file)
	if err != nil {
		return nil, err
	}
	if !IsAlias(file) || len(a.Shares) > 0 && !slices.Contains(a.Shares.Indexes(), a.Shares.Serving("viewer")) {
		return nil, fmt.Errorf("%v does not serve as an alias", a.Shares)
	}
	return EncodeAlias(a)
}

func recodeBatch(file []byte) ([]byte, error) {
	batch, err := DecodeBatch("the-blob", file, JournalMark{Sum: xxh3.Hash(file)})
	if err != nil {
		return nil, err
	}
	s, changes := batch.Schema, batch.Changes
	var d schema.Document
	for i, c := range changes {
		if c.Op.String() == "put" && c.Record.Decode(&d, s.Fields) == nil {
			for field, values := range d.Values {
				for _, v := range values {
					s.Fields[field].Type.Decode(v)
				}
			}
			changes[i].Record = AppendRecord(nil, &d)
		}
	}
	file, _, err = EncodeBatch(JournalMark{}, batch)
	return file, err
}

// A manifest, an alias or a batch behind a valid checksum is refused by name, or else
// can be used and survives being written out and read again.
func FuzzFiles(f *testing.F) {
	record := AppendRecord(nil, &schema.Document{ID: "a", Values: [][]schema.Value{nil, {schema.IntValue(300)}, {"x", "y"}}})
	changes := []Change{{Op: Put, ID: "a", Record: record}, {Op: Unblock, ID: "a", To: "b"}}
	batch, _, err := EncodeBatch(JournalMark{}, Batch{sampleSchema, changes, &Batch{Schema: sampleSchema, Changes: changes[:1]}})
	if err != nil {
		f.Fatal(err)
	}
	alias := &Alias{Shares: Shares{{"old", 90}, {"new", 10}}, CursorKey: []byte("key")}
	samples := [][]byte{must(json.Marshal(sampleManifest())), must(json.Marshal(alias)), batch, must(EncodeAlias(alias))}
	fuzztest.Run(f, samples, 3000, func(t *testing.T, input []byte) {
		check := func(recode func([]byte) ([]byte, error), file []byte) {
			once, err := recode(file)
			if err == nil {
				if twice, err := recode(once); err != nil || !bytes.Equal(once, twice) {
					t.Errorf("%q became %q, %v", once, twice, err)
				}
			} else if !knownError(err) || !refusedAs(err, err) {
				t.Error(err)
			}
		}
		check(recodeManifest, summed("manifest", input))
		check(recodeAlias, summed("alias", input))
		check(recodeAlias, input)
		check(recodeBatch, input)
	})
}
