// Names measures name search, and prints tables in Markdown. It has three parts:
//
//   - relevance: how often the person meant comes first, beside Meilisearch
//   - speed: half-typed and mistyped names over HTTP, beside Meilisearch
//   - cost: name fields beside text fields, in time and in size
//
// docs/contributing/benchmarks.md has the method. It needs meilisearch, and Debian's mecab-ipadic,
// wamerican and python3-zxcvbn. To study one form, keeping the indexes between runs:
//
//	go run ./bench/names -dir /tmp/names -reuse -only relevance -forms initial -misses 20
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/tsute-search/tsute/bench/internal/try"
)

const (
	// seed fixes the people, the pairs and the typing.
	seed      = 1
	minPeople = 1000
)

type options struct {
	people, searches, misses int
	dir, pages, cpuProfile   string
	reuse                    bool
	parts                    []part
	forms                    []form
}

// A part is one experiment, on a number of people unless -people gives another.
type part struct {
	name    string
	people  int
	measure func(context.Context, dataset, options)
}

var parts = []part{
	{"relevance", 200_000, measureRelevance},
	{"speed", 200_000, measureSpeed},
	{"cost", 1_000_000, measureCost},
}

func main() { try.Main("names", parseFlags, run) }

func parseFlags() (o options, err error) {
	only := flag.String("only", "", "run one `part`: relevance, speed or cost")
	titles := flag.String("forms", "", "type only the forms whose titles match a `regexp`")
	flag.IntVar(&o.people, "people", 0, "size of the community (default 200,000, and a million for cost)")
	flag.StringVar(&o.pages, "pages", "", "`folder` with the pages.csv and edges.csv of MUSAE's Facebook pages, in place of generated people")
	flag.IntVar(&o.searches, "searches", 500, "most searches in each form")
	flag.IntVar(&o.misses, "misses", 0, "explain this many of tsute's misses in each form")
	flag.StringVar(&o.dir, "dir", "", "`folder` that keeps the data and Meilisearch's index between runs (default: a temporary one)")
	flag.BoolVar(&o.reuse, "reuse", false, "keep tsute's indexes from an earlier run too")
	flag.StringVar(&o.cpuProfile, "cpuprofile", "", "write a CPU profile of the searches of the cost part to `file`")
	flag.Parse()
	switch {
	case flag.NArg() > 0:
		return o, fmt.Errorf("unexpected argument %q", flag.Arg(0))
	case o.people != 0 && o.pages != "":
		return o, errors.New("give -people or -pages, not both")
	case o.people != 0 && o.people < minPeople:
		return o, fmt.Errorf("-people must be at least %d", minPeople)
	case o.searches < 1:
		return o, errors.New("-searches must be at least 1")
	}
	o.parts = slices.DeleteFunc(slices.Clone(parts), func(p part) bool { return *only != "" && *only != p.name })
	if len(o.parts) == 0 {
		return o, errors.New("-only takes relevance, speed or cost")
	}
	wanted, err := regexp.Compile(*titles)
	if err != nil {
		return o, fmt.Errorf("-forms: %w", err)
	}
	o.forms = slices.DeleteFunc(slices.Clone(forms), func(f form) bool { return !wanted.MatchString(f.title) })
	if len(o.forms) == 0 {
		return o, fmt.Errorf("-forms: no title matches %q", *titles)
	}
	return o, nil
}

func run(ctx context.Context, o options) {
	if o.dir == "" {
		o.dir = try.Must(os.MkdirTemp("", "tsute-bench"))
		defer try.Finish(func() error { return os.RemoveAll(o.dir) })
	}
	// The servers run in folders of their own.
	o.dir = try.Must(filepath.Abs(o.dir))
	for _, p := range o.parts {
		if o.pages != "" {
			p.measure(ctx, preparePages(o.dir, o.pages), o)
		} else {
			p.measure(ctx, preparePeople(ctx, o.dir, cmp.Or(o.people, p.people)), o)
		}
	}
}
