package shardfmt

import (
	"slices"
	"time"

	"github.com/tsute-search/tsute/internal/engine/schema"
)

// Upkeep is what writers and garbage collection tell each other through the
// current manifest. Changing it makes no new generation.
type Upkeep struct {
	// Every generation from Oldest on is still whole, and so are those in Spared.
	Oldest uint64   `json:"oldest"`
	Spared []uint64 `json:"spared,omitempty"`
	// Erased is the generation of the last compaction that erased deleted people. No
	// earlier one is kept for a rollback, since it still has them.
	Erased uint64 `json:"erased,omitempty"`
	// ErasedBatch is the last batch of the journal that may have them.
	ErasedBatch uint64 `json:"erased_batch,omitempty"`
	// Trimmed is when the newest of the collected batches was written.
	Trimmed time.Time `json:"trimmed,omitzero"`
	Leases  []Lease   `json:"holds,omitempty"`
}

// Lease protects long work from garbage collection. Up to the time Until, it keeps the
// Generation that the work started from, the journal after batch Sequence, and the
// blobs that the work has written.
type Lease struct {
	Name string `json:"name"`
	// Work says what is running, such as "build".
	Work       string    `json:"work"`
	Generation uint64    `json:"generation"`
	Sequence   uint64    `json:"sequence"`
	Until      time.Time `json:"until"`
	// Until Turn, batches of changes wait, so that the work can catch up with them.
	Turn time.Time `json:"turn,omitzero"`
	// From Idle on, a job counts as not running, and an erasure does not wait for it.
	Idle time.Time `json:"idle,omitzero"`
	// Schema is set by a build that reads rows in another way than the index does.
	// Puts are read by it too meanwhile, so that they keep their new fields.
	Schema *schema.Schema `json:"schema,omitempty"`
}

// Keeps reports whether a generation that was published is still whole.
func (u *Upkeep) Keeps(generation uint64) bool {
	return generation >= u.Oldest || slices.Contains(u.Spared, generation)
}
