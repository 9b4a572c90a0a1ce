package shardfmt

import (
	"encoding/json"
	"errors"
	"testing"
)

func TestDecodeVersioned(t *testing.T) {
	for data, want := range map[string]error{
		`{"version": 1, "keys": [{"id": "a"}]}`:              nil,
		`{"version": 2, "keys": [{"id": "a"}]}`:              nil,
		`{"version": 2, "keys": [{"id": "a", "only": "b"}]}`: ErrTooNew,
		`{"version": 3, "keys": "of another shape"}`:         ErrTooNew,
		`{"version": 0}`: ErrTooOld,
		`{"version": 2, "keys": "of another shape"}`: ErrCorrupt,
		`{"version": 2} {}`:                          ErrCorrupt,
		`{"version": 2,`:                             ErrCorrupt,
		`{"keys": []}`:                               ErrCorrupt,
		`null`:                                       ErrCorrupt,
	} {
		var file struct {
			Version int
			Keys    []struct{ ID string }
		}
		if err := DecodeVersioned("f", []byte(data), 2, &file); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", data, err, want)
		}
	}
}

func TestHeadOfALaterReleaseIsTooNew(t *testing.T) {
	var file headFile
	later, err := file.encode(&file.Manifest, json.RawMessage(`{"schema": {"fields": [{"name": "a", "encrypted": true}]}}`))
	if err != nil {
		t.Fatal(err)
	}
	// Were either taken for damaged, a rollback would write over it.
	for _, data := range [][]byte{later, []byte(`{"version": 999, "checksum": {"sha256": ""}}`)} {
		if _, err := DecodeManifest("m", data); !errors.Is(err, ErrTooNew) {
			t.Errorf("got %v from %s", err, data)
		}
	}
}
