// Package web holds the search page and the JavaScript modules that other
// sites can use. The files are served as they are written, with no build step.
//
// The modules for other sites are in this folder: client.js, scorer.js and
// scorer-wasi.js. Their URLs and exports are documented, and must not change.
// The folder page holds all that index.html loads besides, and may change freely.
package web

import (
	"embed"
	"io/fs"
)

//go:embed index.html *.js page
var files embed.FS

// Files is everything that a browser may fetch: index.html and what it loads.
var Files fs.FS = files
