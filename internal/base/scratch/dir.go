package scratch

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

const (
	dirPrefix  = "tsute-folder-"
	lockSuffix = ".lock"
)

// Dir makes a temporary folder, and returns what deletes it. A kill would leave such
// a folder for ever, with people's data in it. So each has a lock file beside it, which
// the system releases when its process dies, and Dir first deletes those that are unlocked.
func Dir() (path string, remove func()) {
	Sweep()
	path = filepath.Join(os.TempDir(), dirPrefix+rand.Text())
	remove, _ = claim(path)   // if locking fails here it fails for Sweep too, which then spares the folder
	_ = os.Mkdir(path, 0o700) // the caller meets any error in writing there
	return path, remove
}

// Sweep deletes the folders from Dir whose locks nobody holds.
func Sweep() {
	entries, _ := os.ReadDir(os.TempDir()) // folders that cannot be listed are left for a later sweep
	for _, entry := range entries {
		if entry.IsDir() && strings.HasPrefix(entry.Name(), dirPrefix) {
			if remove, abandoned := claim(filepath.Join(os.TempDir(), entry.Name())); abandoned {
				remove()
			}
		}
	}
}

func claim(dir string) (remove func(), ok bool) {
	lock := flock.New(dir + lockSuffix)
	ok, _ = lock.TryLock()
	return func() {
		_ = os.RemoveAll(dir)
		_ = lock.Close()
		_ = os.Remove(lock.Path())
	}, ok
}
