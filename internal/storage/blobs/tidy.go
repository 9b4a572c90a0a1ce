package blobs

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"time"
)

const (
	// Live changes bring thousands of small blobs, and Linux allows a process 65,530 mappings.
	maxMappings = 8192
	// A copy that is not whole takes a file descriptor, of which Lambda allows 1,024.
	maxOpenCopies = 256
	// Copies that are not open are bounded in number too, as bytes alone would
	// allow a million. They are counted each time that half as many have been opened.
	maxClosedCopies = 2048

	// The blobs of replaced generations fall out of use, and are unmapped after maxIdle.
	maxIdle       = 5 * time.Minute
	sweepInterval = 10 * time.Second

	deletionCheckInterval = time.Minute
)

// limits are the constants above, which tests lower.
type limits struct{ mappings, openCopies, closedCopies int }

// makeRoom unmaps the longest unused blobs, so that one more may be opened.
func (c *Cache) makeRoom() {
	c.dropOldestAt(c.limits.openCopies, func(e *entry) bool { return e.hasFile })
	c.dropOldestAt(c.limits.mappings, func(*entry) bool { return true })
}

// dropOldestAt drops the longest unused of the entries that count towards a limit,
// if they have reached it. Pinned entries stay, even beyond the limit.
func (c *Cache) dropOldestAt(limit int, counts func(*entry) bool) {
	if len(c.entries) < limit {
		return
	}
	var oldest *entry
	n := 0
	for _, e := range c.entries {
		if counts(e) {
			n++
			if e.pins == 0 && (oldest == nil || e.usedTick < oldest.usedTick) {
				oldest = e
			}
		}
	}
	if n >= limit && oldest != nil {
		c.drop(oldest)
	}
}

// sweep unmaps the blobs that have been idle while others were in use. The clock
// moves by one interval however long ago the last sweep was, so a quiet spell
// unmaps nothing.
func (c *Cache) sweep(now time.Time) {
	if now.Sub(c.swept) < sweepInterval {
		return
	}
	c.swept = now
	c.clock += sweepInterval
	for _, e := range c.entries {
		if e.pins == 0 && c.clock-e.usedAt > maxIdle {
			c.drop(e)
		}
	}
}

// watchDeletions sees to it that a folder's deleted blobs are unmapped even if
// nobody searches, since a mapping keeps their bytes on the disk.
func (c *Cache) watchDeletions() {
	if c.InPlace() && !c.watching && len(c.entries) > 0 {
		c.watching = true
		time.AfterFunc(deletionCheckInterval, c.dropDeleted)
	}
}

// dropDeleted looks at the files without the lock, so that searches need not wait.
func (c *Cache) dropDeleted() {
	c.mu.Lock()
	entries := slices.Collect(maps.Values(c.entries))
	c.mu.Unlock()
	deleted := slices.DeleteFunc(entries, func(e *entry) bool {
		_, err := os.Stat(c.local.Path(e.key.String()))
		return !errors.Is(err, fs.ErrNotExist)
	})
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, e := range deleted {
		c.drop(e)
	}
	c.watching = false
	c.watchDeletions()
}
