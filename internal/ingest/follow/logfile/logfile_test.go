package logfile

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
)

// rig writes a log, and reads it as a follower would.
type rig struct {
	*testing.T
	source   *Source
	log      changelog.Log
	position string
	notices  []string
	// clock dates each write, a second after the one before.
	clock time.Time
}

func newRig(t *testing.T) *rig {
	r := &rig{T: t, clock: time.Now().Add(-24 * time.Hour)}
	var err error
	r.source, err = New(filepath.Join(t.TempDir(), "c.jsonl"), func(text string) { r.notices = append(r.notices, text) })
	r.must(err)
	t.Cleanup(r.stop)
	return r
}

func (r *rig) must(err error) {
	if r.Helper(); err != nil {
		r.Fatal(err)
	}
}

func (r *rig) path(name string) string { return filepath.Join(filepath.Dir(r.source.path), name) }

func (r *rig) writeTo(name, text string) {
	f, err := os.OpenFile(r.path(name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	r.must(err)
	_, err = f.WriteString(text)
	r.clock = r.clock.Add(time.Second)
	r.must(errors.Join(err, f.Close(), os.Chtimes(f.Name(), r.clock, r.clock)))
}

func (r *rig) write(text string) { r.writeTo("c.jsonl", text) }

func (r *rig) rename(from, to string) { r.must(os.Rename(r.path(from), r.path(to))) }

func (r *rig) content(name string) []byte {
	text, err := os.ReadFile(r.path(name))
	r.must(err)
	return text
}

func (r *rig) copyTruncate(to string) {
	r.writeTo(to, string(r.content("c.jsonl")))
	r.must(os.Truncate(r.source.path, 0))
	r.write("")
}

func (r *rig) compress(name string) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write(r.content(name))
	r.must(errors.Join(err, w.Close()))
	info, err := os.Stat(r.path(name))
	r.must(err)
	r.writeTo(name+".gz", packed.String())
	r.must(errors.Join(os.Chtimes(r.path(name+".gz"), info.ModTime(), info.ModTime()), os.Remove(r.path(name))))
}

func (r *rig) stop() {
	if r.log != nil {
		r.must(r.log.Close())
		r.log = nil
	}
}

// drain returns the lines up to the end of the log.
func (r *rig) drain() (lines []string, err error) {
	if r.log == nil {
		if r.log, err = r.source.Open(r.Context(), r.position); err != nil {
			return nil, err
		}
	}
	for {
		e, err := r.log.(*tail).poll()
		if err != nil || e.CaughtUp {
			return lines, err
		}
		r.position = e.Position
		for _, line := range e.Lines {
			if len(line) > 0 {
				lines = append(lines, string(line))
			}
		}
	}
}

func (r *rig) want(lines ...string) {
	r.Helper()
	if got, err := r.drain(); err != nil || !slices.Equal(got, lines) {
		r.Fatalf("got %.40q, %v; want %.40q", got, err, lines)
	}
}

func TestLinesAsTheyAreWritten(t *testing.T) {
	r := newRig(t)
	r.want()
	r.write("\ufeffa\r\n\r\n{\"b\":{}")
	r.want("a")
	r.write("}")
	r.want(`{"b":{}}`)
	r.stop()
	r.write("\r\n\x00\x00c\n")
	r.want("c")
	r.write("d\n")
	if e, err := r.log.Next(t.Context()); err != nil || e.Line != 5 || e.File != r.source.path {
		t.Errorf("d is at %s:%d: %v", e.File, e.Line, err)
	}
	long := strings.Repeat("x", maxLineBytes)
	r.write(long[1:] + "\n" + long + "y\nz\n")
	r.want(long[1:], long, "y", "z")
	if len(r.notices) != 1 || !strings.Contains(r.notices[0], "does not exist") {
		t.Errorf("notices: %q", r.notices)
	}
}

func TestRotatedFileIsFinishedFirst(t *testing.T) {
	r := newRig(t)
	r.write("a\n")
	r.want("a")
	r.rename("c.jsonl", "moved away")
	r.write("")
	r.want()
	r.writeTo("moved away", "b\nunfinished")
	r.write("c\n")
	r.source.settle = 1000 * time.Hour
	if got, err := r.drain(); !slices.Equal(got, []string{"b"}) || !errors.Is(err, errUnsettled) {
		t.Fatalf("left a file that had only just been written to: %q, %v", got, err)
	}
	r.source.settle = 0
	r.want("unfinished", "c")
}

func TestSetAsideUnderAnyName(t *testing.T) {
	r := newRig(t)
	r.write("a\n")
	r.want("a")
	r.stop()
	r.write("b\n")
	r.rename("c.jsonl", "c.jsonl.prev")
	r.write("c\n")
	r.want("b", "c")

	r.write("d\n")
	r.copyTruncate("c.jsonl.bak")
	r.write("e\n")
	r.want("d", "e")

	r.stop()
	r.rename("c.jsonl", "c.jsonl.bak")
	r.writeTo("c.jsonl.bak2", "f\n")
	r.write("g\n")
	if got, err := r.drain(); !errors.Is(err, changelog.ErrPositionLost) {
		t.Errorf("passed over a later file: %q, %v", got, err)
	}
}

func TestFilesThatBeginAlike(t *testing.T) {
	r := newRig(t)
	r.writeTo("c.jsonl.2", "a\nold\n")
	r.write("a\n")
	var err error
	r.position, err = r.source.End(t.Context())
	r.must(err)
	r.write("b\n")
	r.rename("c.jsonl", "c.jsonl.1")
	r.write("a\nc\n")
	r.want("b", "a", "c")
}

func TestReplacedByALongerCopy(t *testing.T) {
	r := newRig(t)
	r.write("a\n")
	r.want("a")
	r.writeTo("new", "a\nb\n")
	r.rename("new", "c.jsonl")
	r.want("b")
}

func TestTruncatedWithNoCopy(t *testing.T) {
	r := newRig(t)
	r.writeTo("c.jsonl.1", "a\n")
	r.write("b\n")
	r.want("a", "b")
	before := r.position
	r.copyTruncate("elsewhere")
	r.write("longer\n")
	r.want("longer")
	if len(r.notices) != 1 || !strings.Contains(r.notices[0], "truncated") {
		t.Errorf("notices: %q", r.notices)
	}
	if _, err := r.source.Open(t.Context(), before); !errors.Is(err, changelog.ErrPositionLost) {
		t.Errorf("resuming in the lost file: %v", err)
	}

	r.write(strings.Repeat("c\n", chunkBytes))
	_, err := r.log.Next(t.Context())
	r.must(err)
	r.copyTruncate("elsewhere")
	if _, err := r.drain(); !errors.Is(err, changelog.ErrPositionLost) {
		t.Errorf("truncated with lines unread: %v", err)
	}
}

func TestWhatCannotBeFollowed(t *testing.T) {
	r := newRig(t)
	r.write("\xff\xfe{\x00")
	if _, err := r.drain(); !changelog.IsFatal(err) || !strings.Contains(err.Error(), "UTF-16") {
		t.Error(err)
	}
	r.must(errors.Join(os.Remove(r.source.path), os.Mkdir(r.source.path, 0o700)))
	if _, err := r.drain(); !changelog.IsFatal(err) || !strings.Contains(err.Error(), "not a regular file") {
		t.Error(err)
	}
}

func TestEveryLineOnceThroughRotationsAndRestarts(t *testing.T) {
	for seed := range uint64(24) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r, dice := newRig(t), rand.New(rand.NewPCG(seed, 0))
			r.writeTo("c.jsonl.bak", "other\n")
			r.writeTo("c-errors.jsonl", "other\n")
			r.write("")
			pattern := []string{"c.jsonl.%d", "c.jsonl-202601%02d", "c-2026-01-01T00-00-%02d.000.jsonl"}[seed%3]
			var unread []string
			rotations := 0
			for step := range 60 {
				switch dice.IntN(7) {
				case 0:
					r.stop()
				case 1:
					r.want(unread...)
					unread = nil
				case 2:
					rotations++
					name := fmt.Sprintf(pattern, rotations)
					if seed%3 == 0 {
						for n := rotations; n > 1; n-- {
							for _, suffix := range []string{"", ".gz"} {
								_ = os.Rename(r.path(fmt.Sprintf(pattern, n-1)+suffix), r.path(fmt.Sprintf(pattern, n)+suffix)) // only one exists
							}
						}
						name = fmt.Sprintf(pattern, 1)
					}
					if dice.IntN(2) == 0 {
						r.copyTruncate(name)
					} else {
						r.rename("c.jsonl", name)
						r.write("")
					}
					if dice.IntN(2) == 0 {
						r.compress(name)
					}
				default:
					line := fmt.Sprint(step, strings.Repeat("x", dice.IntN(endBytes)))
					r.write(line + "\n")
					unread = append(unread, line)
				}
			}
			r.want(unread...)
		})
	}
}
