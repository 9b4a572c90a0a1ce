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
	// No generation before Erased is kept for a rollback, since it has data that a
	// compaction has erased.
	Erased uint64 `json:"erased,omitempty"`
	// ErasedBatch is the last batch of the journal that may have such data.
	ErasedBatch uint64 `json:"erased_batch,omitempty"`
	// Trimmed is when the newest batch was written that has been collected.
	Trimmed time.Time `json:"trimmed,omitzero"`
	Leases  []Lease   `json:"holds,omitempty"`
}

// Lease keeps for long work the generation that it started from, the journal
// since then, and the blobs that it has written.
type Lease struct {
	Name string `json:"name"`
	// Work says what is running, such as "build".
	Work       string    `json:"work"`
	Generation uint64    `json:"generation"`
	Sequence   uint64    `json:"sequence"`
	Until      time.Time `json:"until"`
	// Until Turn, batches of changes wait, so that the work can catch up with them.
	Turn time.Time `json:"turn,omitzero"`
	// From Idle on, nobody is running a job, and an erasure does not wait for it.
	Idle time.Time `json:"idle,omitzero"`
	// Schema is set by a build that reads rows in another way than the index does.
	// Puts are read by it too meanwhile, so that they keep their new fields.
	Schema *schema.Schema `json:"schema,omitempty"`
}

// Keeps reports whether a generation that was published is still whole.
func (u *Upkeep) Keeps(generation uint64) bool {
	return generation >= u.Oldest || slices.Contains(u.Spared, generation)
}
