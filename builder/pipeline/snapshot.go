package pipeline

import (
	"github.com/tsute-search/tsute/builder/journal"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/shardfmt"
)

// Snapshot is what a follower adds to a build from its database.
type Snapshot struct {
	Index string
	// Schema is what the file in Options.Schema held when the follower read it. If
	// there is neither, the index keeps its own.
	Schema *schema.Schema
	// Log names a change log, and Position says how far the input includes it.
	Log, Position string
	Setup         shardfmt.Setup
}

// record notes a snapshot in the manifest that publishes it. The base may be nil.
func (s *Snapshot) record(m, base *shardfmt.Manifest) {
	log := shardfmt.Log{Setup: s.Setup}
	if base != nil {
		log.Snapshot = base.Generation
	}
	journal.MovePositions(m, map[string]string{s.Log: s.Position})
	journal.SetLog(m, s.Log, log)
}
