package shardfmt

import (
	"bytes"
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/tsute-search/tsute/internal/engine/schema"
)

func encodedManifest(t *testing.T) (*Manifest, []byte) {
	t.Helper()
	m := &Manifest{
		Generation: 3, Previous: 2, Built: 1, Cause: "build <&>", CursorKey: []byte("key"),
		Created: time.Date(2026, 1, 2, 3, 4, 5, 6, time.UTC),
		Schema:  &schema.Schema{Name: "名簿", ID: "id", Fields: []schema.Field{{Name: "a b", Type: schema.Text, Weight: 0.1}}},
		Shards:  []Shard{{}, {Segments: []SegmentRef{{Count: 7, Index: BlobRef{Name: "3-index", Size: 9, Tail: 4, Sum: math.MaxUint64}}}}},
	}
	data, err := EncodeManifest(m)
	if err != nil {
		t.Fatal(err)
	}
	return m, data
}

func TestManifestRoundTrip(t *testing.T) {
	want, data := encodedManifest(t)
	for _, data := range [][]byte{data, bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n\t"))} {
		if got, err := DecodeManifest("m", data); !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, %v; want %+v", got, err, want)
		}
	}
}

func TestManifestDamage(t *testing.T) {
	want, data := encodedManifest(t)
	check := func(damaged []byte) {
		got, err := DecodeManifest("people/manifest.json", damaged)
		if err == nil && !reflect.DeepEqual(got, want) || err != nil && !strings.HasPrefix(err.Error(), "people/manifest.json") {
			t.Fatalf("got %+v, %v from\n%s", got, err, damaged)
		}
	}
	for i := range data {
		check(data[:i])
		for bit := range 8 {
			flipped := bytes.Clone(data)
			flipped[i] ^= 1 << bit
			check(flipped)
		}
	}
}

func TestManifestVersions(t *testing.T) {
	for data, want := range map[string]error{
		`{"version": 999, "more": []}`: ErrTooNew,
		`{"version": 0}`:               ErrTooOld,
		`{"version": 1}`:               ErrCorrupt,
		`{}`:                           ErrCorrupt,
	} {
		if _, err := DecodeManifest("m", []byte(data)); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", data, err, want)
		}
	}
}
