package main

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
)

// manual is in every archive that people open. The example's files are named, since following the manual leaves others beside them.
var manual = []string{
	"LICENSE", "README.md", "CHANGELOG.md", "CONTRIBUTING.md", "docs/*.md", "docs/*.png", "docs/*.svg",
	"example/blocks.csv", "example/changes.jsonl", "example/friendships.csv", "example/members.csv", "example/postgres.sql", "example/schema.yaml",
}

// module leaves out the tests, and the state and settings of a deployment from this checkout.
var module = []string{"terraform/*.tf", "terraform/*.asl.json", "terraform/example/main.tf", "terraform/example/outputs.tf"}

// functionZips carry no version, so that unchanged code is not deployed again.
func functionZips() (tree, error) {
	zips := tree{}
	for _, name := range []string{"merger", "searcher", "builder"} {
		files, err := program{pkg: "./functions/" + name, goos: "linux", goarch: "arm64", tags: "lambda.norpc"}.build("bootstrap")
		if err != nil {
			return nil, err
		}
		if err := files.add(os.DirFS("."), "LICENSE"); err != nil {
			return nil, err
		}
		if zips[name+".zip"], err = files.zip(); err != nil {
			return nil, err
		}
	}
	return zips, nil
}

// terraformArchive is laid out like a checkout, so that the module finds the zips.
// Its folder has no version, since the example's state must outlive an upgrade.
func terraformArchive(zips tree) (file, error) {
	files := zips.under(out)
	if err := files.add(os.DirFS("."), slices.Concat(module, manual)...); err != nil {
		return file{}, err
	}
	return files.under("tsute-terraform").tarGz()
}

// commandArchive returns the archive of the command line for a platform, and its name.
func commandArchive(prefix, version, platform string) (name string, _ file, _ error) {
	goos, goarch, ok := strings.Cut(platform, "/")
	if !ok {
		return "", file{}, fmt.Errorf("%q is not a platform such as linux/amd64", platform)
	}
	executable, extension, pack := "tsute", ".tar.gz", tree.tarGz
	if goos == "windows" {
		executable, extension, pack = "tsute.exe", ".zip", tree.zip
	}
	files, err := program{pkg: "./cmd/tsute", goos: goos, goarch: goarch, ldflags: "-X main.release=" + version}.build(executable)
	if err != nil {
		return "", file{}, err
	}
	if err := files.add(os.DirFS("."), manual...); err != nil {
		return "", file{}, err
	}
	name = prefix + goos + "_" + goarch
	archive, err := pack(files.under(name))
	return name + extension, archive, err
}

// add copies the files that match patterns, each of which must match some.
func (t tree) add(checkout fs.FS, patterns ...string) error {
	for _, pattern := range patterns {
		names, err := fs.Glob(checkout, pattern)
		if err != nil || len(names) == 0 {
			return fmt.Errorf("no file matches %s", pattern)
		}
		for _, name := range names {
			data, err := fs.ReadFile(checkout, name)
			if err != nil {
				return err
			}
			t[name] = file{data: data}
		}
	}
	// These are one deployment's settings, which Git ignores.
	maps.DeleteFunc(t, func(name string, _ file) bool { return strings.HasSuffix(name, "override.tf") })
	return nil
}
