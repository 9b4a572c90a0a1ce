// Package files finds the files that a location stands for, and undoes their compression
// and their encoding.
//
// A location is a path, a folder or a pattern, on this machine or in a bucket, or else
// standard input. A folder that holds an export stands for the chunks in its manifest.
// The location of a workbook may end in # and the name of a sheet.
package files

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tsute-search/tsute/internal/ingest/export/manifest"
)

const (
	// Stdin is the location of standard input.
	Stdin = "-"
	// UnknownSize is the Size of a pipe.
	UnknownSize = -1

	stdinName = "standard input"
	wildcards = "*?["
)

// File is something to read.
type File struct {
	// Name is for messages, and holds no secret.
	Name string
	Size int64
	Open func(context.Context) (io.ReadCloser, error)
	// Sheet names the one to read from a workbook, if the location did.
	Sheet string
	// Local is set for a file of this machine.
	Local os.FileInfo
	// written is zero for a pipe.
	written time.Time

	// Origin is set for a part of an export. The fields below are only for those.
	Origin *manifest.Origin
	// IsHeader is set if the part is not a chunk, but a row made from one of Origin.Headers.
	IsHeader bool
	// Chunk numbers an export's chunks from 0, and all but the last are Continued.
	Chunk     int
	Continued bool
	// BesideBlocks is set for a chunk of an export that has blocks.
	BesideBlocks bool
}

// LastWritten returns the present for what is made as it is read.
func (f *File) LastWritten() time.Time { return cmp.Or(f.written, time.Now()) }

// FromReader makes a File of what is already open, which is left for the caller to close.
func FromReader(name string, r io.Reader) File {
	return File{Name: name, Size: UnknownSize, Open: func(context.Context) (io.ReadCloser, error) { return io.NopCloser(r), nil }}
}

var urlScheme = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+:.-]+)://`)

// Find returns the files that a location stands for, in the order of their names. The kind
// is "documents", "edges" or "blocks", and says which rows of an export are wanted.
func Find(ctx context.Context, location, kind string) ([]File, error) {
	location, sheet := cutSheet(location)
	found, err := find(ctx, location, kind)
	if sheet != "" {
		for i := range found {
			found[i].Name += "#" + sheet
			found[i].Sheet = sheet
		}
	}
	return found, err
}

func find(ctx context.Context, location, kind string) ([]File, error) {
	switch scheme := urlScheme.FindStringSubmatch(location); {
	case location == "":
		return nil, fmt.Errorf("the location of the %s is empty", kind)
	case location == Stdin:
		return []File{standardInput()}, nil
	case scheme == nil:
		return findLocal(ctx, location, kind)
	case strings.EqualFold(scheme[1], "s3"):
		return findInBucket(ctx, location[len(scheme[0]):], kind)
	default:
		// The rest is not repeated, since it may hold a password.
		return nil, fmt.Errorf("cannot read from %s: name a file, a folder, s3://, postgres://, mysql:// or mongodb://, or pipe the rows to -", scheme[0])
	}
}

// findEach joins the files that find gives for each name.
func findEach(names []string, find func(name string) ([]File, error)) ([]File, error) {
	var all []File
	for _, name := range names {
		found, err := find(name)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

func checkPattern(pattern string) error {
	if strings.Contains(pattern, "**") {
		return fmt.Errorf("%s: ** is not supported; name a folder to read everything below it", pattern)
	}
	return nil
}

// matches compares the parts of a path with those of a pattern. As in a shell,
// only a pattern that begins as a hidden name does can match one.
func matches(pattern, parts []string) bool {
	return slices.EqualFunc(pattern, parts, func(pattern, part string) bool {
		matched, _ := path.Match(pattern, part) // a malformed pattern matches nothing
		return matched && (!hidden(part) || hidden(pattern))
	})
}

// hidden covers what Spark, Hadoop and Office leave beside their data, such as
// _SUCCESS, _temporary and ~$members.csv.
func hidden(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") || strings.HasPrefix(name, "~$")
}
