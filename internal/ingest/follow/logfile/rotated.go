package logfile

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
)

// listedFile is the log's current file, or one that it has been rotated to.
type listedFile struct {
	os.FileInfo
	path string
	// stamp is the number or date in a rotated file's name.
	stamp string
}

func sameFile(a, b listedFile) bool { return a.path == b.path && os.SameFile(a.FileInfo, b.FileInfo) }

func sizeOf(files []listedFile) (size int64) {
	for _, m := range files {
		size += m.Size()
	}
	return size
}

// list returns the log's files, oldest first.
func (s *Source) list() ([]listedFile, error) {
	// A listing made while files are being renamed can miss one, so list until two agree.
	var before []listedFile
	for first := true; ; first = false {
		files, err := s.listOnce()
		if err != nil || !first && slices.EqualFunc(files, before, sameFile) {
			return files, err
		}
		before = files
	}
}

func (s *Source) listOnce() ([]listedFile, error) {
	files, err := s.beside(rotatedNames(filepath.Base(s.path)))
	if err != nil {
		return nil, err
	}
	sortRotated(files)
	switch info, err := os.Stat(s.path); {
	case errors.Is(err, fs.ErrNotExist):
		return files, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, changelog.Fatalf("%s is not a regular file, so it cannot be followed; tsute apply reads folders and pipes", s.path)
	default:
		// The path may be a link to the newest of the dated files.
		files = slices.DeleteFunc(files, func(m listedFile) bool { return os.SameFile(m.FileInfo, info) })
		return append(files, listedFile{FileInfo: info, path: s.path}), nil
	}
}

// beside returns the files in the log's folder that match a pattern, whose groups
// are the name when uncompressed and then any parts of a stamp.
func (s *Source) beside(pattern *regexp.Regexp) (files []listedFile, err error) {
	folder := filepath.Dir(s.path)
	entries, err := os.ReadDir(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	seen := map[string]bool{}
	for _, entry := range entries {
		// A file sorts before its compressed copy, which is unfinished while both exist.
		match := pattern.FindStringSubmatch(entry.Name())
		if match == nil || seen[match[1]] {
			continue
		}
		path := filepath.Join(folder, entry.Name())
		info, err := os.Stat(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if err == nil && info.Mode().IsRegular() {
			files = append(files, listedFile{info, path, strings.Join(match[2:], "")})
			seen[match[1]] = true
		}
	}
	return files, nil
}

func quoteName(name string) string { return regexp.QuoteMeta(strings.ToValidUTF8(name, "\ufffd")) }

// rotatedNames matches a.log.1, a.log-20260102.gz, a-2026-01-02T03-04-05.log and the like.
func rotatedNames(name string) *regexp.Regexp {
	const stamp = `[._-](\d[\d._:+TZ-]*|old)`
	stem := quoteName(strings.TrimSuffix(name, filepath.Ext(name)))
	extension := quoteName(filepath.Ext(name))
	return regexp.MustCompile(`^(` + stem + `(?:` + extension + stamp + `|` + stamp + extension + `))(?:\.gz|\.zst)?$`)
}

// sortRotated puts the oldest file first. It goes by the dates in the names if all have
// one, and otherwise by the time of modification. Numbers count up under some tools and
// down under others, so they only settle ties, with the highest as the oldest, as in logrotate.
func sortRotated(files []listedFile) {
	undated := slices.ContainsFunc(files, func(m listedFile) bool { return len(m.stamp) < len("20060102") })
	slices.SortFunc(files, func(a, b listedFile) int {
		if !undated {
			return slices.Compare(numbersIn(a.stamp), numbersIn(b.stamp))
		}
		return cmp.Or(a.ModTime().Compare(b.ModTime()), slices.Compare(numbersIn(b.stamp), numbersIn(a.stamp)))
	})
}

func numbersIn(stamp string) (numbers []uint64) {
	for digits := range strings.FieldsFuncSeq(stamp, func(r rune) bool { return r < '0' || r > '9' }) {
		n, _ := strconv.ParseUint(digits, 10, 64) // too many digits give the largest number
		numbers = append(numbers, n)
	}
	return numbers
}
