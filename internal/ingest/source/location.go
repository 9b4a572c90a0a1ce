package source

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/export/manifest"
	"github.com/tsute-search/tsute/internal/storage/folder"
	"github.com/tsute-search/tsute/internal/storage/store"
)

// Kind tells documents, edges and blocks apart, since one export may hold all three.
type Kind uint8

// The kinds of row.
const (
	Documents Kind = iota
	Edges
	Blocks
)

// Kinds lists them all.
var Kinds = []Kind{Documents, Edges, Blocks}

// Option returns the name of a build's option that says where such rows are.
func (k Kind) Option() string { return [...]string{"Docs", "Edges", "Blocks"}[k] }

func (k Kind) String() string { return [...]string{"documents", "edges", "blocks"}[k] }

const (
	stdin       = "-"
	unknownSize = -1
	wildcards   = "*?["
)

// input is one file, or one database.
type input struct {
	// name is for messages, and holds no secret.
	name string
	size int64
	// Either open or database, which is a URL, is set.
	open     func(context.Context) (io.ReadCloser, error)
	database string
	// local is set for a file of this machine.
	local os.FileInfo
	// uploaded is set for an object in a bucket.
	uploaded time.Time
	// origin is set for a part of an export, and header if that is one of its Headers.
	origin *manifest.Origin
	header bool
	// chunk numbers an export's chunks from 0, and all but the last are continued.
	chunk     int
	continued bool
	// besideBlocks is set for a chunk of an export that has blocks.
	besideBlocks bool
	// decoded is set once the text turns out to go through Options.Encoding.
	decoded bool
	// deliberate is set for a header or a file of rejects, after which having no
	// edges is no sign of an export that failed.
	deliberate bool
}

// lastWritten returns now for what is made as it is read.
func (in *input) lastWritten() time.Time {
	if in.local != nil && in.local.Mode().IsRegular() {
		return in.local.ModTime()
	}
	return cmp.Or(in.uploaded, time.Now())
}

var urlScheme = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+:.-]+)://`)

// find returns the inputs that a location stands for, in the order of their names.
func (k Kind) find(ctx context.Context, location string) ([]input, error) {
	switch scheme := urlScheme.FindStringSubmatch(location); {
	case location == "":
		return nil, fmt.Errorf("the location of the %s is empty", k)
	case location == stdin:
		return []input{standardInput()}, nil
	case database.Is(location):
		return []input{{name: database.Redact(location), size: unknownSize, database: location}}, nil
	case scheme == nil:
		return k.findLocal(ctx, location)
	case strings.EqualFold(scheme[1], "s3"):
		return k.findInBucket(ctx, location[len(scheme[0]):])
	default:
		// The rest is not repeated, since it may hold a password.
		return nil, fmt.Errorf("cannot read from %s: name a file, a folder, s3://, postgres://, mysql:// or mongodb://, or pipe the rows to -", scheme[0])
	}
}

func (k Kind) findLocal(ctx context.Context, location string) ([]input, error) {
	paths := []string{location}
	switch _, err := os.Stat(location); {
	case err == nil:
	case LooksLikeDSN(location):
		return nil, fmt.Errorf("the %s are in no such file; write a database as a URL, such as postgres://user@host/name", k)
	case strings.ContainsAny(location, wildcards):
		if paths, err = glob(location); err != nil {
			return nil, err
		}
	}
	var all []input
	for _, name := range paths {
		inputs, err := k.findAtPath(ctx, name)
		if err != nil {
			return nil, err
		}
		all = append(all, inputs...)
	}
	return all, nil
}

func (k Kind) findAtPath(ctx context.Context, name string) ([]input, error) {
	file, err := localFile(name)
	if err != nil || !file.local.IsDir() {
		return []input{file}, err
	}
	folder, err := folder.Open(name)
	if err != nil {
		return nil, err
	}
	objects, err := folder.List(ctx, "")
	if err != nil {
		return nil, err
	}
	at := func(key string) string { return filepath.Join(name, filepath.FromSlash(key)) }
	return k.findInFolder(ctx, listing{objects, at, func(o store.Object) (input, error) { return localFile(at(o.Key)) }}, "")
}

func glob(pattern string) ([]string, error) {
	if err := checkPattern(pattern); err != nil {
		return nil, err
	}
	paths, err := filepath.Glob(pattern)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", pattern, err)
	}
	parts := strings.Split(filepath.ToSlash(filepath.Clean(pattern)), "/")
	paths = slices.DeleteFunc(paths, func(name string) bool {
		return !matches(parts, strings.Split(filepath.ToSlash(filepath.Clean(name)), "/"))
	})
	if len(paths) == 0 {
		return nil, fmt.Errorf("no file matches %s", pattern)
	}
	slices.Sort(paths)
	return paths, nil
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

func localFile(name string) (input, error) {
	info, err := os.Stat(name)
	if err != nil {
		return input{}, err
	}
	return input{name: name, size: sizeOf(info), local: info, open: func(context.Context) (io.ReadCloser, error) { return os.Open(name) }}, nil
}

// LooksLikeDSN finds a password in what was taken for a path.
func LooksLikeDSN(location string) bool { return dsn.MatchString(location) }

var dsn = regexp.MustCompile(`(?i)password=|^[^/]*:[^\\]*@`)

func sizeOf(info os.FileInfo) int64 {
	if info == nil || !info.Mode().IsRegular() {
		return unknownSize
	}
	return info.Size()
}

func standardInput() input {
	info, _ := os.Stdin.Stat() // reading will report a failure
	return input{name: "standard input", size: sizeOf(info), local: info, open: func(context.Context) (io.ReadCloser, error) {
		// Closing a pipe interrupts a read from it, which closing os.Stdin does not.
		r, w := io.Pipe()
		go func(from io.Reader) {
			_, err := io.Copy(w, from)
			w.CloseWithError(err)
		}(os.Stdin)
		return r, nil
	}}
}
