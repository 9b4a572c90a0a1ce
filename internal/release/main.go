// Command release builds what is published, into the folder dist. It runs in the
// root of a checkout, and the same source and Go version give the same bytes.
//
// With no arguments it builds only the zips that Lambda runs. With a version, and
// any platforms such as linux/amd64, it builds a whole release.
package main

import (
	"crypto/sha256"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const (
	out       = "dist"
	checksums = "SHA256SUMS"
)

// A version becomes part of file names and of a linker flag.
var validVersion = regexp.MustCompile(`^[0-9A-Za-z][0-9A-Za-z.+-]*$`)

func main() {
	log.SetFlags(0)
	if err := run(os.Args[1:]); err != nil {
		log.Fatalln("release:", err)
	}
}

func run(args []string) error {
	if len(args) > 0 && !validVersion.MatchString(args[0]) {
		return fmt.Errorf("%q is not a version: give one such as VERSION=v1.2.3", args[0])
	}
	assets, err := functionZips()
	if err != nil {
		return err
	}
	if len(args) > 0 {
		if err := addRelease(assets, args[0], args[1:]); err != nil {
			return err
		}
	}
	return replaceRelease(out, assets)
}

// addRelease adds the archives and the checksums to the functions' zips.
func addRelease(assets tree, version string, platforms []string) (err error) {
	prefix := "tsute_" + version + "_"
	if assets[prefix+"terraform.tar.gz"], err = terraformArchive(assets); err != nil {
		return err
	}
	if assets[prefix+"npm.tgz"], err = npmArchive(os.DirFS("web"), version); err != nil {
		return err
	}
	for _, platform := range platforms {
		name, archive, err := commandArchive(prefix, version, platform)
		if err != nil {
			return err
		}
		assets[name] = archive
	}
	var sums []byte // in the format that sha256sum checks
	for _, name := range slices.Sorted(maps.Keys(assets)) {
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(assets[name]), name)
	}
	assets[checksums] = sums
	return nil
}

// replaceRelease writes the assets to dir. It first deletes any earlier release, so that
// the folder never holds parts of two.
func replaceRelease(dir string, assets tree) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	earlier, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range earlier {
		if name := entry.Name(); entry.Type().IsRegular() && (name == checksums || strings.HasPrefix(name, "tsute_")) {
			if err := os.Remove(filepath.Join(dir, name)); err != nil {
				return err
			}
		}
	}
	for name, asset := range assets {
		if err := os.WriteFile(filepath.Join(dir, name), asset, 0o666); err != nil {
			return err
		}
	}
	return nil
}

// manual lists the documents in every archive but the functions' zips. It does not take the whole
// folder example, since following the manual leaves other files there.
var manual = []string{
	"LICENSE", "README*.md", "CHANGELOG.md", "CONTRIBUTING.md", "docs/*.md", "docs/*/*.md", "docs/*.png", "docs/*/*.svg",
	"example/blocks.csv", "example/changes.jsonl", "example/friendships.csv", "example/members.csv", "example/postgres.sql", "example/schema.yaml",
	"example/backends/search.py", "example/backends/search.rb", "example/search-box/app.tsx", "example/search-box/index.html",
	"example/site/*.go", "example/site/*.json", "example/site/*.sh", "example/site/*.sql", "example/site/*.yaml",
	"example/site/.npmrc", "example/site/run", "example/site/static/*", "example/site/templates/*",
}

// hosting lists the files for running tsute on a server. It leaves out the secrets
// and settings of any server that was set up from this checkout.
var hosting = []string{"deploy/Caddyfile", "deploy/compose.yaml", "deploy/tsute.env", "deploy/tsute.service"}

// module lists the files of the Terraform module. It leaves out the tests, and the state
// and settings of any deployment that was made from this checkout.
var module = []string{"terraform/*.tf", "terraform/*.asl.json", "terraform/example/main.tf", "terraform/example/outputs.tf"}

// functionZips builds the zips that Lambda runs. They carry no version, so that
// Terraform does not deploy unchanged code again.
func functionZips() (tree, error) {
	zips := tree{}
	for _, name := range []string{"merger", "searcher", "builder"} {
		files, err := program{pkg: "./functions/" + name, goos: "linux", goarch: "arm64", tags: "lambda.norpc"}.build("bootstrap", "LICENSE")
		if err != nil {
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
	files, err := program{pkg: "./cmd/tsute", goos: goos, goarch: goarch, ldflags: "-X main.release=" + version}.build(executable, slices.Concat(manual, hosting)...)
	if err != nil {
		return "", nil, err
	}
	name = prefix + goos + "_" + goarch
	archive, err := pack(files.under(name))
	return name + extension, archive, err
}
