// Package web holds the search page and the JavaScript modules that other
// sites can use.
//
// The modules for other sites are the .js files of this folder, which are also the
// npm package that package.json describes. Their URLs and exports are documented, and
// must not change. What they import from the folders search-box, instantsearch and
// shared may change freely. A module that has such parts is served in one piece, which
// `make web` writes to the folder bundles. `make web-types` writes the folder types.
//
// The folder page has the sources of the search page, which may change freely.
// From them `make web` writes index.html and the folder assets, where each
// file's name holds a hash of its content.
package web

import (
	"embed"
	"io/fs"
)

//go:embed index.html *.js assets bundles
var embedded embed.FS

// Files is everything that a browser may fetch: index.html, what it loads, and the modules for other sites.
var Files fs.FS = files{}

// files gives a module's bundle in the place of its source.
type files struct{}

func (files) Open(name string) (fs.File, error) {
	if bundle, err := embedded.Open("bundles/" + name); err == nil {
		return bundle, nil
	}
	return embedded.Open(name)
}
