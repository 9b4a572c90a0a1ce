package inspect

import (
	"context"
	"encoding/binary"
	"slices"
	"sort"

	"github.com/zeebo/xxh3"

	"github.com/tsute-search/tsute/internal/base/scratch"
)

const (
	hashBytes = 8
	idParts   = 64
)

// idSet holds the hashes of ids in temporary files, of which only one is ever
// in memory. A collision only miscounts one repeat, and the chance of any among a
// billion ids is about one in forty.
type idSet [idParts]*scratch.File

func (s *idSet) add(id string) (err error) {
	hash := xxh3.HashString(id)
	part := &s[hash%idParts]
	if *part == nil {
		if *part, err = scratch.New(); err != nil {
			return err
		}
	}
	return writeHash(*part, hash)
}

func writeHash(f *scratch.File, hash uint64) error {
	_, err := f.Write(binary.LittleEndian.AppendUint64(f.AvailableBuffer(), hash))
	return err
}

// seal ends the adding, sorts each part, and returns how many ids were repeats.
func (s *idSet) seal(ctx context.Context) (repeats int64, err error) {
	var hashes []uint64
	for i, part := range s {
		if part == nil {
			continue
		}
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		data, err := part.Map()
		if err != nil {
			return 0, err
		}
		hashes = hashes[:0]
		for hash := range slices.Chunk(data, hashBytes) {
			hashes = append(hashes, binary.LittleEndian.Uint64(hash))
		}
		slices.Sort(hashes)
		distinct := slices.Compact(hashes)
		repeats += int64(len(hashes) - len(distinct))

		_ = part.Close()
		if s[i], err = scratch.New(); err != nil {
			return 0, err
		}
		for _, hash := range distinct {
			if err := writeHash(s[i], hash); err != nil {
				return 0, err
			}
		}
	}
	return repeats, nil
}

// has reports whether a sealed set holds an id.
func (s *idSet) has(id string) (bool, error) {
	hash := xxh3.HashString(id)
	part := s[hash%idParts]
	if part == nil {
		return false, nil
	}
	data, err := part.Map()
	at := func(i int) uint64 { return binary.LittleEndian.Uint64(data[i*hashBytes:]) }
	n := len(data) / hashBytes
	i := sort.Search(n, func(i int) bool { return at(i) >= hash })
	return i < n && at(i) == hash, err
}

func (s *idSet) close() {
	for _, part := range s {
		_ = part.Close()
	}
}
