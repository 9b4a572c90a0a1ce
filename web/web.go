// Package web holds the search page and the JavaScript modules that other
// sites can use.
//
// The modules for other sites are in this folder: client.js, scorer.js and
// scorer-wasi.js. They are served as they are written. Their URLs and exports
// are documented, and must not change.
//
// The folder page has the sources of the search page, which may change freely.
// From them `make web` writes index.html and the folder assets, where each
// file's name holds a hash of its content.
package web

import (
	"embed"
	"io/fs"
)

//go:embed index.html *.js search-box/*.js assets
var files embed.FS

// Files is everything that a browser may fetch: index.html, what it loads, and the modules for other sites.
var Files fs.FS = files
