package shardfmt

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"

	"github.com/zeebo/xxh3"
)

// headFile is a manifest or an alias as stored. The checksum ignores white space,
// so a file that was only reindented or given other line ends is still whole.
type headFile struct {
	Version  uint32          `json:"version"`
	Checksum string          `json:"checksum"`
	Manifest json.RawMessage `json:"manifest,omitempty"`
	Alias    json.RawMessage `json:"alias,omitempty"`
}

// EncodeManifest returns m as indented JSON, with a version and a checksum.
func EncodeManifest(m *Manifest) ([]byte, error) {
	var file headFile
	return file.encode(&file.Manifest, m)
}

// DecodeManifest reverses EncodeManifest. Its errors begin with name, and are
// ErrCorrupt, ErrTooOld or ErrTooNew.
func DecodeManifest(name string, data []byte) (*Manifest, error) {
	var file headFile
	var m Manifest
	if err := file.decode(name, data, &file.Manifest, &m); err != nil {
		return nil, err
	}
	if err := m.check(); err != nil {
		return nil, corrupt(name, "%v", err)
	}
	return &m, nil
}

// check refuses what no writer makes, and what readers therefore do not expect.
func (m *Manifest) check() error {
	const maxBlobBytes = 1 << 42
	if m.Schema == nil || len(m.Shards) == 0 {
		return errors.New("it has no schema or no shards")
	}
	for _, s := range m.allSegments() {
		if s.Deleted < 0 || s.Count < s.Deleted || s.Count > math.MaxInt32 || s.Partition != "" && m.Schema.Partition == nil {
			return fmt.Errorf("no segment can have %d documents, %d of them deleted, in partition %.80q", s.Count, s.Deleted, s.Partition)
		}
	}
	for _, ref := range m.Blobs() {
		if ref.Size < 0 || ref.Size > maxBlobBytes {
			return fmt.Errorf("no blob can have %d bytes", ref.Size)
		}
		if ref.Offset < 0 || ref.Offset > maxBlobBytes {
			return fmt.Errorf("no blob can begin at byte %d", ref.Offset)
		}
		if ref.Deflated != 0 && (ref.Deflated < 0 || ref.Deflated > ref.Size || !ref.IsPacked() || !ref.IsSmall()) {
			return fmt.Errorf("no blob of %d bytes can be deflated to %d", ref.Size, ref.Deflated)
		}
	}
	return m.Schema.CheckReferences()
}

// fill makes v the file's body, which is one of its fields.
func (f *headFile) fill(body *json.RawMessage, v any) (err error) {
	if *body, err = json.Marshal(v); err != nil {
		return fmt.Errorf("encode manifest: %w", err)
	}
	f.Version = Version
	f.Checksum = manifestChecksum(*body)
	return nil
}

// encode fills the file, and returns it indented for people to read.
func (f *headFile) encode(body *json.RawMessage, v any) ([]byte, error) {
	if err := f.fill(body, v); err != nil {
		return nil, err
	}
	data, err := json.MarshalIndent(f, "", "  ")
	if err != nil {
		return nil, err
	}
	return append(data, '\n'), nil
}

// decode reads the file, and then its body into v.
func (f *headFile) decode(name string, data []byte, body *json.RawMessage, v any) error {
	if err := checkJSONVersion(name, data, Version); err != nil {
		return err
	}
	if err := json.Unmarshal(data, f); err != nil {
		return corrupt(name, "%v", err)
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, *body); err != nil || manifestChecksum(compact.Bytes()) != f.Checksum {
		return corrupt(name, "its checksum does not match")
	}
	return decodeWhole(name, compact.Bytes(), v)
}

func manifestChecksum(body []byte) string {
	return fmt.Sprintf("%016x", xxh3.Hash(body))
}

// DecodeVersioned reads into v a JSON file whose key "version" is at most newest.
// Its errors begin with name, and are ErrCorrupt, ErrTooOld or ErrTooNew.
func DecodeVersioned(name string, data []byte, newest uint32, v any) error {
	if err := checkJSONVersion(name, data, newest); err != nil {
		return err
	}
	return decodeWhole(name, data, v)
}

// checkJSONVersion reads no other key, since a later version may have changed them all.
func checkJSONVersion(name string, data []byte, newest uint32) error {
	var file struct {
		Version *uint32 `json:"version"`
	}
	if err := json.Unmarshal(data, &file); err != nil {
		return corrupt(name, "%v", err)
	}
	if file.Version == nil {
		return corrupt(name, "it names no format version")
	}
	return checkVersion(name, *file.Version, newest)
}

// decodeWhole refuses a key that v has no place for. A reader would otherwise
// ignore what a later release asks of it, and a writer would drop it.
func decodeWhole(name string, data []byte, v any) error {
	strict := json.NewDecoder(bytes.NewReader(data))
	strict.DisallowUnknownFields()
	unknown := strict.Decode(v)
	if unknown == nil {
		return nil
	}
	if err := json.Unmarshal(data, v); err != nil {
		return corrupt(name, "%v", err)
	}
	return fmt.Errorf("%s: %w: %w; upgrade tsute", name, ErrTooNew, unknown)
}
