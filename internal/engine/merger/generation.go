package merger

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/shardfmt"
)

// A manifest is read afresh in each period in which it is used. Nothing watches
// the store in between, so an idle service costs nothing.
const refreshPeriod = time.Second

var errGenerationGone = search.Errorf(search.CursorExpired, "the cursor's generation has been removed; start again from the first page")

// generation is a manifest made ready for searching.
type generation struct {
	*shardfmt.Manifest
	index  string
	shards []shard
	sealer cipher.AEAD
	// graphKey is the same only where every viewer's pool is, blocks aside.
	graphKey string
	// blocksSum is the same only for the same blocks.
	blocksSum uint64
	// claims are the names of those that the visibility rule reads.
	claims []string
	// successor is a newer generation that was found before the period ended.
	successor atomic.Pointer[generation]
	// alias is all that is set if the name turned out to be one.
	alias *alias
}

type generationKey struct {
	index  string
	number uint64 // 0 for the current one
	// period is when the period began in which the entry is used, in Unix nanoseconds.
	period int64
	// catchUp marks an entry that only says that Refresh has run.
	catchUp bool
}

func (m *Merger) current(ctx context.Context, index string) (*generation, error) {
	g, err := m.generation(ctx, index, 0)
	if err != nil {
		return nil, err
	}
	return g.latest(), nil
}

func (m *Merger) generation(ctx context.Context, index string, number uint64) (*generation, error) {
	return m.cached(ctx, generationKey{index: index, number: number, period: m.config.Now().Truncate(refreshPeriod).UnixNano()})
}

// cached fails with an *alias if the name is one.
func (m *Merger) cached(ctx context.Context, key generationKey) (*generation, error) {
	key.index = strings.Clone(key.index) // it may be part of a long URL
	g, err := m.generations.Get(ctx, key, func() (*generation, int64, error) {
		m.generations.Forget(func(other generationKey) bool { return other.period < key.period-int64(refreshPeriod) })
		manifest, err := m.readManifest(ctx, key.index, key.number)
		if found, ok := errors.AsType[*catalog.AliasError](err); ok {
			a, err := newAlias(found)
			return &generation{alias: a}, 2048, err
		} else if err != nil {
			return nil, 0, err
		}
		g, err := newGeneration(key.index, manifest)
		return g, int64(4096 + 128*(len(manifest.Blobs())+len(manifest.Schema.Fields))), err
	})
	if err == nil && g.alias != nil {
		return nil, g.alias
	}
	return g, err
}

func (m *Merger) readManifest(ctx context.Context, name string, number uint64) (*shardfmt.Manifest, error) {
	index, err := catalog.Open(m.config.Store, name)
	if err != nil {
		return nil, search.Errorf(search.NotFound, "%w", err)
	}
	if number != 0 {
		manifest, err := index.Generation(ctx, number)
		if errors.Is(err, catalog.ErrGone) {
			return nil, errGenerationGone
		}
		return manifest, err
	}
	head, err := index.Head(ctx)
	if errors.Is(err, catalog.ErrNoIndex) {
		return nil, search.Errorf(search.NotFound, "there is %w named %q", catalog.ErrNoIndex, name)
	} else if err != nil {
		return nil, err
	}
	return head.Manifest, nil
}

func newGeneration(index string, manifest *shardfmt.Manifest) (*generation, error) {
	g := &generation{Manifest: manifest, index: index, blocksSum: manifest.Blocks.Sum(), claims: query.RuleClaims(manifest.Schema)}
	if manifest.Graph != nil {
		g.graphKey = fmt.Sprintf("%x %v", manifest.Graph.Sum(), manifest.Schema.Graph)
		if manifest.Scorer != nil {
			g.graphKey += fmt.Sprintf("%x", manifest.Scorer.Sum)
		}
	}
	var err error
	if g.shards, err = shardsOf(index, manifest); err != nil {
		return nil, err
	}
	g.sealer, err = newSealer(manifest.CursorKey)
	return g, err
}

func newSealer(key []byte) (cipher.AEAD, error) {
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}
