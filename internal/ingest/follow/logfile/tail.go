package logfile

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/tsute-search/tsute/internal/base/pause"
	"github.com/tsute-search/tsute/internal/ingest/changelog"
)

// tail is an open log.
type tail struct {
	*Source
	// file is the one being read. While it is nil, the next to read is the oldest that
	// was modified after newerThan.
	file      *file
	newerThan time.Time
	// searched is the last listing in which no copy of a vanished file was found. It
	// saves searching the same files at every poll.
	searched []listedFile
	// idle is set once the log has said that it is caught up.
	idle bool
}

// errUnsettled means that files are being rotated, and the next poll should look again.
var errUnsettled = errors.New("the log is being rotated")

func (t *tail) Next(ctx context.Context) (changelog.Entry, error) {
	for began := time.Now(); ; {
		e, err := t.poll()
		switch {
		case errors.Is(err, errUnsettled):
		case err != nil:
			return e, err
		case !e.CaughtUp || !t.idle || time.Since(began) >= changelog.HeartbeatPeriod-pollInterval:
			t.idle = e.CaughtUp
			return e, nil
		}
		if err := pause.For(ctx, pollInterval); err != nil {
			return changelog.Entry{}, err
		}
	}
}

// poll returns the next lines, moving on to a later file if need be. If there are none,
// it returns an entry that is caught up.
func (t *tail) poll() (changelog.Entry, error) {
	for {
		e, err := t.read(false)
		truncated := errors.Is(err, errTruncated)
		if !truncated && (err != nil || e.Lines != nil) {
			return e, err
		}
		e.CaughtUp = true
		if !truncated && t.atCurrent() {
			return e, nil
		}
		files, err := t.list()
		if err != nil {
			return e, err
		}
		if t.file != nil && (truncated || t.file.indexIn(files) < 0) {
			if moved, err := t.relocate(files, truncated); err != nil {
				return e, err
			} else if moved {
				continue
			}
		}
		later := t.later(files)
		if len(later) == 0 {
			return e, nil
		}
		if t.file != nil && time.Since(t.file.info.ModTime()).Abs() < t.settle {
			return e, errUnsettled
		}
		if e, err = t.read(true); err != nil || e.Lines != nil {
			return e, err
		}
		next, err := later[0].open()
		if err != nil {
			return e, err
		}
		t.use(next)
		next.ahead = sizeOf(later[1:])
	}
}

func (t *tail) read(finished bool) (e changelog.Entry, err error) {
	if t.file == nil {
		return e, nil
	}
	e.File = t.file.path
	e.Line = t.file.at.Lines + 1
	e.Lines, err = t.file.read(finished)
	if e.Lines != nil {
		e.Position = t.file.at.String()
	}
	e.Behind = t.file.unread() + t.file.ahead
	return e, err
}

// atCurrent reports whether the file being read is the one at the log's own path.
func (t *tail) atCurrent() bool {
	current, err := os.Stat(t.path)
	return err == nil && t.file != nil && os.SameFile(current, t.file.info)
}

// relocate moves on from a file that has been truncated or has left the folder,
// to a copy of it if there is one. A file that has left can still be read.
func (t *tail) relocate(files []listedFile, truncated bool) (moved bool, err error) {
	if !truncated && slices.EqualFunc(files, t.searched, sameFile) {
		return false, nil
	}
	copied, err := t.locate(files, t.file.at)
	if err == nil && copied == nil && truncated {
		copied, err = t.locateAside(files, t.file.at)
	}
	switch {
	case err != nil:
		return false, err
	case copied != nil:
		t.use(copied)
		return true, nil
	case !truncated:
		t.searched = files
		return false, nil
	case !t.file.drained:
		return false, changelog.Lostf("%s was truncated after %d of its lines had been read, and no copy lies beside it", t.file.path, t.file.at.Lines)
	}
	t.notice(fmt.Sprintf("warning: %s was truncated and no whole copy lies beside it, so any line written in the moment before is lost", t.file.path))
	for _, m := range files {
		if m.path != t.path && m.ModTime().After(t.newerThan) {
			t.newerThan = m.ModTime()
		}
	}
	t.use(nil)
	return true, nil
}

// later returns the files that are still to be read and have something in them.
func (t *tail) later(files []listedFile) (later []listedFile) {
	at, newerThan := -1, t.newerThan
	if t.file != nil {
		at = t.file.indexIn(files)
		newerThan = t.file.info.ModTime()
	}
	for _, m := range files[at+1:] {
		if m.Size() > 0 && (at >= 0 || m.path == t.path || m.ModTime().After(newerThan)) {
			later = append(later, m)
		}
	}
	return later
}

func (t *tail) use(f *file) {
	if t.file != nil {
		t.file.close()
	}
	t.file = f
	t.searched = nil
}

// Acknowledge does nothing: a log's files are its writer's to delete.
func (t *tail) Acknowledge(context.Context, string) error { return nil }

func (t *tail) Close() error {
	t.use(nil)
	return nil
}
