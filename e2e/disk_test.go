//go:build e2e && linux

package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// disk is a file system that is small enough to fill.
type disk struct{ path string }

// mountDisk mounts a tmpfs in the private namespaces of a process, through which
// others reach it. That needs no root, and nothing stays mounted after a kill.
func mountDisk(t *testing.T, megabytes int) *disk {
	t.Helper()
	const script = `mount -t tmpfs -o "size=$1m" tmpfs "$2" && echo mounted && while kill -0 $PPID; do sleep 1; done`
	dir := t.TempDir()
	args := []string{"--mount", "sh", "-c", script, "sh", fmt.Sprint(megabytes), dir}
	if os.Geteuid() != 0 { // root needs no user namespace, and containers may offer none
		args = append([]string{"--map-root-user"}, args...)
	}
	holder := startProgram(t, nil, "unshare", args...)
	holder.awaitReady(func() bool { return holder.stdout.String() != "" })
	return &disk{fmt.Sprintf("/proc/%d/root%s", holder.cmd.Process.Pid, dir)}
}

// used leaves out the ballast.
func (d *disk) used(t *testing.T) int64 {
	t.Helper()
	var ballast unix.Stat_t
	_ = unix.Stat(d.ballast(), &ballast) // it is mostly absent
	var stat unix.Statfs_t
	must(t, unix.Statfs(d.path, &stat))
	return max(0, int64(stat.Blocks-stat.Bfree)*stat.Bsize-ballast.Size)
}

func (d *disk) ballast() string { return filepath.Join(d.path, "ballast") }

// fault fills the disk, and goes on taking what is freed. It may leave a few
// pages, so that work fails halfway too.
func (d *disk) fault(name string) fault {
	return fault{name, func(a actor) func() {
		ballast, err := os.Create(d.ballast())
		must(a.T, err)
		size, spare := int64(0), max(0, a.Int64N(24)-16)
		fill := func() {
			// A request for more than is left gets nothing, and others take room too.
			for stat := (unix.Statfs_t{}); unix.Statfs(d.path, &stat) == nil && int64(stat.Bfree) > spare; {
				more := min((int64(stat.Bfree)-spare)*stat.Bsize, 16<<20)
				if unix.Fallocate(int(ballast.Fd()), 0, size, more) == nil {
					size += more
				}
			}
		}
		fill()
		full, empty := context.WithCancel(a.Context())
		var filling sync.WaitGroup
		filling.Go(func() {
			for ; full.Err() == nil; time.Sleep(10 * time.Millisecond) {
				fill()
			}
		})
		return func() {
			empty()
			filling.Wait()
			must(a.T, errors.Join(ballast.Close(), os.Remove(d.ballast())))
		}
	}}
}

func TestCollectionFreesAFullDisk(t *testing.T) {
	d := mountDisk(t, 4)
	s := store(d.path)
	s.build(t, 300)
	s.build(t, 200)
	if err := os.WriteFile(d.ballast(), make([]byte, 4<<20), 0o600); !errors.Is(err, unix.ENOSPC) {
		t.Fatalf("filling the disk gave %v", err)
	}
	build := s.buildArgs(t, 150)
	wantText(t, start(t, build...).wantExit(1).stderr.String(), "no space left")
	run(t, s.args("gc", "--keep", "0", "--expire-cursors")...)
	run(t, build...)
}
