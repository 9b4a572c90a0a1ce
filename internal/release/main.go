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
	for _, platform := range platforms {
		name, archive, err := commandArchive(prefix, version, platform)
		if err != nil {
			return err
		}
		assets[name] = archive
	}
	assets[checksums] = sums(assets)
	return nil
}

// sums lists the checksums of the assets, in the format that sha256sum checks.
func sums(assets tree) (lines []byte) {
	for _, name := range slices.Sorted(maps.Keys(assets)) {
		lines = fmt.Appendf(lines, "%x  %s\n", sha256.Sum256(assets[name]), name)
	}
	return lines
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
