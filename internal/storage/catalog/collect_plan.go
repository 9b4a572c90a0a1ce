package catalog

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/tsute-search/tsute/internal/storage/store"
	"github.com/tsute-search/tsute/shardfmt"
)

type collectionPlan struct {
	Collection
	head   *Head
	upkeep shardfmt.Upkeep
	// swept is the last generation whose unpublished blobs can go.
	swept   uint64
	garbage []string
	// needed holds keys, and the journal is needed after sequence.
	needed   map[string]bool
	sequence uint64
	// recentAfter is the batch after which those within journalTime are kept too.
	recentAfter uint64
}

var errStalePlan = errors.New("the plan is stale")

// record notes in a later head what is given up. Changes, compactions and holds
// since the plan use only what it spares and newer blobs, so they leave it good.
// A steady stream of them would otherwise starve collection.
func (p *collectionPlan) record(head *Head) error {
	now, then := &head.Upkeep, &p.head.Upkeep
	if head.Built != p.head.Built || now.Oldest != then.Oldest || !slices.Equal(now.Spared, then.Spared) {
		return errStalePlan
	}
	for _, h := range now.Leases {
		isNewJob := h.Work == jobWork && !slices.ContainsFunc(then.Leases, func(old shardfmt.Lease) bool { return old.Name == h.Name })
		if isNewJob || h.Sequence < p.sequence && isLive(h, head) {
			return errStalePlan // it needs chunks or batches that the plan takes for garbage
		}
	}
	for _, lapsed := range then.Leases {
		isSame := func(h shardfmt.Lease) bool { return reflect.DeepEqual(h, lapsed) }
		if slices.ContainsFunc(p.upkeep.Leases, isSame) {
			continue
		}
		i := slices.IndexFunc(now.Leases, isSame)
		if i < 0 {
			return errStalePlan // its work may have come back to life
		}
		now.Leases = slices.Delete(now.Leases, i, i+1)
	}
	now.Oldest, now.Spared = p.upkeep.Oldest, p.upkeep.Spared
	if p.upkeep.Trimmed.After(now.Trimmed) || IsAhead(now.Trimmed) {
		now.Trimmed = p.upkeep.Trimmed
	}
	return nil
}

func (x *Index) planCollection(ctx context.Context, head *Head, known map[uint64]Generation, o CollectOptions) (*collectionPlan, error) {
	history, err := x.history(ctx, head, known)
	if err != nil {
		return nil, err
	}
	p := &collectionPlan{head: head, needed: map[string]bool{}, sequence: head.Journal.Sequence}
	p.swept, p.upkeep.Leases = head.Generation, liveLeases(head)
	p.recentAfter = max(head.Upkeep.ErasedBatch, p.sequence-min(p.sequence, maxReplay))
	if o.ExpireCursors {
		p.recentAfter = p.sequence
	}
	reasons := rollbackTargets(history, o)
	for _, h := range p.upkeep.Leases {
		reasons[h.Generation] = "a running " + h.Work + " started from it"
		p.swept, p.sequence = min(p.swept, h.Generation), min(p.sequence, h.Sequence)
	}
	reasons[head.Generation] = "current"

	for _, g := range history {
		until := g.Replaced.Add(CursorGrace)
		// Past a gap, the time of replacement is only a bound.
		recent := len(p.Removed) == 0 && g.Number >= head.Upkeep.Oldest
		if reasons[g.Number] == "" && recent && !o.ExpireCursors && pending(until, CursorGrace) {
			reasons[g.Number] = "cursors may use it until " + until.Format(time.RFC3339)
		}
		switch {
		case reasons[g.Number] == "":
			p.Removed = append(p.Removed, g.Number)
			continue
		case g.Err != nil:
			return nil, fmt.Errorf("cannot tell which blobs generation %d needs; delete its file to give it up: %w", g.Number, g.Err)
		case recent:
			p.upkeep.Oldest = g.Number
		default:
			p.upkeep.Spared = append(p.upkeep.Spared, g.Number)
		}
		p.Spared, p.sequence = append(p.Spared, Spared{g.Number, reasons[g.Number]}), min(p.sequence, g.Manifest.Journal.Sequence)
		p.needed[x.archiveKey(g.Number)] = true
		for _, ref := range g.Manifest.Blobs() {
			p.needed[BlobKey(x.name, ref)] = true
		}
	}
	return p, x.findGarbage(ctx, p)
}

// rollbackTargets returns where some rollbacks in a row would lead. Erasure
// matters more than they do.
func rollbackTargets(history []Generation, o CollectOptions) map[uint64]string {
	head, targets := history[0].Manifest, map[uint64]string{}
	next := head.Previous
	for _, g := range history {
		if g.Number != next || len(targets) == o.Keep || g.Number < head.Upkeep.Erased {
			continue
		}
		if o.KeepFor > 0 && !Recent(g.Replaced, o.KeepFor) {
			break
		}
		if g.Manifest != nil {
			if head.Journal.Sequence-g.Manifest.Journal.Sequence > maxReplay {
				break
			}
			next = g.Manifest.Previous
		}
		targets[g.Number] = "kept for rollback"
	}
	return targets
}

func (x *Index) findGarbage(ctx context.Context, p *collectionPlan) error {
	objects, err := x.store.List(ctx, x.name+"/")
	for _, object := range objects {
		blob, isBlob := numberBetween(object.Key, x.blobPrefix(), "-")
		archive, isArchive := numberBetween(object.Key, x.archivePrefix(), ".json")
		batch, isBatch := numberBetween(object.Key, x.journalPrefix(), "-")
		switch {
		case p.needed[object.Key] || isBatch && batch > p.sequence && batch <= p.head.Journal.Sequence:
		case isBatch && batch > p.recentAfter && batch <= p.sequence && Recent(object.Modified, journalTime):
		case isBlob && blob <= p.swept, isArchive && archive < p.head.Generation, isBatch && batch <= p.sequence, p.leftByJob(x, object):
			p.Freed.add(object)
			p.garbage = append(p.garbage, object.Key)
			if isBatch && object.Modified.After(p.upkeep.Trimmed) {
				p.upkeep.Trimmed = object.Modified.UTC()
			}
		case isBlob || isArchive || isBatch:
			p.Pending.add(object)
		}
	}
	return err
}

// leftByJob reports whether an object is of a job that can no longer run.
func (p *collectionPlan) leftByJob(x *Index, object store.Object) bool {
	rest, ok := strings.CutPrefix(object.Key, JobPrefix(x.name))
	id, name, _ := strings.Cut(rest, "/")
	if !ok || slices.ContainsFunc(p.upkeep.Leases, func(h shardfmt.Lease) bool { return h.Name == id }) {
		return false
	}
	switch {
	case name == JobFile:
		return time.Since(object.Modified) > jobRecordTime
	case strings.HasPrefix(name, JobChunks) && id != p.head.Job:
		return true // they hold documents, so an erasure cannot wait for them
	default:
		return time.Since(object.Modified) > leaseTime // its runner may be taking its last step
	}
}
