package shardfmt

import (
	"bytes"
	"encoding/json"
	"fmt"
)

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
