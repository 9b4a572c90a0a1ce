// Package web holds the search page and the JavaScript modules that other
// sites can use.
//
// The modules for other sites are the .js files of this folder. They are served
// as they are written, and are also the npm package that package.json describes.
// Their URLs and exports are documented, and must not change. What they import
// from the folders search-box, instantsearch and shared may change freely.
// `make web-types` writes their type declarations to the folder types.
//
// The folder page has the sources of the search page, which may change freely.
// From them `make web` writes index.html and the folder assets, where each
// file's name holds a hash of its content.
package web

import (
	"embed"
	"io/fs"
)

//go:embed index.html *.js search-box/*.js instantsearch/*.js shared/*.js assets
var files embed.FS

// Files is everything that a browser may fetch: index.html, what it loads, and the modules for other sites.
var Files fs.FS = files
