package main

import (
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// manual lists the documents in every archive but the functions' zips. The example's files
// are listed one by one, since following the manual leaves other files in that folder.
var manual = []string{
	"LICENSE", "README.md", "CHANGELOG.md", "CONTRIBUTING.md", "docs/*.md", "docs/*.png", "docs/*.svg",
	"example/blocks.csv", "example/changes.jsonl", "example/friendships.csv", "example/members.csv", "example/postgres.sql", "example/schema.yaml",
}

// module lists the files of the Terraform module. It leaves out the tests, and the state
// and settings of any deployment that was made from this checkout.
var module = []string{"terraform/*.tf", "terraform/*.asl.json", "terraform/example/main.tf", "terraform/example/outputs.tf"}

// functionZips builds the zips that Lambda runs. They carry no version, so that
// Terraform does not deploy unchanged code again.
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
func terraformArchive(zips tree) ([]byte, error) {
	files := zips.under(out)
	if err := files.add(os.DirFS("."), slices.Concat(module, manual)...); err != nil {
		return nil, err
	}
	return files.under("tsute-terraform").tarGz()
}

// commandArchive returns the archive of the command line for a platform, and its name.
func commandArchive(prefix, version, platform string) (name string, _ []byte, _ error) {
	goos, goarch, ok := strings.Cut(platform, "/")
	if !ok {
		return "", nil, fmt.Errorf("%q is not a platform such as linux/amd64", platform)
	}
	executable, extension, pack := "tsute", ".tar.gz", tree.tarGz
	if goos == "windows" {
		executable, extension, pack = "tsute.exe", ".zip", tree.zip
	}
	files, err := program{pkg: "./cmd/tsute", goos: goos, goarch: goarch, ldflags: "-X main.release=" + version}.build(executable)
	if err != nil {
		return "", nil, err
	}
	if err := files.add(os.DirFS("."), manual...); err != nil {
		return "", nil, err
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
			if strings.HasSuffix(name, "override.tf") { // one deployment's settings, which Git ignores
				continue
			}
			if t[name], err = fs.ReadFile(checkout, name); err != nil {
				return err
			}
		}
	}
	return nil
}
